package publish_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/fakegithub"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

// forward sends a branch on, and returns it once it is delivered or has met an obstacle.
func forward(t *testing.T, h *apptest.Hub, holder publish.Holder) branches.Branch {
	t.Helper()
	defer h.Go(h.Publish.Run)()
	b, err := h.Publish.Await(t.Context(), holder.ProjectKey, holder.IssueNumber)
	h.OK(err)
	return b
}

func TestALeaseThatHasEndedSinceItWasHeldMovesNoBranch(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	holder := h.Claim()
	old, commit := h.Commit(holder, "work.txt", "late\n")
	_, err := h.Coordinator.RevokeLease(t.Context(), h.Manager, "", holder.IssueNumber, "too slow")
	h.OK(err)
	h.Refused(h.Publish.Accept(t.Context(), holder, old, commit), api.LeaseLost)
	if b, err := h.Publish.Load(t.Context(), holder.ProjectKey, holder.IssueNumber); err != nil || b.Head != "" {
		t.Errorf("the branch is at %q, %v; want none", b.Head, err)
	}
}

func TestOfTwoCommitsFromOneHeadOnlyTheFirstIsAccepted(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	holder := h.Claim()
	old, second := h.Commit(holder, "work.txt", "second\n")
	first := h.Push(holder, "work.txt", "first\n")
	h.Refused(h.Publish.Accept(t.Context(), holder, old, second), api.Conflict)
	if b, tip := forward(t, h, holder), h.Forge.Tip(t, holder.Branch); b.State != branches.Delivered || tip != first {
		t.Errorf("the branch is %s and the forge has %q, want %s delivered", b.State, tip, first)
	}
}

func TestForwardingNeverDropsWhatAPersonPushedMeanwhile(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	holder := h.Claim()
	h.Push(holder, "work.txt", "the worker's\n")
	theirs := h.Forge.Commit(t, holder.Branch, map[string]string{"fix.txt": "a person's\n"})
	if b, tip := forward(t, h, holder), h.Forge.Tip(t, holder.Branch); b.State != branches.Stuck || tip != theirs {
		t.Errorf("the branch is %s and the forge has %q, want it stuck and %s kept", b.State, tip, theirs)
	}
}

func TestACIChangeStaysOffTheForgeUntilAnAdminApproves(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	holder := h.Claim()
	commit := h.Push(holder, ".github/workflows/ci.yml", "on: push\n")
	held := forward(t, h, holder)
	if tip := h.Forge.Tip(t, holder.Branch); held.State != branches.Held || tip != "" {
		t.Fatalf("the branch is %s and the forge has %q, want it held", held.State, tip)
	}
	_, err := h.Actions.Approve(t.Context(), h.Admin, held.Action)
	h.OK(err)
	if b, tip := forward(t, h, holder), h.Forge.Tip(t, holder.Branch); b.State != branches.Delivered || tip != commit {
		t.Errorf("the branch is %s and the forge has %q, want %s delivered", b.State, tip, commit)
	}
}

func TestBranchesThatAreDueGoInOnePushAndOneThatIsRefusedHoldsNoOtherBack(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.GitHub)
	holders := []publish.Holder{h.Claim(), h.Claim(), h.Claim()}
	round := func(content string) (states []branches.State, pushes int) {
		for _, holder := range holders {
			h.Push(holder, "work.txt", content)
		}
		h.Forge.Proxy.Reset()
		defer h.Go(h.Publish.Run)()
		for _, holder := range holders {
			var b branches.Branch
			testenv.Eventually(t, func() (err error) {
				if b, err = h.Publish.Load(t.Context(), holder.ProjectKey, holder.IssueNumber); b.State == branches.Pending {
					return errors.New("it is pending")
				}
				return err
			})
			if states = append(states, b.State); (b.State == branches.Delivered) != (h.Forge.Tip(t, holder.Branch) == b.Head) {
				t.Errorf("%s is %s, and the forge does not show that", holder.Branch, b.State)
			}
		}
		for _, r := range h.Forge.Proxy.Requests() {
			if strings.HasSuffix(r.Path, "/git-receive-pack") {
				pushes++
			}
		}
		return states, pushes
	}
	if _, pushes := round("first\n"); pushes != 1 {
		t.Errorf("three branches took %d pushes, want 1", pushes)
	}
	declined := fakegithub.Refusal{Verdict: "pre-receive hook declined"}
	h.Forge.GitHub.RefusePushes(declined, declined) // All together, and then the first alone.
	if states, _ := round("second\n"); !slices.Equal(states, []branches.State{branches.Stuck, branches.Delivered, branches.Delivered}) {
		t.Errorf("the branches are %v", states)
	}
}

func TestTidyingDropsOnlyTheAttemptsOfIssuesThatLandedLongAgo(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	landed, open := h.Claim(), h.Claim()
	commit := h.Push(landed, "work.txt", "landed\n")
	h.Push(open, "work.txt", "open\n")
	repo := h.Copies.Of(landed.ProjectKey)
	h.Go(h.Publish.Run)
	for _, holder := range []publish.Holder{landed, open} {
		testenv.Eventually(t, func() error {
			if b, err := h.Publish.Load(t.Context(), holder.ProjectKey, holder.IssueNumber); err != nil || b.Unsent {
				return errors.Join(err, errors.New("it is not sent yet"))
			}
			return nil
		})
	}
	h.OK(h.DB.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`UPDATE issues SET status = 'done', landed_at = $2 WHERE number = $1`, landed.IssueNumber, tx.Now().Add(-time.Hour))
	}))
	for _, step := range []struct {
		retention time.Duration
		kept      []int
	}{{2 * time.Hour, []int{landed.IssueNumber, open.IssueNumber}}, {time.Minute, []int{open.IssueNumber}}} {
		tidier := publish.Service{Coordinator: h.Coordinator, Copies: h.Copies, AttemptRetention: step.retention}
		h.OK(tidier.Tidy(t.Context(), h.Project()))
		if attempts, err := repo.Attempts(); err != nil || !slices.Equal(slices.Sorted(maps.Keys(attempts)), step.kept) {
			t.Errorf("with a retention of %v the attempts are %v, %v", step.retention, attempts, err)
		}
	}
	if tree, err := repo.Tree(t.Context(), commit); tree == "" {
		t.Errorf("the landed attempt's commit is gone: %v", err)
	}
}

func TestAnAttemptThatWasNeverSentKeepsItsRefWhenTheNextPushes(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	first := h.Claim()
	commit := h.Push(first, "work.txt", "first\n")
	_, err := h.Coordinator.ReleaseWith(t.Context(), h.Worker, first.LeaseID, coordinator.Release{Reason: "Enough."})
	h.OK(err)
	h.Push(h.ClaimIssue(first.IssueNumber), "work.txt", "second\n")
	repo := h.Copies.Of(first.ProjectKey)
	attempts, err := repo.Attempts()
	if h.OK(err); len(attempts[first.IssueNumber]) != 1 {
		t.Fatalf("the attempts are %v", attempts)
	}
	if kept, err := repo.Resolve(t.Context(), attempts[first.IssueNumber][0]); kept != commit {
		t.Errorf("its ref is at %s, want %s: %v", kept, commit, err)
	}
}
