package intent

import (
	"maps"
	"slices"
)

// Choices are one user's wishes against services.yaml. Its methods return changed copies.
type Choices struct {
	// Enabled holds the services that the user switched on or off.
	Enabled map[string]bool `json:"enabled,omitempty"`
	// Built holds those that the user wants built (true) or pulled (false).
	Built map[string]bool `json:"built,omitempty"`
	// Only, unless it is empty, leaves every other service off. An up that names services sets it.
	Only []string `json:"only,omitempty"`
}

// Runs reports whether a service is on, given what services.yaml says.
func (c Choices) Runs(service string, inFile bool) bool {
	if len(c.Only) > 0 && !slices.Contains(c.Only, service) {
		return false
	}
	if enabled, chosen := c.Enabled[service]; chosen {
		return enabled
	}
	return inFile
}

// Switched has the named services on or off.
func (c Choices) Switched(on bool, services ...string) Choices {
	for _, service := range services {
		c.Enabled = with(c.Enabled, service, on)
		if on && len(c.Only) > 0 && !slices.Contains(c.Only, service) {
			c.Only = append(slices.Clip(c.Only), service)
		}
	}
	return c
}

// Building has a service built or pulled.
func (c Choices) Building(service string, built bool) Choices {
	c.Built = with(c.Built, service, built)
	return c
}

func with(choices map[string]bool, service string, value bool) map[string]bool {
	changed := map[string]bool{}
	maps.Copy(changed, choices)
	changed[service] = value
	return changed
}

// Forward is a port-forward that the user asked for.
type Forward struct {
	Namespace     string `json:"namespace"`
	Kind          string `json:"kind"`
	Name          string `json:"name"`
	HostPort      int    `json:"hostPort"`
	ContainerPort int    `json:"containerPort"`
}
