package lo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
)

const apiServerPort = 6443

// KubeconfigPath is the private copy, which outlives a git clean.
func (d *Driver) KubeconfigPath() string { return filepath.Join(d.store.Dir, "kubeconfig") }

func (d *Driver) kubeconfigDir() string { return filepath.Join(d.domain.Root, ".kubeconfig") }

// Kubeconfig reads it from the first control plane, which need not be running.
func (d *Driver) Kubeconfig(ctx context.Context) ([]byte, error) {
	engine, nodes, err := d.findNodes(ctx)
	if err != nil {
		return nil, err
	}
	record, err := d.store.Read()
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 || nodes.unfinished(record) {
		return nil, finding.Failf("%s has no cluster yet", d.domain.Name).WithHint("Run lo up, or lo provision for the cluster alone.")
	}
	return readKubeconfig(ctx, engine, nodes)
}

// readKubeconfig gives kubeadm's admin credentials the published address, under the
// name that kind would use: Tilt takes kind-* for a development cluster.
func readKubeconfig(ctx context.Context, engine *docker.Engine, nodes nodeList) ([]byte, error) {
	if len(nodes) == 0 {
		return nil, errors.New("the cluster's containers are gone")
	}
	name := nodes.clusterName()
	first, exists := nodes.named(nodeName(name, "control-plane", 0))
	if !exists {
		return nil, finding.Failf("the control plane of %q was removed", name).WithHint("Start again with lo down and lo up.")
	}
	front, balanced := nodes.named(balancerName(name))
	if !balanced {
		front = first
	}
	port, err := engine.HostPort(ctx, front, apiServerPort)
	if err != nil {
		return nil, err
	}
	text, err := engine.ReadFile(ctx, first, "/etc/kubernetes/admin.conf")
	if err != nil {
		return nil, err
	}
	admin, err := clientcmd.Load(text)
	if err != nil || admin.Contexts[admin.CurrentContext] == nil {
		return nil, fmt.Errorf("%s has no usable admin.conf", first.Name) // the parser's error could quote the key
	}
	current := admin.Contexts[admin.CurrentContext]
	cluster, user := admin.Clusters[current.Cluster], admin.AuthInfos[current.AuthInfo]
	if cluster == nil || user == nil {
		return nil, fmt.Errorf("%s has no usable admin.conf", first.Name)
	}
	key := "kind-" + name
	return clientcmd.Write(clientapi.Config{
		CurrentContext: key,
		Contexts:       map[string]*clientapi.Context{key: {Cluster: key, AuthInfo: key}},
		Clusters: map[string]*clientapi.Cluster{
			key: {Server: "https://" + network.Loopback(port), CertificateAuthorityData: cluster.CertificateAuthorityData},
		},
		AuthInfos: map[string]*clientapi.AuthInfo{
			key: {ClientCertificateData: user.ClientCertificateData, ClientKeyData: user.ClientKeyData},
		},
	})
}

func (d *Driver) writeKubeconfig(clusterName string, kubeconfig []byte) error {
	if _, err := atomicfile.Write(d.KubeconfigPath(), kubeconfig, 0o600); err != nil {
		return err
	}
	if err := hideFromGit(d.kubeconfigDir()); err != nil {
		return err
	}
	_, err := atomicfile.Write(filepath.Join(d.kubeconfigDir(), clusterName+".yaml"), kubeconfig, 0o600)
	return err
}

// removeKubeconfigs knows the project's copy by its content, since another domain
// of the project may have had a cluster of the same name.
func (d *Driver) removeKubeconfigs() error {
	private, err := os.ReadFile(d.KubeconfigPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(d.kubeconfigDir()) // it may have been deleted
	for _, entry := range entries {
		path := filepath.Join(d.kubeconfigDir(), entry.Name())
		if !entry.Type().IsRegular() || filepath.Ext(path) != ".yaml" {
			continue
		}
		if text, err := os.ReadFile(path); err == nil && bytes.Equal(text, private) {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	removeIfOnlyHidden(d.kubeconfigDir())
	return os.Remove(d.KubeconfigPath())
}
