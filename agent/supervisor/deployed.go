package supervisor

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/services"
)

const deployedVersion = 1

// deployedFile holds each service as it was last deployed without a fault. With it, a new
// agent too can keep a service running whose file is broken or whose image cannot be pulled.
type deployedFile struct {
	Version  int                         `json:"version"`
	Services map[string]services.Service `json:"services"`
}

func deployedPath(store intent.Store) string { return filepath.Join(TiltDir(store), "services.json") }

// readDeployed gives nil for a file that is missing or cannot be used. The next deploy writes it anew.
func readDeployed(store intent.Store) map[string]services.Service {
	var stored deployedFile
	data, err := os.ReadFile(deployedPath(store))
	if err != nil || json.Unmarshal(data, &stored) != nil || stored.Version != deployedVersion {
		return nil
	}
	return stored.Services
}

func (s *Supervisor) noteDeployed(now facts) error {
	deployed := map[string]services.Service{}
	maps.Copy(deployed, now.deployed)
	for _, service := range now.settled.Taken {
		deployed[service.Name] = service
	}
	s.board.update(func(f *facts) { f.deployed = deployed })
	data, err := json.Marshal(deployedFile{Version: deployedVersion, Services: deployed})
	if err == nil {
		_, err = atomicfile.Write(deployedPath(s.store), data, 0o600)
	}
	return err
}
