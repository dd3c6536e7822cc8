package trust

import (
	"context"
	"errors"
	"slices"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/sudo"
)

// State is what became of one store.
type State string

// The states. A store is skipped when it does not apply or lacks a tool, and
// declined when it needs root and did not get it.
const (
	Installed State = "installed"
	Present   State = "already trusted"
	Skipped   State = "skipped"
	Declined  State = "not installed"
	Failed    State = "failed"
)

// Outcome is the result for one store.
type Outcome struct {
	Store string
	State State
	// Note is the reason for the state, or what the user has left to do.
	Note string
}

// Installation says how far Install may go.
type Installation struct {
	Env proc.Env
	// Cluster is the one whose registries Docker is to trust; nil leaves Docker alone.
	Cluster *spec.Spec
	// AllowSudo is shown every command line that needs root, once, before any of them
	// runs. It is not called when there is none, or when lo is root already.
	AllowSudo func(commandLines []string) bool
}

// Install puts the CA in the system's store, the browsers' and Docker's, where it is not
// there yet. One store's failure stops no other. sudo may ask for a password on the terminal.
func (ca *CA) Install(ctx context.Context, how Installation) ([]Outcome, error) {
	m := thisMachine(ca, how.Env)
	stores := slices.Concat([]store{m.system()}, m.browsers(), m.askDocker(ctx, how.Cluster))
	return m.install(ctx, stores, how.AllowSudo)
}

func (m machine) askDocker(ctx context.Context, cluster *spec.Spec) []store {
	if cluster == nil {
		return []store{{name: "Docker", obstacle: "run lo trust in a project with a local cluster, for its registries"}}
	}
	var info docker.Info
	engine, err := docker.Connect(ctx, m.env)
	if err == nil {
		defer engine.Close()
		info, err = engine.Info(ctx)
	}
	if err != nil {
		return []store{{name: "Docker", obstacle: finding.OneLine(err)}}
	}
	return m.docker(info, *cluster)
}

func (m machine) install(ctx context.Context, stores []store, allowSudo func([]string) bool) ([]Outcome, error) {
	outcomes := make([]Outcome, len(stores))
	var missing []int
	var sudoLines []string
	for i, s := range stores {
		switch {
		case s.obstacle != "":
			outcomes[i] = Outcome{Store: s.name, State: Skipped, Note: s.obstacle}
		case s.holds(ctx):
			outcomes[i] = Outcome{Store: s.name, State: Present}
		default:
			missing = append(missing, i)
			sudoLines = append(sudoLines, m.script(s).Lines()...)
		}
	}
	if len(missing) == 0 {
		return outcomes, nil
	}
	if _, err := atomicfile.Write(m.source(), m.ca.CertPEM(), 0o600); err != nil {
		return nil, err
	}
	allowed := len(sudoLines) > 0 && allowSudo(sudoLines)
	for _, i := range missing {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		s := stores[i]
		if m.needsSudo(s) && !allowed {
			outcomes[i] = Outcome{Store: s.name, State: Declined, Note: "it needs root"}
		} else if err := m.add(ctx, s); err != nil {
			outcomes[i] = Outcome{Store: s.name, State: Failed, Note: err.Error()}
		} else {
			outcomes[i] = Outcome{Store: s.name, State: Installed, Note: s.afterwards}
		}
	}
	return outcomes, nil
}

func (m machine) needsSudo(s store) bool { return s.needsRoot && !m.isRoot }

func (m machine) script(s store) sudo.Script {
	return sudo.Script{Commands: s.commands, Sudo: m.needsSudo(s)}
}

// add puts the CA in a store, and checks that it has arrived.
func (m machine) add(ctx context.Context, s store) error {
	if s.write != nil {
		return s.write()
	}
	if err := m.script(s).Run(ctx, m.env); err != nil {
		return err
	}
	if !s.blind && !s.holds(ctx) {
		return errors.New("the commands succeeded, yet the store does not have the CA")
	}
	return nil
}
