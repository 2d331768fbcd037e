package reviews_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestWorkIsTurnedDownMendedApprovedAndLands(t *testing.T) {
	for _, kind := range []config.Forge{config.GitHub, config.Gitea} {
		t.Run(string(kind), func(t *testing.T) {
			r := newRig(t, kind, withQueue(config.TierReport), func(p *config.ProjectConfig) { p.MaxOpenPRs = 1 })
			r.startCI()
			reviewer, holder := r.Caller("reviewer", coordinator.Worker), r.Claim()
			first := r.handIn(holder, "wrong\n")
			claim := r.review(reviewer)
			if claim.Commit != first || claim.PRNumber == 0 || claim.BaseBranch != "main" || !strings.Contains(claim.Review.Diff, "+wrong") {
				t.Fatalf("the claim is %+v with %+v", claim, claim.Review)
			}
			for range 2 {
				r.OK(r.judge(reviewer, claim, coordinator.RequestChanges, forge.LineComment{Path: "a.txt", Line: 1, Body: "Not this word."}))
			}
			r.Refused(r.judge(reviewer, claim, coordinator.Approve), api.LeaseLost)
			r.awaitCheck(first, forge.CheckFailed)
			if remark := r.awaitRemark(claim.PRNumber, "Not this word."); remark.Path != "a.txt" || remark.Line != 1 {
				t.Errorf("the comment is %+v, want it on its line", remark)
			}

			rework, err := r.ask(r.Worker, coordinator.KindWork, time.Minute)
			r.OK(err)
			want := []coordinator.Feedback{{Author: "reviewer", Body: "Not this word.", Path: "a.txt", Line: 1}, {Author: "reviewer", Body: "I find: request_changes"}}
			if rework.Rework.Reason != "changes_requested" || !slices.Equal(rework.Feedback, want) {
				t.Fatalf("it came back for %+v with %+v", rework.Rework, rework.Feedback)
			}
			holder, err = r.Publish.Hold(t.Context(), r.Worker, r.Project(), rework.LeaseID)
			r.OK(err)
			second := r.handIn(holder, "right\n")
			claim = r.review(reviewer)
			if earlier := claim.Review.Earlier; claim.Commit != second || len(earlier) != 1 || !earlier[0].Stale {
				t.Fatalf("the second round is of %s, after %+v", claim.Commit, earlier)
			}
			r.OK(r.judge(reviewer, claim, coordinator.Approve, forge.LineComment{Path: "absent.txt", Line: 7, Body: "Add this one later."}))
			r.awaitCheck(second, forge.CheckPassed)
			r.awaitRemark(claim.PRNumber, "Add this one later.")
			r.awaitStatus(holder.IssueNumber, "done")
		})
	}
}

func (r rig) awaitEntry(number int, state api.MergeState, words string) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		e, err := r.Queue.Find(r.Context(), r.Manager, "", number)
		if e == nil || e.State != state || !strings.Contains(e.Reason, words) {
			return errors.Join(err, fmt.Errorf("the entry is %+v, want %s with %q", e, state, words))
		}
		return nil
	})
}

func TestAPushVoidsApprovalsAndNoneStandsInForAnAdmin(t *testing.T) {
	r := newRig(t, config.GitHub, withQueue(config.TierConfirm), func(p *config.ProjectConfig) { p.Review.Approvals = 2 })
	ann, bob, holder := r.Caller("ann", coordinator.Worker), r.Caller("bob", coordinator.Worker), r.Claim()
	r.handIn(holder, "one\n")
	r.OK(r.judge(ann, r.review(ann), coordinator.Approve))
	r.awaitNoWork(ann, coordinator.KindReview, coordinator.ReasonEmpty, 1)
	stale := r.review(bob)
	r.awaitEntry(stale.PRNumber, api.MergeWaiting, "1 of the 2 approvals")

	pushed := r.Forge.Commit(t, holder.Branch, map[string]string{"a.txt": "two\n"})
	r.Refused(r.judge(bob, stale, coordinator.Approve), api.LeaseLost)
	for _, reviewer := range []coordinator.Caller{ann, bob} {
		claim := r.review(reviewer)
		if claim.Commit != pushed {
			t.Fatalf("%s reviews %s, want %s", reviewer.Name, claim.Commit, pushed)
		}
		r.OK(r.judge(reviewer, claim, coordinator.Approve))
	}
	r.awaitEntry(stale.PRNumber, api.MergeAwaitingApproval, "an admin's approval")
	r.awaitNoWork(r.Worker, coordinator.KindWork, coordinator.ReasonEmpty, 0)
}

func TestTheQueuesOwnUpdateKeepsApprovals(t *testing.T) {
	r := newRig(t, config.GitHub, withQueue(config.TierReport))
	r.Forge.Protect(t, forge.MergeRules{RequiredChecks: []string{"ci", "leasehub/review"}, UpToDate: true})
	reviewer, holder := r.Caller("reviewer", coordinator.Worker), r.Claim()
	r.handIn(holder, "one\n")
	claim := r.review(reviewer)
	other := r.Forge.Commit(t, "other", map[string]string{"b.txt": "b\n"})
	pull, err := r.Forge.Pulls.CreatePullRequest(t.Context(), forge.NewPullRequest{Title: "Other", Head: "other", Base: "main"})
	r.OK(err)
	r.Forge.SetCheck(t, other, "ci", forge.CheckPassed)
	r.Forge.SetCheck(t, other, "leasehub/review", forge.CheckPassed)
	r.OK(r.Forge.Pulls.MergePullRequest(t.Context(), pull.Number, other, forge.Merge))
	r.startCI()

	r.OK(r.judge(reviewer, claim, coordinator.Approve))
	r.awaitStatus(holder.IssueNumber, "done")
	landed, err := r.Forge.Pulls.GetPullRequest(t.Context(), claim.PRNumber)
	if r.OK(err); landed.HeadCommit == claim.Commit {
		t.Error("it landed without an update")
	}
}

func TestAPersonsPullRequestDoesNotHoldTheQueueUpForAReviewThatCannotCome(t *testing.T) {
	r := newRig(t, config.GitHub, withQueue(config.TierReport))
	r.Forge.Protect(t, forge.MergeRules{RequiredChecks: []string{"ci", "leasehub/review"}})
	r.startCI()
	r.Forge.Commit(t, "other", map[string]string{"b.txt": "b\n"})
	pull, err := r.Forge.Pulls.CreatePullRequest(t.Context(), forge.NewPullRequest{Title: "Other", Head: "other", Base: "main"})
	r.OK(err)
	testenv.Eventually(t, func() error {
		_, err := r.Queue.Add(t.Context(), r.Caller("ada", coordinator.Admin), "", pull.Number, "")
		return err
	})
	r.awaitEntry(pull.Number, api.MergeBlocked, "only an issue's work gets")
}

func TestAReviewWaitsForAnEligibleTokenAndThenForAPerson(t *testing.T) {
	r := newRig(t, config.Local)
	holder := r.Claim()
	r.awaitNoWork(r.Worker, coordinator.KindReview, coordinator.ReasonEmpty, 1)
	r.handIn(holder, "one\n")
	r.awaitNoWork(r.Worker, coordinator.KindReview, coordinator.ReasonEmpty, 0)
	report, err := r.Manage.Report(t.Context(), r.Manager, "", time.Time{}, 0, 10)
	if r.OK(err); len(report.NeedsYou.Items) != 1 || !strings.Contains(report.NeedsYou.Items[0].Reason, "no token is eligible") {
		t.Fatalf("Needs you has %+v", report.NeedsYou)
	}

	reviewer := r.Caller("reviewer", coordinator.Worker)
	r.awaitNoWork(r.Worker, coordinator.KindWork, coordinator.ReasonEmpty, 1)
	r.review(reviewer)
	if held := r.Issue(holder.IssueNumber).Claim; held == nil || !held.Reviewing {
		t.Errorf("the issue shows the claim %+v", held)
	}
	_, err = r.Coordinator.RevokeLease(t.Context(), r.Manager, r.Project().Name, holder.IssueNumber, "too slow")
	r.OK(err)
	_, err = r.Coordinator.ReleaseIssue(t.Context(), reviewer, r.review(reviewer).LeaseID, "I cannot tell", coordinator.Usage{})
	r.OK(err)
	if issue := r.Issue(holder.IssueNumber); issue.Status != "needs-human" || !strings.Contains(issue.WhyParked, "2 reviews") {
		t.Errorf("it is %s, because %q", issue.Status, issue.WhyParked)
	}
}

func TestAPostWhoseReplyIsLostIsMadeOnce(t *testing.T) {
	r := newRig(t, config.GitHub)
	reviewer := r.Caller("reviewer", coordinator.Worker)
	r.handIn(r.Claim(), "one\n")
	claim := r.review(reviewer)
	var dropped atomic.Bool
	r.Forge.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, forward http.Handler) {
		if req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/reviews") && !dropped.Swap(true) {
			forgetest.DropReply(w, req, forward)
			return
		}
		forward.ServeHTTP(w, req)
	})
	r.OK(r.judge(reviewer, claim, coordinator.Approve))
	_, err := r.Coordinator.AddComment(t.Context(), reviewer, r.Project().Name, claim.PRNumber, "One more thing.")
	r.OK(err)
	r.awaitRemark(claim.PRNumber, "One more thing.") // It goes after the verdict.
	r.awaitRemark(claim.PRNumber, "I find: approve")
}

func TestAReviewerFetchesAForksCommitAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	repo := s.AddProject(config.GitHub, "review: {approvals: 1}")
	issue := repo.Open(t, "status:queued")
	pull, head := repo.OpenForkPullRequest(t, map[string]string{"a.txt": "forked\n"})
	s.Start()
	author, reviewer, manager := s.As(coordinator.Worker), s.As(coordinator.Worker), s.As(coordinator.Manager)
	lease := author.Call("claim_issue", `{"number": %d}`, issue).Get("lease_id").String()
	author.Refused("invalid_argument", "complete_issue", `{"lease_id": %q, "verdict": "approve"}`, lease)
	author.Call("complete_issue", `{"lease_id": %q, "pr_number": %d}`, lease, pull)

	reviewer.Refused("invalid_argument", "request_work", `{"kind": "audit"}`)
	expired := reviewer.Call("request_work", `{"kind": "review"}`).Get("lease_id").String()
	s.RunOut(expired)
	reviewer.Refused("lease_lost", "complete_issue", `{"lease_id": %q, "verdict": "approve"}`, expired)
	claim := reviewer.Call("request_work", `{"kind": "review"}`).Want("kind", "review").Want("commit", head).Mentions("diff", "+forked")
	lease = claim.Get("lease_id").String()
	clone := reviewer.Clone(claim)
	if got := clone.Run("cat a.txt"); !strings.Contains(got, "forked") {
		t.Errorf("the clone has %q", got)
	}
	clone.Refused("is for a review", "git push origin HEAD:refs/heads/"+claim.Get("branch").String())
	reviewer.Refused("forbidden", "write_file", `{"lease_id": %q, "branch": %q, "path": "b", "content": "b"}`, lease, claim.Get("branch").String())
	for _, bad := range []string{``, `, "verdict": "maybe"`, `, "verdict": "request_changes"`, `, "verdict": "approve", "comments": [{"path": "", "body": "b"}]`} {
		reviewer.Refused("invalid_argument", "complete_issue", `{"lease_id": %q%s}`, lease, bad)
	}

	manager.Call("queue_issues", `{"numbers": [%d]}`, issue)
	reviewer.Refused("lease_lost", "complete_issue", `{"lease_id": %q, "verdict": "approve"}`, lease)
	author.Call("request_work", `{}`).Want("status", "claimed")
}

func TestAReviewIsHeldToPausesKeysQuestionsAndBudgets(t *testing.T) {
	r := newRig(t, config.Local, func(p *config.ProjectConfig) { p.Budget.PerIssue = 5 })
	reviewer, holder := r.Caller("reviewer", coordinator.Worker), r.Claim()
	r.OK(r.Coordinator.Pause(t.Context(), r.Admin, "", "lunch"))
	r.handIn(holder, "one\n")
	r.awaitNoWork(reviewer, coordinator.KindReview, coordinator.ReasonPaused, 1)
	r.OK(r.Coordinator.Resume(t.Context(), r.Admin, ""))

	var leases []string
	for range 2 {
		opts := coordinator.WorkRequestOptions{Kind: coordinator.KindReview, Wait: time.Minute, ClaimOptions: coordinator.ClaimOptions{IdempotencyKey: "once"}}
		claim, err := r.Coordinator.RequestWork(t.Context(), reviewer, opts)
		if r.OK(err); claim.Review == nil {
			t.Fatalf("%+v is no review", claim)
		}
		leases = append(leases, claim.LeaseID)
	}
	if leases[0] != leases[1] {
		t.Errorf("one key gave the leases %q", leases)
	}
	_, err := r.Coordinator.ReleaseWith(t.Context(), reviewer, leases[0], coordinator.Release{Reason: "unsure", Question: "Is one right?"})
	r.OK(err)
	r.OK(r.Coordinator.AnswerQuestion(t.Context(), r.Manager, r.Project().Name, holder.IssueNumber, "It is."))

	_, err = r.Coordinator.HeartbeatWithUsage(t.Context(), reviewer, r.review(reviewer).LeaseID, "", coordinator.Usage{CostUSD: 6})
	r.Refused(err, api.LeaseLost)
	if issue := r.Issue(holder.IssueNumber); !strings.Contains(issue.WhyParked, "budget is spent") {
		t.Errorf("it is %s, because %q", issue.Status, issue.WhyParked)
	}
}

func TestATokenAndItsGrantsHaveOneVoice(t *testing.T) {
	r := newRig(t, config.GitHub, func(p *config.ProjectConfig) { p.Review.Approvals = 2 })
	grantOf := func(person coordinator.Caller) coordinator.Caller {
		person.ID = identity.GrantID(person.ID, "99")
		return person
	}
	r.handIn(r.Claim(), "work\n")
	reviewer := r.Caller("reviewer", coordinator.Worker)
	r.OK(r.judge(grantOf(reviewer), r.review(grantOf(reviewer)), coordinator.Approve))
	for _, caller := range []coordinator.Caller{grantOf(r.Worker), reviewer} {
		if claim, _ := r.ask(caller, coordinator.KindReview, 0); claim != nil {
			t.Fatalf("%s was handed the review", caller.ID)
		}
	}
	r.review(r.Caller("second", coordinator.Worker))
}
