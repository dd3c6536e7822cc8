package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

// labelUses is on a claim: an empty volume of a cluster's own that names the shared
// network it uses. Unlike its nodes, the claim is there while the cluster is being
// created or is down, so the mirrors and their contents are kept for it.
const labelUses = "lok8s.dev/uses"

func (s Set) claimName() string { return s.Spec.Network.Name + "-uses-" + s.SharedNetwork() }

// otherClaims returns the owners' labels of other clusters' claims on a shared network.
func otherClaims(held docker.Inventory, shared string, self project.Domain) []docker.Labels {
	var owners []docker.Labels
	for _, v := range held.Volumes {
		if v.Labels[labelUses] == shared && !v.Labels.OwnedBy(self) {
			owners = append(owners, v.Labels)
		}
	}
	return owners
}

// activeUsers leaves out the clusters that are down, and so have no network.
func activeUsers(held docker.Inventory, shared string, self project.Domain) []docker.Labels {
	return slices.DeleteFunc(otherClaims(held, shared, self), func(owner docker.Labels) bool {
		return !slices.ContainsFunc(held.Networks, func(n docker.Network) bool { return n.Labels.SameOwner(owner) })
	})
}

// checkSharing refuses to change what another cluster relies on.
func (s Set) checkSharing(held docker.Inventory, caFingerprint string) finding.List {
	g := s.groups()[1]
	users := activeUsers(held, g.network, s.Domain)
	if len(users) == 0 {
		return nil
	}
	refuse := func(format string, args ...any) finding.List {
		return finding.List{finding.Failf("%s, and %s uses it", fmt.Sprintf(format, args...), users[0].Owner()).
			WithHint("Clusters that share mirrors must agree on their order and URLs, on the subnet, on tls and on CAROOT.\n" +
				"Make them agree, give spec.registries.shared.network another name and cidr, or run lo down on the other cluster.")}
	}
	for _, n := range held.Networks {
		if n.Labels.SameOwner(g.owner) && !network.Exists(s.sharedBridge(), held.Networks) {
			return refuse("the shared network %q has another subnet", n.Name)
		}
	}
	for _, c := range g.existing(held.Containers) {
		for _, r := range g.members {
			switch same := c.Name == g.containerName(r); {
			case same && c.Labels[labelDefinition] != g.definition(r, caFingerprint):
				return refuse("the shared mirror %q runs with other settings", r.Name)
			case !same && c.Labels[labelIP] == r.IP.String():
				return refuse("the shared mirror %q has the address %s that %q would get", c.Labels[docker.LabelRegistry], r.IP, r.Name)
			}
		}
	}
	return nil
}

func (s Set) lockShared(ctx context.Context, name string) (unlock func(), err error) {
	return intent.Lock(ctx, sharedDir(s.Env, name)+".lock", nil)
}

func (s Set) ensureShared(ctx context.Context, g group, opts EnsureOptions) (down []string, err error) {
	unlock, err := s.lockShared(ctx, g.network)
	if err != nil {
		return nil, err
	}
	defer unlock()
	held, err := s.Engine.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	var caFingerprint string
	if opts.CA != nil {
		caFingerprint = opts.CA.Fingerprint()
	}
	// Another cluster may have come since the first check, which ran without this lock.
	if err := s.checkSharing(held, caFingerprint).Err(); err != nil {
		return nil, err
	}
	if err := s.Engine.CreateVolume(ctx, s.claimName(), docker.LabelsOf(s.Domain).With(docker.Labels{labelUses: g.network})); err != nil {
		return nil, err
	}
	if bridge := s.sharedBridge(); !network.Exists(bridge, held.Networks) {
		if err := s.detachNodes(ctx, held, g.network); err != nil {
			return nil, err
		}
		if err := network.Ensure(ctx, s.Engine, bridge); err != nil {
			return nil, err
		}
	}
	return s.ensureGroup(ctx, g, opts)
}

func (s Set) detachNodes(ctx context.Context, held docker.Inventory, shared string) error {
	for _, c := range held.Containers {
		if c.Labels.OwnedBy(s.Domain) && c.Labels[docker.LabelKindCluster] != "" && slices.Contains(c.Networks, shared) {
			if err := s.Engine.Detach(ctx, c, shared); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReleaseShared gives up the cluster's use of shared mirrors. The last cluster to do so
// removes them, with their contents and their network. It does not read Spec.
func (s Set) ReleaseShared(ctx context.Context) error { return s.releaseShared(ctx, "") }

func (s Set) releaseShared(ctx context.Context, except string) error {
	held, err := s.Engine.Inventory(ctx)
	if err != nil {
		return err
	}
	for _, v := range held.Volumes {
		if used := v.Labels[labelUses]; v.Labels.OwnedBy(s.Domain) && used != "" && used != except {
			if err := s.release(ctx, v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Set) release(ctx context.Context, claim docker.Volume) error {
	shared := claim.Labels[labelUses]
	unlock, err := s.lockShared(ctx, shared)
	if err != nil {
		return err
	}
	defer unlock()
	held, err := s.Engine.Inventory(ctx)
	if err != nil {
		return err
	}
	if err := s.detachNodes(ctx, held, shared); err != nil {
		return err
	}
	if len(otherClaims(held, shared, s.Domain)) == 0 {
		err := s.removeShared(ctx, held, shared)
		// A container that the user attached keeps the mirrors, as a claim does.
		if _, inUse := errors.AsType[network.InUseError](err); err != nil && !inUse {
			return err
		}
	}
	// The claim goes last, so that an interrupted release is finished by the next.
	return s.Engine.RemoveVolume(ctx, claim.Name)
}

func (s Set) removeShared(ctx context.Context, held docker.Inventory, shared string) error {
	owner := sharedOwner(shared)
	for _, n := range held.Networks {
		if n.Labels.SameOwner(owner) {
			if err := network.Remove(ctx, s.Engine, n); err != nil {
				return err
			}
		}
	}
	if err := s.Engine.Remove(ctx, group{owner: owner}.existing(held.Containers)...); err != nil {
		return err
	}
	for _, v := range held.Volumes {
		if v.Labels.SameOwner(owner) {
			if err := s.Engine.RemoveVolume(ctx, v.Name); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(sharedDir(s.Env, shared))
}
