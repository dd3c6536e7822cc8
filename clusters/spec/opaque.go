package spec

import (
	"bytes"
	"encoding/json"

	"lok8s.dev/lo/internal/yamldoc"
)

// Opaque is a block that is carried without being checked, as compact JSON. It is
// empty when the file has none.
type Opaque string

// MarshalJSON writes the block itself, not a string.
func (o Opaque) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return []byte(o), nil
}

// UnmarshalJSON keeps any value, in the form that reading the file gives.
func (o *Opaque) UnmarshalJSON(data []byte) error {
	var compact, escaped bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return err
	}
	json.HTMLEscape(&escaped, compact.Bytes())
	if *o = Opaque(escaped.String()); *o == "null" {
		*o = ""
	}
	return nil
}

func opaque(v yamldoc.Value) Opaque { return Opaque(v.JSON()) }

// Carried holds the blocks of a spec that a local cluster does not act on.
type Carried struct {
	GitOps            Opaque `json:"gitops,omitempty"`
	OIDC              Opaque `json:"oidc,omitempty"`
	DNS               Opaque `json:"dns,omitempty"`
	Runner            Opaque `json:"runner,omitempty"`
	ControlPlane      Opaque `json:"controlPlane,omitempty"`
	Workers           Opaque `json:"workers,omitempty"`
	ManagementCluster Opaque `json:"managementCluster,omitempty"`
	AuditLog          Opaque `json:"auditLog,omitempty"`
	Etcd              Opaque `json:"etcd,omitempty"`
	Kkp               Opaque `json:"kkp,omitempty"`
	SSH               Opaque `json:"ssh,omitempty"`
}

func readCarried(body *yamldoc.Map, kind Kind) Carried {
	carried := Carried{
		GitOps:       opaque(body.Get("gitops")),
		OIDC:         opaque(body.Get("oidc")),
		DNS:          opaque(body.Get("dns")),
		Runner:       opaque(body.Get("runner")),
		ControlPlane: opaque(body.Get("controlPlane")),
	}
	if kind != KindLo {
		carried.Workers = opaque(body.Get("workers"))
		carried.ManagementCluster = opaque(body.Get("managementCluster"))
		carried.AuditLog = opaque(body.Get("auditLog"))
		carried.Etcd = opaque(body.Get("etcd"))
		carried.Kkp = opaque(body.Get("kkp"))
		carried.SSH = opaque(body.Get("ssh"))
	}
	return carried
}
