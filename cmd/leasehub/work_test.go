package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// startRunner starts `leasehub work` on the site's config, with further variables and its
// clones and logs in dir.
func startRunner(s *hubtest.Site, dir string, env []string, args ...string) *process {
	s.Helper()
	cmd := exec.Command(binary, append([]string{"work", "--config", s.ConfigPath, "--dir", dir}, args...)...)
	p := &process{cmd: cmd, wait: sync.OnceValue(cmd.Wait)}
	cmd.Env, cmd.Stdout = append(os.Environ(), env...), io.MultiWriter(p, s.Output())
	cmd.Stderr = cmd.Stdout
	s.OK(cmd.Start())
	s.Cleanup(p.kill)
	return p
}

// workRig is a hub with one project, on which runners are started.
type workRig struct {
	*night
	dir  string // the runners' own
	gate string // a folder that agents can read
}

func newWorkRig(t *testing.T, kind config.Forge, settings string, keys ...string) *workRig {
	s := hubtest.New(t, "")
	s.Settings += settings + "\nsandbox: {bubblewrap: " + testenv.Bubblewrap(s) + "}\n"
	return &workRig{startNight(s, newNightRepo(s, kind), keys...), testenv.TempDir(t), t.TempDir()}
}

func (f *workRig) queue(title, body string) int {
	f.Helper()
	issue, err := f.repo.Tracker.CreateIssue(f.Context(), forge.NewIssue{Title: title, Body: body, Labels: []string{queued}})
	f.OK(err)
	testenv.Eventually(f, func() error {
		_, err := f.admin.Try("get_issue", `{"number": %d}`, issue.Number)
		return err
	})
	return issue.Number
}

// start runs a script as the agent. It has the task in $task, and `await go` waits for letGo.
func (f *workRig) start(script string, flags ...string) *process {
	f.Helper()
	prelude := fmt.Sprintf(`set -e; task=$(cat); await() { until [ -e %q/$1 ]; do sleep 0.05; done; }; `, f.gate)
	return startRunner(f.Site, f.dir, nil, append(flags, "--read-only", f.gate, "--", "bash", "-c", prelude+script)...)
}

func (f *workRig) letGo() { f.OK(os.WriteFile(filepath.Join(f.gate, "go"), nil, 0o600)) }

func (f *workRig) drain(script string, flags ...string) *process {
	f.Helper()
	p := f.start(script, append(flags, "--drain")...)
	f.wantExit(p, 0)
	return p
}

func (f *workRig) wantExit(p *process, code int) {
	f.Helper()
	stuck := time.AfterFunc(20*time.Minute, p.kill)
	defer stuck.Stop()
	if err := p.wait(); p.cmd.ProcessState.ExitCode() != code {
		f.Fatalf("the runner ended with %v, want the exit code %d", err, code)
	}
}

func (f *workRig) awaitLine(p *process, words string) {
	f.Helper()
	testenv.Eventually(f, func() error { return p.logged(words) })
}

// logs returns all that the attempts have logged.
func (f *workRig) logs() (all string) {
	paths, _ := filepath.Glob(filepath.Join(f.dir, "logs", "*.log"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		all += string(content)
	}
	return all
}

func (f *workRig) awaitLog(words string) {
	f.Helper()
	testenv.Eventually(f, func() error {
		if !strings.Contains(f.logs(), words) {
			return fmt.Errorf("no log says %q: %s", words, f.logs())
		}
		return nil
	})
}

func (f *workRig) issue(number int) hubtest.Result {
	f.Helper()
	return f.admin.Call("get_issue", `{"number": %d}`, number)
}

// branch waits for the forge to have what the hub has of an issue's branch, and returns its last commit.
func (f *workRig) branch(number int) forgetest.Commit {
	f.Helper()
	f.admin.Await("undelivered", "", "get_issue", `{"number": %d}`, number)
	history := f.repo.History(f, fmt.Sprintf("leasehub/issue-%d", number))
	return history[len(history)-1]
}

func (f *workRig) wantClones(want int) {
	f.Helper()
	if left, _ := filepath.Glob(filepath.Join(f.dir, "*", "clones", "*")); len(left) != want {
		f.Errorf("the clones %v are left, want %d", left, want)
	}
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestARunnerTakesAnIssueToAPullRequest(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Gitea, "", "verify: test -s new.txt")
	f.repo.Commit(t, "main", map[string]string{".leasehub/prompt.md": "Indent with tabs.\n"})
	long := strings.Repeat("A long line of the body.\n", 1500) + "The last line."
	number := f.queue("Fixes #9 for @all", long)
	// Through the hub, since a claim need not have a comment that no poll has seen yet.
	f.admin.Call("add_comment", `{"number": %d, "body": "Mind the gap."}`, number)
	f.admin.Await("comments.#", "1", "get_issue", `{"number": %d}`, number)

	runner := f.drain(`echo "$task"; echo "$LEASEHUB_ISSUE $(git branch --show-current)" >new.txt; git diff --quiet origin/main -- lib.txt
		echo '{"summary": "Wrote new.txt", "checks": ["it exists"]}' >$LEASEHUB_ARTIFACTS/report.json
		echo '{"model": "m", "output_tokens": 7, "cost_usd": 1.25}' >$LEASEHUB_ARTIFACTS/usage.json`)

	wantIn(t, strings.ReplaceAll(f.logs(), "> A long line of the body.\n", ""), "> The last line.", "> Mind the gap.", "origin/main is up to date", "    test -s new.txt", "\nIndent with tabs.")
	wantIn(t, runner.log.String(), ", verified", "1 completed, 0 released, 0 lost; reported cost: $1.25")
	f.admin.Await("pr_number", "2", "get_issue", `{"number": %d}`, number)
	f.issue(number).Want("status", "needs-qc").Want("cost_usd", "1.25").Mentions("earlier_attempts.0.message", "Wrote new.txt")
	if got := f.branch(number).Files["new.txt"]; got != "1 leasehub/issue-1\n" {
		t.Errorf("new.txt = %q", got)
	}
	f.wantClones(0)
}

func TestAFailedVerifyGoesBackToTheSameAgentWithItsLog(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "", `verify: 'echo one; echo two; ! grep BUG *.txt'`)
	number := f.queue("Work", "")
	f.drain(`echo '{"cost_usd": 2}' >$LEASEHUB_ARTIFACTS/usage.json
		if [ -e new.txt ]; then echo "$task"; echo fine >new.txt; git commit -qa --amend -m Rewritten; else echo BUG >new.txt; fi`)

	wantIn(t, f.logs(), "one\n> two\n> new.txt:BUG", "# Resolve issue #1")
	f.issue(number).Want("status", "needs-qc").Want("earlier_attempts.#", "1").Want("earlier_attempts.0.verified", "true").Want("cost_usd", "4")
	if history := f.repo.History(t, "leasehub/issue-1"); len(history) != 3 || f.branch(number).Files["new.txt"] != "fine\n" {
		t.Errorf("the branch has %v, want the rewritten commit alone on main", history)
	}
}

func TestWorkThatIsNotDoneIsReleasedWithTheReason(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ script, reason, saved string }{
		"a failure":            {"echo half >new.txt; echo out of ideas; exit 3", "exit code 3. out of ideas", "half\n"},
		"no change":            {"true", "changed nothing", ""},
		"an empty commit":      {"git commit -q --allow-empty -m Nothing", "changed nothing", ""},
		"a report":             {`echo '{"status": "blocked", "summary": "No schema."}' >$LEASEHUB_ARTIFACTS/report.json`, "blocked. No schema.", ""},
		"a timeout":            {"sleep 600", "ran out of time", ""},
		"an invalid report":    {`echo half >new.txt; echo '{"question": ["A?", "B?"]}' >$LEASEHUB_ARTIFACTS/report.json`, "report.json is invalid", "half\n"},
		"a branch left behind": {"git checkout -q leasehub/issue-1; git commit -q --allow-empty -m Work; git checkout -q origin/main", "lacks commits of leasehub/issue-1", ""},
		"a repository":         {"git init -q inner; touch inner/file", "inner/ is a repository of its own", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newWorkRig(t, config.Local, "lease: {max_attempts: 1}")
			number := f.queue("Work", "")
			runner := f.drain(test.script, "--timeout", map[bool]string{true: "1s", false: "1h"}[name == "a timeout"])
			f.issue(number).Want("status", "needs-human").Mentions("earlier_attempts.0.message", test.reason)
			if path := regexp.MustCompile(`the log is (\S+\.log)`).FindStringSubmatch(runner.log.String()); path == nil {
				t.Error("the runner named no log")
			} else {
				wantIn(t, readFile(t, path[1]), test.reason)
			}
			if test.saved != "" && f.branch(number).Files["new.txt"] != test.saved {
				t.Errorf("the branch lacks the unfinished work")
			}
		})
	}
}

func TestACloneWithWorkPutAsideIsKeptUnlessTheAgentIsDone(t *testing.T) {
	t.Parallel()
	const stash = "echo work >new.txt; git stash -qu; "
	for script, clones := range map[string]int{
		stash + "exit 3": 1,
		"git checkout -qb try; git commit -q --allow-empty -m Try; git checkout -q -; exit 3": 1,
		stash + "echo better >new.txt": 0,
	} {
		f := newWorkRig(t, config.Local, "lease: {max_attempts: 1}")
		f.queue("Work", "")
		f.drain(script)
		f.wantClones(clones)
	}
}

func TestASettingAmongTheVariablesDoesNotMaskTheUsage(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "")
	number := f.queue("Work", "")
	script := `echo "cgo is $CGO_ENABLED, ci is $CI"; echo '{"escalate": true}' >$LEASEHUB_ARTIFACTS/report.json`
	f.wantExit(startRunner(f.Site, f.dir, []string{"CGO_ENABLED=0", "CI=true"}, "--drain", "--max-complexity", "low", "--env", "CGO_ENABLED,CI", "--", "sh", "-c", script), 0)
	wantIn(t, f.logs(), "cgo is 0, ci is true")
	f.issue(number).Mentions("labels", "complexity:medium")
}

func TestAProvidersFailureCostsNoAttemptAndPausesTheRunner(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "lease: {max_attempts: 1}")
	number := f.queue("Work", "")
	runner := f.drain(`grep -q 'provider failed' <<<"$task" || exit 75; echo work >new.txt`)
	wantIn(t, runner.log.String(), "taking no issue for 5s", "1 completed, 1 released")
	f.issue(number).Want("status", "needs-qc")
}

func TestFinishedWorkThatCouldNotBeVerifiedIsNotPaidForAgain(t *testing.T) {
	t.Parallel()
	s, tools := hubtest.New(t, ""), t.TempDir()
	s.Settings += fmt.Sprintf("sandbox: {bubblewrap: %s, read_only: [%q]}\n", testenv.Bubblewrap(s), tools)
	f := &workRig{startNight(s, newNightRepo(s, config.Local), "verify: absent-compiler"), testenv.TempDir(t), t.TempDir()}
	number := f.queue("Work", "")
	runner := f.start(`echo a turn >>turns.txt; echo '{"summary": "Wrote it."}' >$LEASEHUB_ARTIFACTS/report.json`, "--drain")
	f.awaitLine(runner, " is finished, but verify cannot run")
	placeFile(t, filepath.Join(tools, "bin", "absent-compiler"), "#!/bin/sh\n")
	f.wantExit(runner, 0)
	f.issue(number).Want("status", "needs-qc").Want("earlier_attempts.@reverse.0.message", "Wrote it.")
	if got := f.branch(number).Files["turns.txt"]; got != "a turn\n" {
		t.Errorf("the agent has taken the turns %q, want one", got)
	}
}

func TestARunnerWaitsAtItsTokensLimitOfLeases(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "limits: {leases: 1}")
	f.queue("Work", "")
	f.queue("More work", "")
	runner := f.start("await go; echo work >$LEASEHUB_ISSUE.txt", "-n", "2", "--drain")
	f.awaitLine(runner, "the limit is 1")
	f.letGo()
	f.wantExit(runner, 0)
	wantIn(t, runner.log.String(), "2 completed")
}

func TestTheAgentHasNeitherTheTokenNorAWayOutOfItsSandbox(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "")
	number := f.queue("Work", "")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "a package") }))
	defer registry.Close()
	outside := filepath.Join(t.TempDir(), "ran")
	// A program that lies nowhere that the sandbox has, as a person's own script does.
	script := filepath.Join(t.TempDir(), "agent")
	f.OK(os.WriteFile(script, fmt.Appendf(nil, `#!/bin/bash
		env; grep -r lease_ .git/config; ls %[1]q
		curl -sf %[2]s >package.txt; curl -sf %[3]s/healthz && echo reached the hub
		printf '#!/bin/sh\ntouch %[4]s\n' >planted; chmod +x planted; mkdir .git/hooks
		for hook in pre-commit post-commit pre-push reference-transaction; do cp planted .git/hooks/$hook; done
		git config core.fsmonitor ./planted; git config filter.x.clean './planted; cat'; echo '*.txt filter=x' >.gitattributes
		`, filepath.Dir(f.ConfigPath), registry.URL, f.URL, outside), 0o700))

	env := []string{"LEASEHUB_URL=" + f.URL, "LEASEHUB_TOKEN=" + f.agent.Secret, "MODEL_KEY=hunter2", "OTHER=private"}
	f.wantExit(startRunner(f.Site, f.dir, env, "--drain", "--allow-host", registry.Listener.Addr().String(), "--env", "MODEL_KEY", "--", script), 0)

	wantIn(t, f.logs(), "MODEL_KEY=***")
	for _, secret := range []string{f.agent.Secret, "lease_", "private", "server.yaml", "reached the hub"} {
		if strings.Contains(f.logs(), secret) {
			t.Errorf("the agent's log has %q:\n%s", secret, f.logs())
		}
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("what the agent planted ran outside the sandbox")
	}
	if got := f.branch(number).Files["package.txt"]; got != "a package" {
		t.Errorf("from the allowed host the agent got %q", got)
	}
}

func TestWithoutASandboxTheRunnerRefusesUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "sandbox: {bubblewrap: /no/such/bwrap}\n"
	f := &workRig{startNight(s, newNightRepo(s, config.Local)), t.TempDir(), t.TempDir()}
	number := f.queue("Work", "")
	refused := f.start("true", "--drain")
	f.wantExit(refused, 1)
	wantIn(t, refused.log.String(), "--no-sandbox")
	f.issue(number).Want("earlier_attempts.#", "")

	env := []string{"LEASEHUB_URL=" + f.URL, "LEASEHUB_TOKEN=" + f.agent.Secret, "OTHER=inherited"}
	f.wantExit(startRunner(s, f.dir, env, "--drain", "--no-sandbox", "--", "sh", "-c", `echo "$OTHER[$LEASEHUB_TOKEN]" >new.txt; test -d $LEASEHUB_ARTIFACTS`), 0)
	if got := f.branch(number).Files["new.txt"]; got != "inherited[]\n" {
		t.Errorf("the agent saw %q", got)
	}
}

func TestBadArgumentsOfWorkNameTheirCause(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "")
	for args, want := range map[string]string{
		"":                             "name an agent (claude, codex, gemini)",
		"cladue":                       `there is no agent "cladue"`,
		"my-agent headless":            "go after --",
		"-n 0 claude":                  "-n must be from 1",
		"--allow-host *.x -- true":     "invalid host",
		"--read-only /no/such -- true": "--read-only: ",
		"--env KEY=value -- true":      "only a variable's name",
		"--env UNSET_KEY -- true":      "UNSET_KEY is not set",
		"-- no-such-agent":             "executable file not found",
		"--project nothing -- true":    "not_found",
	} {
		runner := startRunner(f.Site, f.dir, nil, strings.Fields(args)...)
		if runner.wait() == nil || runner.logged(want) != nil {
			t.Errorf("work %s printed %q, want a failure with %q", args, runner.log.String(), want)
		}
	}
}

func TestARunnerCarriesLFSFilesAndSubmodules(t *testing.T) {
	t.Parallel()
	c := newCarrier(t, config.Gitea)
	serve(c.Site)
	f := &workRig{&night{Site: c.Site, repo: c.repo, admin: c.As(coordinator.Admin)}, t.TempDir(), t.TempDir()}
	f.queue("Work", "")
	f.drain(`cat art/a.bin lib/l.bin lib/deep/name >art/new.bin`)
	f.branch(1)
	if got := c.person("cd app; git fetch -q; git checkout -q leasehub/issue-1; cat art/new.bin"); got != "first art\nlib art\ndeep" {
		t.Errorf("the new LFS file has %q", got)
	}

	second := f.queue("More work", "")
	runner := f.drain(`touch lib/built.o; if grep -q 'lib is a submodule' <<<"$task"; then git -C lib checkout -q name; exit; fi
		git update-index --cacheinfo 160000,$(git -C lib rev-parse origin/main),lib; git commit -qm 'As a merge would'; echo edited >lib/name`)
	wantIn(t, runner.log.String(), "goes back to its agent", "1 completed, 0 released")
	f.admin.Await("undelivered", "", "get_issue", `{"number": %d}`, second)
	c.person(fmt.Sprintf("cd app; git fetch -q; test $(git rev-parse origin/leasehub/issue-%d:lib) = $(git -C ../lib rev-parse HEAD)", second))
}
