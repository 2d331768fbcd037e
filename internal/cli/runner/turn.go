package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/text"
)

// followInterval is how often a running agent's output is read.
const followInterval = 250 * time.Millisecond

// startWindow is how long an agent that shows no sign of work may yet turn out not to have started.
const startWindow = time.Minute

// exitGrace is how long an agent that has passed the budget with its last words may take to exit.
const exitGrace = 10 * time.Second

// turn is how one run of the agent ended.
type turn struct {
	// ended is completed, with the agent's summary, if the agent holds its work to be done.
	ended outcome
	// report has had its secrets masked. It is empty if there is none, or if it is invalid.
	report  agent.Report
	invalid error
	// mends is whether the turn followed a failure of verify.
	mends bool
	// last is whether no more turns may follow for work that cannot be handed in.
	last bool
}

// runTurn runs the agent until it ends, or ctx does. Either way all its processes are gone after it.
func (a *attempt) runTurn(ctx context.Context, input string) turn {
	a.turns++
	a.progress.nextTurn()
	a.progress.say("starting the agent")
	dir := filepath.Join(a.dir, "turn-"+strconv.Itoa(a.turns))
	artifacts := filepath.Join(dir, "artifacts")
	spec, err := a.spec(dir, artifacts, input)
	var ended <-chan struct{}
	if err == nil {
		ended, err = task.Start(a.opts.Program, spec)
	}
	if err != nil {
		return turn{ended: newOutcome(notItsFault, "the runner cannot start the agent: %v", err)}
	}
	a.unsaved = true
	defer context.AfterFunc(ctx, spec.Stop)()

	secrets, output := task.SecretsOf(spec.Secrets), agent.OutputOf(a.opts.Worker)
	var written api.Usage
	began, withinBudget, underWay := time.Now(), time.Now(), false
	follow(spec.Log(), io.MultiWriter(output, a.log), ended, func() {
		if used, err := readArtifact(artifacts, agent.UsageFile, agent.ParseUsage); err == nil { // It may be half written.
			written = used
		}
		used := output.UsageOr(written)
		used.Model = text.Shorten(text.Line(secrets.Mask(used.Model)), 90)
		a.progress.setTurn(used)
		if underWay = output.Begun() || used != (api.Usage{}) || time.Since(began) > startWindow; underWay {
			a.agentStarted.Store(true)
		}
		if a.progress.say(output.LastLine()); !a.overBudget() {
			withinBudget = time.Now()
		} else if !output.Finished() || time.Since(withinBudget) > exitGrace {
			spec.Stop()
		}
	})
	if _, err := readArtifact(artifacts, agent.UsageFile, agent.ParseUsage); err != nil && !errors.Is(err, os.ErrNotExist) {
		a.opts.Log(a.name() + " has an invalid " + agent.UsageFile + ": " + err.Error())
	}
	var t turn
	t.report, err = readArtifact(artifacts, agent.ReportFile, func(content []byte) (agent.Report, error) {
		return agent.ParseReport([]byte(secrets.Mask(string(content))))
	})
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.invalid = fmt.Errorf("%s is invalid: %w", agent.ReportFile, err)
		a.opts.Log(a.name() + ": " + t.invalid.Error())
	}
	if a.reviews() {
		t.report.Parts = nil
	}
	underWay = underWay || !errors.Is(err, os.ErrNotExist) // It has written a report.
	if t.ended = judge(spec.Examine(), output, t.report, underWay); t.ended.kind == failed && a.overBudget() {
		t.ended = newOutcome(interrupted, "the agent was stopped, as the issue's budget is spent")
	} else if t.ended.kind != notItsFault && (!a.reviews() || t.report.Verdict == "") {
		t.ended = cmp.Or(requestIn(t.report), t.ended)
	}
	if result, _ := spec.Result(); result.DiskFull { // Without a result, the autopsy has said what there is to say.
		t.ended = newOutcome(notItsFault, "%v", errDiskFull)
	}
	if !t.ended.unstarted {
		a.agentStarted.Store(true)
	}
	t.ended.said = strings.TrimSpace(text.Clean(secrets.Mask(t.ended.said)))
	return t
}

// requestIn returns what a report asks for in place of a completion, or the zero outcome.
func requestIn(report agent.Report) outcome {
	switch {
	case report.Question != "":
		return outcome{kind: asked, said: cmp.Or(summarize(report), "the agent has a question"), question: report.Question}
	case len(report.Parts) > 0:
		return outcome{kind: split}
	case report.Escalate:
		return outcome{kind: escalated, said: cmp.Or(summarize(report), "the agent finds it too hard")}
	}
	return outcome{}
}

// judge says what a turn's end means for the issue.
func judge(end task.Autopsy, output *agent.Output, report agent.Report, underWay bool) outcome {
	summary := cmp.Or(summarize(report), output.Summary())
	if end.ExitCode == nil || *end.ExitCode == task.ExitNoSandbox {
		return newOutcome(notItsFault, "the agent did not run to its end. %s", end.Verdict)
	}
	if why := output.ProviderFailure(*end.ExitCode); why != "" {
		return outcome{kind: notItsFault, said: "the agent's provider failed: " + why, byProvider: true}
	}
	switch status := strings.ToLower(strings.TrimSpace(report.Status)); {
	case !underWay && output.Unstarted(*end.ExitCode):
		return outcome{kind: notItsFault, said: "the agent did not start. " + end.Verdict + " " + output.LastLine(), unstarted: true}
	case *end.ExitCode != 0:
		return newOutcome(failed, "the agent failed. %s %s", end.Verdict, cmp.Or(summary, output.LastLine()))
	case slices.Contains([]string{"blocked", "partial", "failed"}, status) && report.Verdict == "":
		return newOutcome(failed, "the agent reports its work as %s. %s", status, summary)
	}
	return outcome{kind: completed, said: summary}
}

func summarize(report agent.Report) string {
	return strings.TrimSpace(report.Summary + list("\n\nChecks:", report.Checks) + list("\n\nRisks:", report.Risks))
}

func list(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return heading + "\n- " + strings.Join(items, "\n- ")
}

// spec describes a turn's task. The agent's home and /tmp are one folder, which lasts for the attempt.
func (a *attempt) spec(dir, artifacts, input string) (task.Spec, error) {
	launch, err := a.launch(a.budgetLeft())
	tmp := homeIn(a.dir)
	if err := errors.Join(err, os.MkdirAll(artifacts, 0o700), os.MkdirAll(tmp, 0o700), a.noteNews(api.Heartbeat{}, api.IssueText{})); err != nil {
		return task.Spec{}, err
	}
	box := a.cloneBox()
	box.Toolchains = slices.Concat(box.Toolchains, launch.Toolchains)
	box.Mounts = append(box.Mounts, a.mount(artifacts, true), a.mount(a.newsFile(), false),
		sandbox.Mount{Host: tmp, Path: "/tmp", Writable: true},
		sandbox.Mount{Host: tmp, Path: "/dev/shm", Writable: true},
		sandbox.Mount{Host: a.opts.Program, Path: inside + "/bin/leasehub"})
	box.Env = slices.Concat(box.Env, launch.Env, []string{
		"LEASEHUB_ISSUE=" + strconv.Itoa(a.claim.IssueNumber), "LEASEHUB_PROJECT=" + a.claim.Project, "LEASEHUB_ARTIFACTS=" + a.seenAt(artifacts),
		"LEASEHUB_NEWS=" + a.seenAt(a.newsFile()),
	})
	spec := task.Spec{
		Task: task.Task{Evidence: filepath.Join(dir, "evidence"), Control: filepath.Join(dir, "control")},
		Box:  box, Command: launch.Setup + launch.Command, Stdin: input, Secrets: launch.Secrets, Mute: true, Owner: os.Getpid(),
		Timeout: a.opts.Worker.Timeout, IdleTimeout: a.opts.Worker.IdleTimeout, MaxOutput: a.opts.Sandbox.MaxOutput,
	}
	if !a.opts.NoSandbox {
		spec.Box.Limits.Reserve = a.reserve
		spec.Network = task.Network{ReadOnly: a.opts.Sandbox.ReadOnlyDomains, Full: launch.Hosts}
	}
	return spec, nil
}

// follow copies a growing log until ended is closed, and calls read after each time. The copy ends in a newline.
func follow(path string, to io.Writer, ended <-chan struct{}, read func()) {
	log, err := os.Open(path)
	if err == nil {
		defer log.Close()
	}
	for last := false; !last; read() {
		select {
		case <-ended:
			last = true
		case <-time.After(followInterval):
		}
		if _, _ = io.Copy(to, log); last { // The task's evidence says how it ended, whatever becomes of its output.
			_, _ = io.WriteString(to, "\n")
		}
	}
}

func readArtifact[T any](dir, name string, parse func([]byte) (T, error)) (value T, err error) {
	content, err := task.ReadArtifact(dir, name)
	if err != nil {
		return value, err
	}
	return parse(content)
}
