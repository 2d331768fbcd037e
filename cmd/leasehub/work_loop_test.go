package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

const epicAgent = `
	has() { grep -qF -- "$1" <<<"$task"; }
	report() { echo "$1" >$LEASEHUB_ARTIFACTS/report.json; }
	if has 'its parts are done'; then has 'git reset --hard origin/main'; git reset -q --hard origin/main; test -e schema.txt -a -e api.txt -a -e page.txt
	elif has '> # Epic'; then echo draft >draft.txt; report '{"parts": [{"title": "Schema"}, {"title": "API", "after": [0]}, {"title": "Page", "after": [1]}]}'
	elif has '> # Schema' && has '> Use PostgreSQL.'; then echo PostgreSQL >>schema.txt
	elif has '> # Schema'; then echo begun >schema.txt; report '{"question": "Which database?"}'
	elif has '> # API' && has 'on api.txt:1' && has '> Tidy this.'; then echo tidy >api.txt
	elif has '> # API'; then test -e schema.txt; echo untidy >api.txt
	else test -e api.txt; echo page >page.txt; fi`

const epicReviewer = `
	if grep -qs untidy api.txt; then grep -q '^> +untidy' <<<"$task"
		echo '{"verdict": "request_changes", "summary": "Not yet.", "comments": [{"path": "api.txt", "line": 1, "body": "Tidy this."}]}'
	else echo '{"verdict": "Approve", "summary": "Fine."}'; fi >$LEASEHUB_ARTIFACTS/report.json`

func TestAnEpicIsSplitAskedAboutReviewedAndLandedInOrder(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Gitea, "lease: {max_attempts: 1}", unattended, "merge_queue: {checks: [ci]}", "review: {approvals: 1}", "require_pr: true")
	f.repo.StartCI(t, forgetest.CIOptions{Judge: judgeNight, Branches: branches.InQueue})
	epic := f.queue("Epic", "")
	f.drain(epicAgent, "-n", "2")
	f.admin.Call("get_report", `{}`).Want("needs_you.#", "1").Want("needs_you.0.title", "Schema").Mentions("needs_you.0.reason", "Which database?")

	// The hub runs on this same account.
	schema := int(f.issue(epic).Get("parts.0.issue_number").Int())
	testenv.Eventually(t, func() error {
		comments, err := f.repo.Tracker.ListComments(t.Context(), schema)
		if !strings.Contains(fmt.Sprint(comments), "**Question:** Which database?") {
			return fmt.Errorf("the forge lacks the question: %v, %w", comments, err)
		}
		return nil
	})
	_, err := f.repo.Tracker.AddComment(t.Context(), schema, "Use PostgreSQL.")
	f.OK(err)
	f.admin.Await("status", "queued", "get_issue", `{"number": %d}`, schema)

	reviewer := f.start(epicReviewer, "--kind", "review")
	f.awaitLine(reviewer, "waiting for work")
	f.drain(epicAgent, "-n", "2")

	f.admin.Call("get_report", `{}`).Want("needs_you.#", "0")
	if f.repo.Issue(t, epic).Open {
		t.Error("the epic is still open")
	}
	var landed []string
	for _, commit := range f.wantGreenHistory()[2:] {
		landed = append(landed, commit.Files["draft.txt"]+commit.Files["schema.txt"]+commit.Files["api.txt"]+commit.Files["page.txt"])
	}
	if want := []string{"begun\nPostgreSQL\n", "begun\nPostgreSQL\ntidy\n", "begun\nPostgreSQL\ntidy\npage\n"}; !slices.Equal(landed, want) {
		t.Errorf("main went through %q, want %q", landed, want)
	}
	if said := reviewer.log.String(); strings.Count(said, ": request_changes") != 1 || strings.Count(said, ": approve") != 3 {
		t.Errorf("the reviewer said:\n%s", said)
	}
}

func TestAnAgentHearsTheNewsWhileItWorksAndMayEscalate(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "lease: {ttl: 21s, max_attempts: 1}")
	number := f.queue("Work", "")
	runner := f.start(`echo started; until grep -q 'Mind the cache' $LEASEHUB_NEWS && grep -q 'Much more' $LEASEHUB_NEWS; do sleep 0.05; done
		echo '{"escalate": true, "summary": "Beyond me."}' >$LEASEHUB_ARTIFACTS/report.json`, "--drain", "--max-complexity", "low")
	f.awaitLog("started")
	f.admin.Call("add_comment", `{"number": %d, "body": "Mind the cache."}`, number)
	f.admin.Call("update_issue", `{"number": %d, "body": "Much more."}`, number)
	f.wantExit(runner, 0)
	f.issue(number).Want("readiness", "ready").Mentions("labels", "complexity:medium").Want("earlier_attempts.#.message", `["Beyond me."]`)
}

func TestWorkIsSavedBeforeAQuestionOrASpentBudgetEndsItsLease(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ script, parked string }{
		"a question": {`echo work >new.txt; if [ -e inner ]; then rm -rf inner; else git init -q inner; touch inner/file; fi
			echo '{"question": "May I?"}' >$LEASEHUB_ARTIFACTS/report.json`, "May I?"},
		"a budget": {`echo work >new.txt; echo '{"cost_usd": 6}' >$LEASEHUB_ARTIFACTS/usage.json; await never`, "have reported $6.00"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newWorkRig(t, config.Local, "budget: {per_issue: 5}")
			number := f.queue("Work", "")
			f.drain(test.script)
			f.issue(number).Mentions("needs_person", test.parked)
			if f.wantClones(0); f.branch(number).Files["new.txt"] != "work\n" {
				t.Error("the branch lacks the work")
			}
		})
	}
}

func TestDrainingWaitsForNoReviewThatCannotCome(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "", "review: {approvals: 1}")
	for range 2 {
		f.repo.Open(t, queued, "lock:db")
	}
	f.admin.Await("projects.0.counts.ready", "2", "list_projects", `{}`)
	clone := f.agent.Clone(f.agent.Call("request_work", `{}`))
	clone.Commit("new.txt", "work")
	f.complete(clone)

	// The hub's own worker token is not taken for a reviewer.
	f.admin.Await("needs_you.#", "1", "get_report", `{}`)
	f.admin.Call("get_report", `{}`).Mentions("needs_you.0.reason", "no token is eligible")
	f.Token(coordinator.Worker)
	offerAt := func(at time.Time) {
		f.OK(f.DB.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec(`UPDATE review_requests SET offered_at = $1`, at) }))
	}
	offerAt(time.Now().Add(time.Hour))
	f.agent.Await("in_flight", "1", "request_work", `{"wait_seconds": 0}`)
	offerAt(time.Now().Add(-time.Minute))
	wantIn(t, f.drain("false").log.String(), "nothing is left to wait for: locked")

	asAdmin(f.Site, "pause")
	wantIn(t, f.drain("false").log.String(), "nothing is left to wait for: paused")
	asAdmin(f.Site, "resume")
	wantIn(t, f.drain(`echo '{"verdict": "approve"}' >$LEASEHUB_ARTIFACTS/report.json`, "--kind", "review").log.String(), "1 completed")
	f.issue(2).Want("readiness", "locked")
}

func TestAReviewerMayAskAPerson(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "", "review: {approvals: 1}")
	_, clones := f.begin("echo work >new.txt")
	f.complete(clones[0])
	f.drain(`echo '{"question": "Is it meant so?"}' >$LEASEHUB_ARTIFACTS/report.json`, "--kind", "review")
	asAdmin(f.Site, "issue", "answer", "1", "It is.")
	f.issue(1).Want("status", "needs-qc")

	// One that fails for good is parked, and the report's command puts it back in review.
	f.drain("false", "--kind", "review")
	command := f.admin.Call("get_report", `{}`).Want("needs_you.#", "1").Get("needs_you.0.command").String()
	asAdmin(f.Site, strings.Fields(strings.ReplaceAll(command, "'", ""))[1:]...)
	wantIn(t, f.drain(`echo '{"verdict": "approve"}' >$LEASEHUB_ARTIFACTS/report.json`, "--kind", "review").log.String(), "1 completed")
}
