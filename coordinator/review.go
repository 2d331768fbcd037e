package coordinator

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A review is a lease on an issue that is in review, pinned to one commit. The issue keeps its
// status and is not marked as leased, so the lease shows in no label and holds up no poll. It
// is the issue's one live lease all the same, so reviewers take their turns. Whatever moves
// the head, or takes the issue out of review, ends that lease in the same transaction.

// ofWork is the condition that a row of the leases table is no review.
const ofWork = `NOT is_review`

func (is *issue) inReview() bool { return is.Open && is.status == statusNeedsQC }

// OfferReview is for the merge queue, which has seen the head of the work that was completed
// at a time. Any verdicts on another head are void from now on.
func (c *ForgeWorkCoordinator) OfferReview(tx *store.Tx, r reviews.Request, diff reviews.Diff, completed time.Time) error {
	is, err := c.lockIssue(tx, r.Project, r.Issue)
	if is == nil || !is.inReview() {
		return err
	}
	last, err := store.Column[time.Time](tx.QueryRow(`SELECT `+completedAt+` FROM issues i WHERE project = $1 AND number = $2`, r.Project, r.Issue))
	if err != nil || !last.Equal(completed) {
		return err
	}
	was, err := reviews.Load(tx, r.Project, r.Issue)
	if err != nil {
		return err
	}
	switch r.OfferedAt = tx.Now(); {
	case was.Head != r.Head || was.BaseBranch != r.BaseBranch:
		err = cmp.Or(c.overruleReview(tx, is, describeMoved(r.Head)), reviews.Void(tx, r.Project, r.Issue))
	case was.State == reviews.Refused:
		r.State = was.State
	default:
		if r.Approvals, r.Failures, r.OfferedAt = was.Approvals, was.Failures, was.OfferedAt; r.State == reviews.Open && r.Approvals >= r.Needed {
			r.State = reviews.Approved
		}
	}
	if err == nil && r.State != reviews.Open {
		err = c.overruleReview(tx, is, "the pull request needs no review now")
	}
	if err != nil {
		return err
	}
	return cmp.Or(saveRequest(tx, r), r.SaveDiff(tx, diff))
}

func describeMoved(head string) string {
	return fmt.Sprintf("the commit under review is stale: the pull request has changed, and is at %.10s", head)
}

// CarryReview is for the merge queue, which has itself moved a head from one commit to
// another. The verdicts stand.
func (c *ForgeWorkCoordinator) CarryReview(tx *store.Tx, project projects.Key, issue int, from, to string) error {
	if is, err := c.lockIssue(tx, project, issue); is == nil {
		return err
	}
	r, err := reviews.Load(tx, project, issue)
	if err != nil || r.Head != from || r.State != reviews.Approved {
		return err
	}
	r.Head = to
	return saveRequest(tx, r)
}

// saveRequest stores a request, has its commit status set, and wakes those who wait for it.
func saveRequest(tx *store.Tx, r reviews.Request) error {
	status := forge.Status{Name: reviews.Check, State: forge.CheckPending, Description: fmt.Sprintf("%d of %d approvals", r.Approvals, r.Needed)}
	err := r.Save(tx)
	switch r.State {
	case reviews.Open:
		err = cmp.Or(err, tx.Notify(topicReady))
	case reviews.Approved:
		status.State = forge.CheckPassed
	case reviews.Refused:
		status.State, status.Description = forge.CheckFailed, "Changes were requested"
	}
	if err == nil && r.PRNumber != 0 {
		_, err = pulls.Post{NewReview: forge.NewReview{Commit: r.Head}, Status: status}.Enqueue(tx, r.Project, r.Issue, r.PRNumber)
	}
	return err
}

// leaveReview withdraws the review of a locked issue that is about to be saved as no longer in review.
func (c *ForgeWorkCoordinator) leaveReview(tx *store.Tx, is *issue) error {
	if is.stored.status != statusNeedsQC || is.inReview() {
		return nil
	}
	why := "the issue has left review, and has the status " + statusName(is.status)
	if !is.Open {
		why = "the issue was closed"
	}
	return cmp.Or(reviews.Withdraw(tx, is.project.Key, is.Number), c.overruleReview(tx, is, why))
}

// liveReview returns nil unless a locked issue's review is leased.
func liveReview(tx *store.Tx, is *issue) (*lease, error) {
	if l, err := orNil(liveLease(tx, is)); l == nil || l.isReview {
		return l, err
	}
	return nil, nil
}

// overruleReview ends the lease on a locked issue's review, if there is one, at no cost to the issue.
func (c *ForgeWorkCoordinator) overruleReview(tx *store.Tx, is *issue, why string) error {
	l, err := liveReview(tx, is)
	if l == nil {
		return err
	}
	return c.end(tx, is, l, events.Forge, ending{outcome: events.Overruled, message: why})
}

// moveOnFromReview is moveOn for a review. One that ended unfinished is offered again, within the bounds of any work.
func (c *ForgeWorkCoordinator) moveOnFromReview(tx *store.Tx, is *issue, l *lease) error {
	if l.outcome == events.Overruled || l.outcome == events.Completed {
		return nil
	}
	r, err := reviews.Load(tx, l.project, l.number)
	if err != nil || r.State != reviews.Open {
		return err
	}
	var blamed bool
	if l.providerFailed {
		is.tally.providerFailures++
		if blamed, err = blamesIssue(tx, is, l); err != nil {
			return err
		}
	}
	if l.excuse() == "" {
		r.Failures++
	}
	switch {
	case l.question != "":
		return c.ask(tx, is, l)
	case l.escalate && !is.escalate():
		return c.park(tx, is, parkedAsTooHard)
	case c.overBudget(is):
		return c.park(tx, is, parkedForBudget)
	case blamed:
		return c.park(tx, is, parkedForProvider)
	case r.Failures < c.cfg.Lease.MaxAttempts:
		return errors.Join(r.Save(tx), tx.Notify(topicReady))
	}
	why := fmt.Sprintf("%d reviews of %s ended without a verdict", r.Failures, describeChange(r))
	is.setStatus(tx, statusNeedsHuman)
	is.note.set(fmt.Sprintf("**Needs a person**: %s. Review it yourself, or add %s to have it offered again.", why, text.Code(c.cfg.Labels.NeedsQC)))
	return is.record(tx, events.Event{Kind: events.Parked, Actor: events.Hub, Detail: why})
}

// statusToResume returns the status to which a parked issue goes back: review if that is
// where its last lease was, and otherwise the queue.
func statusToResume(tx *store.Tx, is *issue) (string, error) {
	last, err := lastLease(tx, is)
	if is.resumesInReview(last) {
		return statusNeedsQC, nil
	}
	return statusQueued, err
}

func (is *issue) resumesInReview(last *lease) bool {
	return last != nil && (last.isReview || last.outcome == events.Completed && is.project.Review.Approvals > 0) && !is.rework.Open && !is.rework.Split
}

// whyReviewParked is empty unless the issue's last lease was a review that ended unfinished.
func (c *ForgeWorkCoordinator) whyReviewParked(tx *store.Tx, is *issue) (string, error) {
	last, err := lastLease(tx, is)
	if last == nil || !last.isReview || last.outcome == events.Completed || last.outcome == events.Overruled {
		return "", err
	}
	why := cmp.Or(c.describeParked(is), fmt.Sprintf("%d reviews ended without a verdict", last.attempt))
	return text.Shorten(text.Line(why+": "+last.message), 300), nil
}

// lastLease returns nil for an issue that has had none of either kind.
func lastLease(tx *store.Tx, is *issue) (*lease, error) {
	return orNil(scanLease(tx.QueryRow(selectLeases+`WHERE project = $1 AND number = $2 ORDER BY claimed_at DESC LIMIT 1`, is.project.Key, is.Number)))
}

func describeChange(r reviews.Request) string {
	if r.PRNumber == 0 {
		return fmt.Sprintf("%.10s", r.Head)
	}
	return fmt.Sprintf("pull request #%d", r.PRNumber)
}
