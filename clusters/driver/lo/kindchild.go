package lo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"
	kindlog "sigs.k8s.io/kind/pkg/log"
)

// KindCommand is the hidden command of lo that must call ServeKind.
const KindCommand = "kind-create"

const (
	kindRequestVersion = 1
	// failureLines is how much of a failed command's output is shown.
	failureLines = 12
)

// kindRequest is the child's input. It has a version because the binary may have
// been replaced while the parent, an agent, kept running.
type kindRequest struct {
	Version int              `json:"version"`
	Config  v1alpha4.Cluster `json:"config"`
	// Kubeconfig is a scratch file. Without one, kind edits the user's.
	Kubeconfig string `json:"kubeconfig"`
}

// kindMessage is one line of the child's output: a stage that has begun, or the failure.
type kindMessage struct {
	Stage   string `json:"stage,omitempty"`
	Failure string `json:"failure,omitempty"`
	Output  string `json:"output,omitempty"`
}

// ServeKind creates the cluster that its parent asks for on in, and reports on out.
// When ctx ends, or in is closed because the parent is gone, it kills its own process group.
func ServeKind(ctx context.Context, in io.Reader, out io.Writer) error {
	var request kindRequest
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return fmt.Errorf("this command is run by lo itself: %w", err)
	}
	if request.Version != kindRequestVersion {
		return errors.New("lo was replaced by another version while it ran: run lo agent stop, and try again")
	}
	// Only a group that we lead: there is none with this number otherwise.
	die := func() { _ = syscall.Kill(-os.Getpid(), syscall.SIGKILL) }
	defer context.AfterFunc(ctx, die)()
	go func() {
		_, _ = io.Copy(io.Discard, in)
		die()
	}()
	log := &kindLog{out: json.NewEncoder(out)}
	err := cluster.NewProvider(cluster.ProviderWithDocker(), cluster.ProviderWithLogger(log)).Create(request.Config.Name,
		cluster.CreateWithV1Alpha4Config(&request.Config),
		cluster.CreateWithKubeconfigPath(request.Kubeconfig),
		cluster.CreateWithRetain(true), // the nodes' logs are the evidence
	)
	if err != nil {
		log.send(describeFailure(err))
	}
	return err
}

// describeFailure leaves out the failed command's arguments, which may hold a proxy's password.
func describeFailure(err error) kindMessage {
	message := kindMessage{Failure: err.Error()}
	if run := kindexec.RunErrorForError(err); run != nil {
		message.Failure = strings.ReplaceAll(message.Failure, run.PrettyCommand(), strings.Join(run.Command[:min(2, len(run.Command))], " "))
		// kubeadm ends with a stack trace, which says nothing about the cause.
		lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(string(run.Output)), "\n"), func(line string) bool {
			return strings.Contains(line, ".go:") || !strings.Contains(strings.TrimSpace(line), " ")
		})
		message.Output = strings.Join(lines[max(0, len(lines)-failureLines):], "\n")
	}
	return message
}

// kindLog passes on the stages that kind announces, and drops the rest.
type kindLog struct {
	kindlog.NoopLogger
	mu  sync.Mutex
	out *json.Encoder
}

func (l *kindLog) send(message kindMessage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.out.Encode(message) // without a parent, the end is near
}

func (l *kindLog) V(level kindlog.Level) kindlog.InfoLogger {
	if level > 0 {
		return kindlog.NoopInfoLogger{}
	}
	return l
}

func (l *kindLog) Enabled() bool { return true }

func (l *kindLog) Infof(format string, args ...any) { l.Info(fmt.Sprintf(format, args...)) }

// Info turns " • Preparing nodes 📦  ..." into "preparing nodes".
func (l *kindLog) Info(line string) {
	text, begun := strings.CutPrefix(strings.TrimSpace(line), "• ")
	text, _, _ = strings.Cut(text, " (")
	if text = strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }); begun && text != "" {
		l.send(kindMessage{Stage: strings.ToLower(text[:1]) + text[1:]})
	}
}
