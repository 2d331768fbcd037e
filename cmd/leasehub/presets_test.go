package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/fakemodel"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/internal/text"
)

const modelKey = "sk-the-scripted-models-key"

// agentPrograms has each preset's variable for a key, and a login file as its program writes one.
var agentPrograms = []struct{ preset, variable, loginFile, login string }{
	{"claude", "ANTHROPIC_API_KEY", ".claude/.credentials.json",
		`{"claudeAiOauth": {"accessToken": "` + modelKey + `", "expiresAt": 32503680000000, "scopes": ["user:inference"]}}`},
	{"codex", "OPENAI_API_KEY", ".codex/auth.json", `{"auth_mode": "apikey", "OPENAI_API_KEY": "` + modelKey + `"}`},
	{preset: "gemini", variable: "GEMINI_API_KEY"}, // Its file is for Google's own hosts alone.
}

// agentEnv is the whole environment of a process that finds the real programs, and no login of whoever runs the tests.
func agentEnv(t testing.TB, model *fakemodel.Model, home string) []string {
	return append(model.Env(), "PATH="+testenv.Agents(t), "HOME="+home, "CLAUDE_CODE_MAX_RETRIES=0",
		"ANTHROPIC_AUTH_TOKEN=", "CLAUDE_CODE_OAUTH_TOKEN=", "CODEX_API_KEY=")
}

// placeFile also makes the file's folder.
func placeFile(t testing.TB, path, content string) {
	t.Helper()
	// A child that another test forks meanwhile would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// presetRig is a hub that has only env as its environment, and one profile, coder.
func presetRig(t *testing.T, profile string, env []string) *rig {
	s := hubtest.New(t, "")
	s.Settings += "workers: {coder: " + profile + "}\nsandbox: {bubblewrap: " + testenv.Bubblewrap(t) + "}\n"
	b := &rig{Site: s, repo: forgetest.NewWithFiles(t, config.Local, s.DB)}
	s.List(b.repo.Config)
	program := filepath.Join(t.TempDir(), "leasehub")
	placeFile(t, program, "#!/bin/sh\nexec env -i "+text.ShellWords(append(env, binary))+` "$@"`)
	b.hub = serveWith(s, program)
	b.agent = s.As(coordinator.Worker)
	b.run = b.agent.Call("start_run", `{"worker": "coder", "task": "Write a greeting"}`).Get("run").String()
	s.Cleanup(func() { _, _ = b.agent.Try("cancel_run", `{"run": %q}`, b.run) })
	return b
}

func TestEachRealProgramWorksADelegatedRunWithItsOwnLogin(t *testing.T) {
	t.Parallel()
	for _, program := range agentPrograms {
		t.Run(program.preset, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			model := fakemodel.NewTLS(t, fakemodel.Script{
				Command: "ls -A " + home + " >home.txt; echo 'API Error: 429 rate limit'; echo " + modelKey + " >$LEASEHUB_ARTIFACTS/plan.md",
				Reply:   "I wrote it.",
			})
			env := agentEnv(t, model, home)
			if program.loginFile == "" {
				env = append(env, program.variable+"="+modelKey)
			} else {
				placeFile(t, filepath.Join(home, program.loginFile), program.login)
			}
			b := presetRig(t, "{preset: "+program.preset+", price: {input: 2, cached_input: 1, output: 10}}", env)

			b.awaitTurn(b.run, "ready_for_review").Want("finished.0.report", "I wrote it.")
			b.agent.Call("run_changes", `{"run": %q}`, b.run).Want("files", `[{"path":"home.txt","additions":0,"deletions":0}]`)
			b.agent.Call("run_artifact", `{"run": %q, "kind": "plan"}`, b.run).Want("content", "***\n")
			requests := model.Requests()
			if !slices.ContainsFunc(requests, func(r fakemodel.Request) bool {
				return r.Key == modelKey && strings.Contains(r.Body, "Write a greeting")
			}) {
				t.Errorf("none of %d requests has the key and the task", len(requests))
			}
			used := b.agent.Call("run_status", `{"run": %q}`, b.run).
				Want("delegation.reported_usage.input_tokens", fmt.Sprint(len(requests)*fakemodel.InputTokens)).
				Want("delegation.reported_usage.output_tokens", fmt.Sprint(len(requests)*fakemodel.OutputTokens))
			if used.Get("delegation.reported_usage.cost_usd").Float() <= 0 {
				t.Errorf("it cost nothing: %s", used)
			}
			if log := b.agent.Call("run_log", `{"run": %q}`, b.run).String(); strings.Contains(log, modelKey) {
				t.Errorf("the log has the key: %s", log)
			}
			b.bash("grep -rl "+modelKey+" ~/"+filepath.Dir(program.loginFile)+" --include '*.json'").Want("stdout", "")
		})
	}
}

func TestAKilledTurnLeavesNoLoginForItsOwnerToRead(t *testing.T) {
	t.Parallel()
	home, claude := t.TempDir(), agentPrograms[0]
	placeFile(t, filepath.Join(home, claude.loginFile), claude.login)
	model := fakemodel.New(t, fakemodel.Script{Command: "test -s ~/" + claude.loginFile + " && sleep 600"})
	b := presetRig(t, "{preset: claude}", agentEnv(t, model, home))
	b.agent.Await("pending.0.untrusted_excerpt", "Bash test -s ~/"+claude.loginFile+" && sleep 600", "wait_runs", `{"runs": [%q], "wait_seconds": 0}`, b.run)

	tasks, err := os.ReadDir(b.data("runs", b.run, "tasks"))
	b.OK(err)
	b.agent.Call("task_kill", `{"task": %q}`, tasks[0].Name())
	b.awaitTurn(b.run, "failed")
	b.agent.Call("run_status", `{"run": %q}`, b.run).Want("delegation.reported_usage.input_tokens", fmt.Sprint(fakemodel.InputTokens))
	b.bash("ls ~/"+claude.loginFile).Mentions("stderr", "No such file")
}

func TestAProviderThatKeepsFailingPausesItsProfile(t *testing.T) {
	t.Parallel()
	b := presetRig(t, `{command: "echo Out of credit; exit 75"}`, []string{"PATH=" + os.Getenv("PATH")})
	for range 2 {
		b.awaitTurn(b.run, "failed").Mentions("finished.0.problem", "provider failed, not the work: it exited with 75: Out of credit")
		b.agent.Call("reply_run", `{"run": %q, "message": "Try again"}`, b.run)
	}
	b.awaitTurn(b.run, "failed")
	b.agent.Refused("unavailable: its provider failed", "reply_run", `{"run": %q, "message": "Try again"}`, b.run)
}

func TestABudgetCountsEveryDelegatedRunOfALease(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		b := delegatingRig(s, config.Local, "budget: {per_issue: 5}")
		admin := b.As(coordinator.Admin)
		b.repo.Open(s, "status:queued")
		lease := b.agent.Call("request_work", `{"wait_seconds": 45}`).Get("lease_id").String()
		for _, want := range []struct{ cost, status string }{{"3", "claimed"}, {"6", "needs-human"}} {
			b.awaitTurn(b.delegate(`echo '{"cost_usd": 3}' >$LEASEHUB_ARTIFACTS/usage.json`, `, "lease_id": %q`, lease), "ready_for_review")
			admin.Call("get_issue", `{"number": 1}`).Want("cost_usd", want.cost).Want("status", want.status)
		}
	})
}
