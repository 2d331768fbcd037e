package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/fakemodel"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestEachRealProgramTakesAnIssueToAPullRequestAfterARateLimit(t *testing.T) {
	t.Parallel()
	for _, program := range agentPrograms {
		t.Run(program.preset, func(t *testing.T) {
			t.Parallel()
			// Were the 429 to cost the one attempt, the issue would be parked.
			f := newWorkRig(t, config.Gitea, "lease: {max_attempts: 1}", "verify: grep -q hello greeting.txt")
			number := f.queue("Write a greeting", "It must say hello.")
			model := fakemodel.New(t, fakemodel.Script{Refusal: http.StatusTooManyRequests})
			env := append(agentEnv(t, model, t.TempDir()), program.variable+"="+modelKey)
			runner := startRunner(f.Site, f.dir, env, program.preset, "--drain")

			f.awaitLine(runner, "provider failed: rate limit")
			model.Follow(fakemodel.Script{Command: "echo hello from $LEASEHUB_ISSUE | tee greeting.txt", Reply: "I wrote the greeting."})
			f.wantExit(runner, 0)

			wantIn(t, f.issue(number).Want("status", "needs-qc").Get("earlier_attempts.#.message").String(), "rate limit", "I wrote the greeting.")
			if got := f.branch(number).Files["greeting.txt"]; got != "hello from 1\n" {
				t.Errorf("greeting.txt = %q", got)
			}
			testenv.Eventually(t, func() error {
				pulls, _, err := f.repo.Pulls.ListPullRequests(t.Context(), forge.PullAny, 1)
				if err == nil && len(pulls) != 1 {
					err = fmt.Errorf("the forge has %d pull requests, want 1", len(pulls))
				}
				return err
			})

			answers := 0
			for _, request := range model.Requests() {
				if request.Key != modelKey || !strings.Contains(request.Body, "It must say hello.") {
					t.Errorf("a request has the key %q, or lacks the issue", request.Key)
				}
				if !request.Refused {
					answers++
				}
			}
			cost := f.admin.Call("get_cost_summary", `{}`).
				Want("total.input_tokens", fmt.Sprint(answers*fakemodel.InputTokens)).Want("total.output_tokens", fmt.Sprint(answers*fakemodel.OutputTokens))
			if priced := cost.Get("total.cost_usd").Float() > 0; priced != (program.preset == "claude") {
				t.Errorf("only Claude Code tells its cost, but got %s", cost)
			}
		})
	}
}

func TestClaudeCodeStopsByItselfAtTheIssuesBudget(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "budget: {per_issue: 0.0001}")
	number := f.queue("Write a greeting", "")
	model := fakemodel.New(t, fakemodel.Script{Command: "echo hello >greeting.txt", Reply: "I wrote the greeting."})
	f.wantExit(startRunner(f.Site, f.dir, append(agentEnv(t, model, t.TempDir()), "ANTHROPIC_API_KEY="+modelKey), "claude", "--drain"), 0)
	f.issue(number).Want("status", "needs-human").Mentions("earlier_attempts.0.message", "budget is spent")
	if asked := len(model.Requests()); asked != 1 {
		t.Errorf("the model was asked %d times, though its first answer spent the budget", asked)
	}
}

func TestAnAgentThatDoesNotStartEndsTheRunnerAndCostsNoAttempt(t *testing.T) {
	t.Parallel()
	for cause, args := range map[string][]string{"Did you mean --model": {"claude", "--", "--modell", "opus"}, "not found": {"--", "sh", "-c", "absent-interpreter"}} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			f := newWorkRig(t, config.Local, "lease: {max_attempts: 1}")
			numbers := []int{f.queue("Work", ""), f.queue("More work", ""), f.queue("Yet more", "")}
			env := append(agentEnv(t, fakemodel.New(t, fakemodel.Script{}), t.TempDir()), "ANTHROPIC_API_KEY="+modelKey)
			runner := startRunner(f.Site, f.dir, env, append([]string{"-n", "3"}, args...)...)
			f.wantExit(runner, 1)
			wantIn(t, runner.log.String(), "the agent does not start", cause)
			for _, number := range numbers {
				f.issue(number).Want("readiness", "ready")
			}
		})
	}
}
