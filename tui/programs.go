package tui

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// interrupted is a shell's exit code when the last thing in it was ctrl+c.
const interrupted = 130

// program is lo, run again with the terminal. What it printed stays until enter is pressed,
// if it failed or if it is a report.
type program struct {
	*exec.Cmd
	report bool
}

func (p program) SetStdin(r io.Reader)  { p.Stdin = r }
func (p program) SetStdout(w io.Writer) { p.Stdout = w }
func (p program) SetStderr(w io.Writer) { p.Stderr = w }

// Run returns an error only if the program could not say itself what went wrong.
func (p program) Run() error {
	err := p.Cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if err != nil && !exited {
		return err
	}
	if p.report || exited && exit.ExitCode() != interrupted {
		fmt.Fprint(p.Stdout, "\nPress enter to return to the dashboard. ")
		_, _ = bufio.NewReader(p.Stdin).ReadString('\n') // the end of input returns too
	}
	return nil
}

func (m *model) command(args ...string) *exec.Cmd {
	return m.opts.Command(m.project.Root, m.project.Domain, args...)
}

// runSeen lends the terminal to a program. One that reports has changed the machine, so the doctor looks again.
func (m *model) runSeen(p program) tea.Cmd {
	ctx := m.ctx
	m.refusal = nil
	return m.handOver(p, func(err error) tea.Msg {
		return resultMsg{ctx, func() tea.Cmd {
			if err != nil {
				m.refusal = &refusal{"Could not run lo", problemsOf(err)}
			} else if p.report && m.link.agent != nil {
				return m.runDoctor()
			}
			return nil
		}}
	})
}

// runUnseen runs lo behind the dashboard. What it prints shows only if it fails.
func (m *model) runUnseen(doing, failed string, args ...string) tea.Cmd {
	cmd := m.command(args...)
	cmd.WaitDelay = time.Second // a browser that it starts may keep its output open
	return m.attempt(request{doing: doing, failed: failed}, func() error {
		output, err := cmd.CombinedOutput()
		if err == nil || errors.Is(err, exec.ErrWaitDelay) {
			return nil
		}
		if said := strings.TrimSpace(string(output)); said != "" {
			message, hint, _ := strings.Cut(strings.TrimPrefix(said, "[error] "), "\n")
			return api.Problem{Severity: api.SeverityError, Message: message, Hint: strings.TrimSpace(hint)}
		}
		return err
	})
}

func (m *model) shell() tea.Cmd {
	workload, _ := m.selectedWorkload()
	return m.runSeen(program{Cmd: m.command("shell", workload.String())})
}

func (m *model) trust() tea.Cmd { return m.runSeen(program{Cmd: m.command("trust"), report: true}) }

func (m *model) fix() tea.Cmd {
	check, _ := m.checkToFix()
	return m.runSeen(program{Cmd: m.command("doctor", "--fix", check.Name), report: true})
}

// placeToEdit is the first error's place, else the selected service's config, else the first warning's place.
func (m *model) placeToEdit() api.Place {
	problems := m.project.Problems
	if m.scene().stepsLead() {
		problems = append(problems[:len(problems):len(problems)], m.project.Operation.Failure...)
	}
	if fault, found := find(problems, func(p api.Problem) bool { return p.File != "" && p.Severity == api.SeverityError }); found {
		return fault.Pos
	}
	if service, _ := m.selectedService(); service.Config.File != "" {
		return service.Config
	}
	warning, _ := find(problems, func(p api.Problem) bool { return p.File != "" })
	return warning.Pos
}

func (m *model) edit() tea.Cmd {
	place := m.placeToEdit()
	return m.runSeen(program{Cmd: m.command("edit", "--", fmt.Sprintf("%s:%d", place.File, max(place.Line, 1)))})
}

// links are the selection's own, and then the ports that lead to it.
func (m *model) links() []api.Link {
	service, _ := m.selectedService()
	links := append([]api.Link(nil), service.Links...)
	ports := append([]api.Port(nil), service.Ports...)
	if workload, selected := m.selectedWorkload(); selected {
		for _, forward := range m.scene().forwardsTo(workload) {
			ports = append(ports, forward.Port)
		}
	}
	for _, port := range ports {
		url := fmt.Sprintf("http://localhost:%d", port.Host)
		if _, listed := find(links, func(link api.Link) bool { return strings.TrimSuffix(link.URL, "/") == url }); !listed {
			links = append(links, api.Link{URL: url, Name: fmt.Sprintf("port %d", port.Container)})
		}
	}
	return links
}

func (m *model) openLink() tea.Cmd {
	links := m.links()
	if len(links) == 1 {
		return m.browse(links[0].URL)
	}
	page := sheet{title: draw.Strong.Says("Open a link")}
	page.menu.Columns = []draw.Column{{Min: 20, Grow: true}, {Min: 8}}
	for _, link := range links {
		page.offer(draw.Row{Key: link.URL, Cells: []draw.Span{draw.Plain.Says(link.URL), draw.Muted.Says(link.Name)}},
			func(m *model) tea.Cmd { return m.browse(link.URL) })
	}
	m.dialog = &dialog{page: func(*model, int) sheet { return page }, small: true}
	return nil
}

func (m *model) browse(url string) tea.Cmd {
	return m.runUnseen("Opening "+url, "Could not open "+url, "open", "--", url)
}
