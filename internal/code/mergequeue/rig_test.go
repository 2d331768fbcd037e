package mergequeue_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/mcp"
)

// rig is a running hub whose one project has the GitHub stand-in, unless it is local.
type rig struct {
	*apptest.Hub
	*testing.T
	tools *mcp.Handler
}

type edit = func(*config.ProjectConfig)

func unattended(p *config.ProjectConfig) {
	p.Policy.Tiers = map[string]config.Tier{"merge_pr": config.TierReport}
}

// newRig has a queue that waits for the check ci, unless an edit says otherwise.
func newRig(t *testing.T, edits ...edit) rig {
	t.Helper()
	t.Parallel()
	h := apptest.New(t, config.GitHub, func(cfg *config.Config) {
		cfg.PollInterval, cfg.Lease.MaxRounds = 200*time.Millisecond, 2
		cfg.Projects[0].MergeQueue = &config.MergeQueue{Checks: []string{"ci"}}
		for _, edit := range edits {
			edit(&cfg.Projects[0])
		}
	})

	return rig{h, t, mcp.HandlerFor(h.App, "")}
}

func (r rig) start() rig {
	r.Go(r.Hub.Run)
	return r
}

// noBugs passes a tree in which no file says BUG.
func noBugs(c forgetest.Commit) error {
	for path, content := range c.Files {
		if content == "BUG" {
			return fmt.Errorf("%s has a BUG", path)
		}
	}
	return nil
}

func (r rig) startCI() *forgetest.CI { return r.Forge.StartCI(r.T, forgetest.CIOptions{Judge: noBugs}) }

// work is a completed issue.
type work struct {
	issue, pull int
	head        string
}

func (r rig) complete(path, content string, labels ...string) work {
	r.Helper()
	holder := r.ClaimIssue(r.Forge.Open(r.T, append(labels, "status:queued")...))
	return r.handIn(holder, r.Push(holder, path, content))
}

func (r rig) handIn(holder publish.Holder, head string) work {
	r.Helper()
	_, err := r.HandIn.Complete(r.Context(), r.Worker, holder.LeaseID, coordinator.Completion{Summary: "It is done."}, time.Now())
	r.OK(err)
	return work{holder.IssueNumber, r.AwaitPull(holder.IssueNumber), head}
}

func (r rig) queue() api.MergeQueue {
	r.Helper()
	queues, err := r.Queue.List(r.Context(), r.Manager, "")
	r.OK(err)
	return queues[0]
}

// awaitEntry waits for a pull request's entry to have a state, and the words in its reason.
func (r rig) awaitEntry(pull int, state api.MergeState, words string) (found api.MergeEntry) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		e, err := r.Queue.Find(r.Context(), r.Manager, "", pull)
		if e == nil || e.State != state || !strings.Contains(e.Reason, words) {
			return errors.Join(err, fmt.Errorf("the entry of #%d is %+v, want %s with %q", pull, e, state, words))
		}
		found = *e
		return nil
	})
	return found
}

// awaitCandidate waits for a pull request to have a candidate on the forge, other than an earlier one.
func (r rig) awaitCandidate(pull int, earlier string) (commit string) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		commit = r.awaitEntry(pull, api.MergeTesting, "").Candidate
		if commit == earlier || r.Forge.Tip(r.T, fmt.Sprintf("leasehub/queue/%d-%.10s", pull, commit)) == "" {
			return fmt.Errorf("#%d has no new candidate", pull)
		}
		return nil
	})
	return commit
}

func (r rig) awaitStatus(issue int, status string) (found *coordinator.IssueDetail) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		if found = r.Issue(issue); found.Status != status {
			return fmt.Errorf("#%d is %s, want %s; the queue is %+v", issue, found.Status, status, r.summary())
		}
		return nil
	})
	return found
}

func (r rig) summary() []api.MergeQueue {
	queues, _ := r.Queue.List(r.Context(), r.Manager, "") // It is only for a message.
	return queues
}

func (r rig) awaitProblem(words string) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		if problem := r.queue().Problem; !strings.Contains(problem, words) {
			return fmt.Errorf("the queue's problem is %q, want %q in it", problem, words)
		}
		return nil
	})
}

func (r rig) pending() []actions.Action {
	r.Helper()
	found, err := r.Manage.Actions(r.Context(), r.Manager, "", []actions.Status{actions.Pending}, 0, 100)
	r.OK(err)
	return found.Items
}

func (r rig) approve(id string) {
	r.Helper()
	action, err := r.Actions.Approve(r.Context(), r.Admin, id)
	if r.OK(err); action.Status != actions.Done {
		r.Fatalf("the action is %s (%s)", action.Status, action.Outcome)
	}
}

// files returns what the default branch holds.
func (r rig) files() map[string]string {
	history := r.Forge.History(r.T, "main")
	return history[len(history)-1].Files
}

func (r rig) candidates(ci *forgetest.CI) []forgetest.Commit {
	return slices.DeleteFunc(ci.Runs(), func(c forgetest.Commit) bool { return !branches.InQueue(c.Branch) })
}

func (r rig) mergePR(caller coordinator.Caller, pull int) (api.Action, error) {
	var result api.Action
	encoded, err := r.tools.Call(r.Context(), caller, "merge_pr", fmt.Appendf(nil, `{"number": %d}`, pull))
	if err == nil {
		err = json.Unmarshal(encoded, &result)
	}
	return result, err
}
