package tilt

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// box stands in for a container: a directory, a log, and a PATH with hardly anything on it.
type box struct {
	t     *testing.T
	dir   string
	limit string
}

// eachShell runs a test with each sh that images commonly have, if it is installed.
func eachShell(t *testing.T, test func(*testing.T, *box)) {
	t.Parallel()
	for _, shell := range []string{"dash", "busybox", "bash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			b := &box{t: t, dir: t.TempDir()}
			for name, program := range map[string]string{"sh": shell, "rm": "rm", "sleep": "sleep"} {
				path, err := exec.LookPath(program)
				if err != nil {
					t.Skip(err)
				}
				must(t, os.Symlink(path, filepath.Join(b.dir, name)))
			}
			b.put("log", "")
			test(t, b)
		})
	}
}

func (b *box) put(name, content string) { put(b.t, filepath.Join(b.dir, name), content) }

func (b *box) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(b.dir, name))
	return string(content)
}

func (b *box) command(source string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(b.dir, "sh"), append([]string{"-c", script(processesScript, source), "lo"}, args...)...)
	command.Dir, command.Env = b.dir, []string{"PATH=" + b.dir, "TMPDIR=" + b.dir}
	return command
}

// step does what Tilt does: it waits for the script's end, and for that of its output.
func (b *box) step(index int, command string) (output string, status int) {
	process := b.command(runScript, "step "+position(index)[3:], position(index), filepath.Join(b.dir, "log"), b.limit, command)
	text, _ := process.CombinedOutput()
	return string(text), process.ProcessState.ExitCode()
}

func (b *box) awaitLog(text string) {
	b.t.Helper()
	for began := time.Now(); !strings.Contains(b.read("log"), text); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			b.t.Fatalf("the log lacks %q:\n%s", text, b.read("log"))
		}
	}
}

// settle waits for the worker's end.
func (b *box) settle() {
	for began := time.Now(); time.Since(began) < 30*time.Second; time.Sleep(10 * time.Millisecond) {
		if workers, _ := filepath.Glob(filepath.Join(b.dir, ".lo-*.worker")); len(workers) == 0 {
			return
		}
	}
	b.t.Fatal("the worker does not end")
}

func (b *box) expectEnded(pidFile string, count int) {
	b.t.Helper()
	pids := strings.Fields(b.read(pidFile))
	for _, pid := range pids[:count] {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
			b.t.Errorf("this still runs: %s", stat)
		}
	}
}

func (b *box) supervise(command ...string) *exec.Cmd {
	log, err := os.OpenFile(filepath.Join(b.dir, "log"), os.O_WRONLY|os.O_APPEND, 0)
	must(b.t, err)
	defer log.Close()
	process := b.command(superviseScript, command...)
	process.Stdout, process.Stderr, process.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	must(b.t, process.Start())
	b.t.Cleanup(func() { _ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) })
	return process
}

func (b *box) expectStatus(process *exec.Cmd, want int) {
	b.t.Helper()
	var exit *exec.ExitError
	if err := process.Wait(); err != nil && !errors.As(err, &exit) || process.ProcessState.ExitCode() != want {
		b.t.Errorf("ended with %v, want status %d\n%s", err, want, b.read("log"))
	}
}

const untilGo = "until [ -e go ]; do sleep 0.05; done"

func TestAQuickStepEndsInTheSync(t *testing.T) {
	eachShell(t, func(t *testing.T, b *box) {
		if output, status := b.step(0, "echo out; printf ' err\\\\' >&2; exit 3"); output != "step 1\nout\n err\\\n" || status != 3 {
			t.Errorf("output %q, status %d", output, status)
		}
		if output, status := b.step(0, "("+untilGo+"; echo daemon) &"); output != "step 1\n" || status != 0 || b.read("log") != "" {
			t.Errorf("output %q, status %d, log %q", output, status, b.read("log"))
		}
		b.put("go", "")
		b.awaitLog("daemon")
	})
}

func TestACommandReachesTheShellUnchanged(t *testing.T) {
	eachShell(t, func(t *testing.T, b *box) {
		pieces := rapid.SampledFrom([]string{`"`, "'", `\`, "\n", "\r", "\t", "#", "$HOME", "`", " ", "%s", "*", "日本"})
		for seed := range 10 {
			text := strings.Join(rapid.SliceOfN(pieces, 5, 30).Example(seed), "")
			b.step(0, "printf %s '"+strings.ReplaceAll(text, "'", `'\''`)+"' >text\n")
			if b.settle(); b.read("text") != text {
				t.Errorf("%q became %q", text, b.read("text"))
			}
		}
	})
}

func TestSlowStepsKeepTheirOrder(t *testing.T) {
	eachShell(t, func(t *testing.T, b *box) {
		for range 3 {
			for index, command := range []string{"echo begin >>order; " + untilGo + "; echo late; echo end >>order", "echo next >>order"} {
				if output, status := b.step(index, command); status != 0 {
					t.Fatalf("output %q, status %d", output, status)
				}
			}
		}
		b.put("go", "")
		b.awaitLog("[lo] step 2 has finished")
		if b.settle(); b.read("order") != "begin\nend\nbegin\nend\nnext\n" || !strings.HasPrefix(b.read("log"), "[lo] step 1 runs in the background\nlate\n") {
			t.Errorf("order %q, log %q", b.read("order"), b.read("log"))
		}
	})
}

func TestAFailureInTheBackgroundSkipsTheRest(t *testing.T) {
	eachShell(t, func(t *testing.T, b *box) {
		b.step(0, untilGo+"; exit 4")
		b.step(1, "echo early >>order")
		b.put("go", "")
		b.awaitLog("[lo] step 1 failed with exit code 4")
		b.settle()
		b.step(1, "echo later >>order")
		if b.settle(); b.read("order") != "later\n" {
			t.Errorf("order = %q", b.read("order"))
		}
	})
}

// stubborn ignores TERM, and has a child that does too and an orphan.
const stubborn = `(sleep 60 & echo $! >>pids); trap '' TERM; sleep 60 & echo $! $$ >>pids; echo up; wait`

func TestAHangingStepIsEndedWithItsTree(t *testing.T) {
	eachShell(t, func(_ *testing.T, b *box) {
		b.limit = "2"
		b.step(0, stubborn)
		b.awaitLog("[lo] step 1 was ended after 2s: it must exit")
		b.expectEnded("pids", 3)
		b.settle()
	})
}

func TestStepsNeedNoSleepAndSurviveABadLimit(t *testing.T) {
	eachShell(t, func(t *testing.T, b *box) {
		must(t, os.Remove(filepath.Join(b.dir, "sleep")))
		b.limit = "5m"
		if output, status := b.step(0, "echo done"); !strings.Contains(output, "LO_RUN_TIMEOUT") || !strings.HasSuffix(output, "done\n") || status != 0 {
			t.Errorf("output %q, status %d", output, status)
		}
	})
}

func TestTheSupervisorPassesOnStatusAndTERM(t *testing.T) {
	eachShell(t, func(_ *testing.T, b *box) {
		b.expectStatus(b.supervise("sh", "-c", `printf '<%s>' "$@"; exit 200`, "sh", "a 'b'\n$c", ""), 200)
		b.awaitLog("<a 'b'\n$c><>")
		b.expectStatus(b.supervise("absent"), 127)
		process := b.supervise("sh", "-c", "trap 'echo hup' HUP; trap 'sleep 0.1; exit 5' TERM; echo up; "+untilGo)
		b.awaitLog("up\n")
		must(b.t, process.Process.Signal(syscall.SIGHUP))
		b.awaitLog("hup\n")
		must(b.t, process.Process.Signal(syscall.SIGTERM))
		b.expectStatus(process, 5)
	})
}

func TestARestartEndsTheTreeAndOutlivesACrash(t *testing.T) {
	eachShell(t, func(_ *testing.T, b *box) {
		b.put("app", stubborn)
		process := b.supervise("sh", "app")
		b.awaitLog("up\n")
		b.put("app", "exit 7")
		b.step(0, "")
		b.awaitLog("[lo] the process ended with exit code 7")
		b.expectEnded("pids", 3)
		b.put("app", "echo mended; exec sleep 60")
		b.step(0, "")
		b.awaitLog("[lo] the process starts again\nmended")
		b.settle()
		must(b.t, process.Process.Signal(syscall.SIGTERM))
		b.expectStatus(process, 128+int(syscall.SIGTERM))
	})
}
