package lo

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/step"
)

//go:embed docker-shim.sh
var dockerShim []byte

// createNodes runs kind. The record says "unfinished" from before the first node
// exists until kind has succeeded, so that a later Up may start again.
func (u *upRun) createNodes(ctx context.Context, note step.Note) error {
	creation := rand.Text()
	if err := u.store.Update(ctx, func(r *intent.Record) { r.Unfinished = creation }); err != nil {
		return err
	}
	if err := u.removeKubeconfigs(); err != nil {
		return err
	}
	workDir := filepath.Join(u.store.Dir, "kind")
	// It may hold the lock file of a kind that was killed.
	if err := os.RemoveAll(workDir); err != nil {
		return err
	}
	defer os.RemoveAll(workDir)
	if _, err := atomicfile.Write(filepath.Join(workDir, "docker"), dockerShim, 0o700); err != nil {
		return err
	}
	env, err := kindEnv(u.engine.Env(), workDir, u.domain, u.plan.spec, creation)
	if err != nil {
		return err
	}
	hostsDir := u.hostsDir()
	if strings.Contains(hostsDir, ":") {
		hostsDir = "" // Docker cannot mount it, so the files are copied in, as after git clean
	}
	request := kindRequest{
		Version: kindRequestVersion, Config: kindConfig(shapeOf(u.plan.spec), hostsDir, u.seen.engine.Socket),
		Kubeconfig: filepath.Join(workDir, "kubeconfig"),
	}
	if err := runKindChild(ctx, env, request, note); err != nil {
		return err
	}
	return u.store.Update(context.WithoutCancel(ctx), func(r *intent.Record) { r.Unfinished = "" })
}

// kindEnv is the environment of the child: kind's own variables, and those of docker-shim.sh in shimDir.
func kindEnv(base proc.Env, shimDir string, domain project.Domain, c *spec.Cluster, creation string) (proc.Env, error) {
	realDocker, err := base.LookPath("docker")
	if err != nil {
		return nil, err
	}
	shapeJSON, err := json.Marshal(shapeOf(c))
	if err != nil {
		return nil, err
	}
	pins := shapeOf(c).containerNames()
	for i, address := range c.Spec.NodeAddresses(len(pins)) {
		pins[i] += "=" + address.String()
	}
	cluster, root, name := docker.LabelCluster+"="+domain.ID(), docker.LabelRoot+"="+domain.Root, docker.LabelDomain+"="+domain.Name
	var volume strings.Builder
	err = csv.NewWriter(&volume).WriteAll([][]string{{
		"type=volume", "target=/var", "volume-label=" + cluster, "volume-label=" + root, "volume-label=" + name,
	}})
	// A node must have the engine's own architecture, whatever images are built for.
	env := base.Without("DOCKER_DEFAULT_PLATFORM").With(proc.Env{
		"KIND_EXPERIMENTAL_DOCKER_NETWORK": c.Spec.Network.Name,

		"PATH": shimDir + string(filepath.ListSeparator) + base["PATH"], "LO_PATH": base["PATH"], "LO_DOCKER": realDocker,
		"LO_ADDRESSES": strings.Join(pins, " "), "LO_VAR_VOLUME": strings.TrimSuffix(volume.String(), "\n"),
		"LO_LABEL_CLUSTER": cluster, "LO_LABEL_ROOT": root, "LO_LABEL_DOMAIN": name,
		"LO_LABEL_SHAPE": labelShape + "=" + string(shapeJSON), "LO_LABEL_CREATION": labelCreation + "=" + creation,
	})
	// kind itself exempts only the cluster's own network from a proxy.
	if cmp.Or(env["HTTPS_PROXY"], env["https_proxy"], env["HTTP_PROXY"], env["http_proxy"]) != "" && c.Spec.Registries.Shared.Enabled {
		env["NO_PROXY"] = strings.TrimPrefix(cmp.Or(env["NO_PROXY"], env["no_proxy"])+","+c.Spec.Registries.Shared.Network.CIDR.String(), ",")
	}
	return env, err
}

// runKindChild runs ServeKind in another lo, because kind reads its process's
// environment and cannot be cancelled.
func runKindChild(ctx context.Context, env proc.Env, request kindRequest, note step.Note) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// The write end stays open while we live, and the kernel closes it if we are killed.
	childEnd, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer lifeline.Close()
	defer childEnd.Close()
	go func() { _ = json.NewEncoder(lifeline).Encode(request) }() // a child that gets no request says so

	output, outputEnd := io.Pipe()
	ended := make(chan error, 1)
	var crash strings.Builder
	go func() {
		ended <- proc.Command{Program: self, Args: []string{KindCommand}, Env: env, Stdin: childEnd, Stdout: outputEnd, Stderr: &crash}.Run(ctx)
		_ = outputEnd.Close()
	}()
	last := followKind(output, note)
	switch err := <-ended; {
	case err == nil || ctx.Err() != nil:
		return err
	case last.Failure != "":
		return kindFailure(request.Config.Name, last)
	default:
		return errors.Join(fmt.Errorf("kind ended early: %w", err), errors.New(strings.TrimSpace(crash.String())))
	}
}

// followKind reads the child's output to its end, and returns the last message.
func followKind(output io.Reader, note step.Note) (last kindMessage) {
	for decoder := json.NewDecoder(output); ; {
		var message kindMessage
		if decoder.Decode(&message) != nil {
			_, _ = io.Copy(io.Discard, output) // never block the child
			return last
		}
		if last = message; message.Stage != "" {
			note(message.Stage)
		}
	}
}

func kindFailure(cluster string, message kindMessage) error {
	hint := fmt.Sprintf("Run lo doctor, and see docker logs %s. The next lo up starts again.", nodeName(cluster, "control-plane", 0))
	if message.Output != "" {
		hint = message.Output + "\n" + hint
	}
	return finding.Failf("kind could not create the cluster: %s", message.Failure).WithHint("%s", hint)
}
