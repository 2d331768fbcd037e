package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/store"
)

// errNeedsRefresh stops a claim that would rest on a copy that may be out of date.
var errNeedsRefresh = errors.New("the issue must be read first")

// ClaimIssue implements [WorkCoordinator]. Unless the issue is ready or leased, it
// asks the forge once before it decides; if that fails, the mirror decides.
func (c *ForgeWorkCoordinator) ClaimIssue(ctx context.Context, caller Caller, project string, number int, opts ClaimOptions) (*ClaimResult, error) {
	p, err := c.ProjectToWrite(caller, Worker, project)
	if err != nil {
		return nil, err
	}
	var looked bool
	var unread error
	choose := func(tx *store.Tx) (*issue, error) {
		is, err := c.lockIssue(tx, p.Key, number)
		switch {
		case err != nil:
			return nil, err
		case !looked && (is == nil || !is.leased && is.readiness != ready):
			return nil, errNeedsRefresh
		case is == nil || is.gone:
			return nil, cmp.Or(ForgeRefusal(unread), noSuchIssue(p.Name, number))
		}
		return is, c.claimable(tx, caller, is)
	}
	claim, refusal := c.claim(ctx, caller, opts, choose)
	if errors.Is(refusal, errNeedsRefresh) {
		looked, unread = true, c.syncIssue(ctx, p, number)
		c.awaitHandover(ctx, p.Key, number)
		claim, refusal = c.claim(ctx, caller, opts, choose)
	}
	if refusal == nil && (claim.Project != p.Name || claim.Issue.Number != number) {
		return nil, Invalid("this Idempotency-Key was already used for %s#%d", claim.Project, claim.Issue.Number)
	}
	return c.withThread(ctx, claim, refusal)
}

// claimable says why an issue may not be claimed by number, or returns nil.
func (c *ForgeWorkCoordinator) claimable(tx *store.Tx, caller Caller, is *issue) error {
	r := c.reachOf(caller)
	refuse := func(code Code, why string) error {
		return newError(code, fmt.Sprintf("%s#%d %s", is.project.Name, is.Number, why), "Call request_work for another issue")
	}
	switch unusable := c.unusableNow()[is.project.Key]; {
	case unusable != "":
		return refuse(NotReady, "is not handed out, because "+unusable)
	case !is.Open:
		return refuse(NotReady, "is closed")
	case is.leased:
		l, err := liveLease(tx, is)
		if err != nil {
			return err
		}
		return refuse(AlreadyClaimed, fmt.Sprintf("is held by %q until %s", l.worker, l.expiresAt.Format(time.RFC3339)))
	case is.status == statusClaimed:
		return refuse(AlreadyClaimed, "was labelled as claimed by someone outside this hub")
	case is.tally.parkedFor == parkedForBudget:
		return refuse(NotReady, "waits for a person, because "+c.describeOverBudget(is))
	case is.status != statusQueued && is.status != statusNone:
		return refuse(NotReady, fmt.Sprintf("has the status %s until a person adds the label %s", statusName(is.status), c.cfg.Labels.Queued))
	case is.saving:
		return newError(NotReady, fmt.Sprintf("the work of the last lease on %s#%d is still being saved", is.project.Name, is.Number), "Call claim_issue again shortly")
	case is.blocked, is.waitsFor != 0, c.hidesDependency(r, is):
		blockers, err := blockedBy(tx, r, is)
		return cmp.Or(err, refuse(NotReady, "is blocked by "+strings.Join(blockers, "; ")))
	}
	if holders, err := lockHolders(tx, is); len(holders) > 0 || err != nil {
		return cmp.Or(err, refuse(NotReady, "is locked by "+strings.Join(holders, "; ")))
	}
	if slices.Contains(caller.MaxComplexity.above(), is.complexity()) {
		return refuse(Forbidden, fmt.Sprintf("has the complexity %s, and this token's limit is %s", is.complexity(), caller.MaxComplexity))
	}
	if c.overBudget(is) {
		return refuse(NotReady, "is not handed out, because "+c.describeOverBudget(is))
	}
	if brake, err := c.brakeOnIssue(tx, is); err != nil || brake.Reason != "" {
		return cmp.Or[error](err, newError(NotReady, fmt.Sprintf("%s#%d is not handed out, because %s", is.project.Name, is.Number, brake), "Call again after that"))
	}
	phase, err := is.phaseIn(tx)
	if err == nil && !c.cfg.Phases.Admits(phase, is.agentTypes()) {
		err = refuse(NotReady, whyNotAdmitted(phase, is))
	}
	return err
}

func whyNotAdmitted(phase config.Phase, is *issue) string {
	switch types := is.agentTypes(); {
	case phase == config.Inactive:
		return "is in a project that is inactive"
	case slices.Contains(types, "human"):
		return "is labelled agent:human, so it is left for a person"
	default:
		return fmt.Sprintf("is labelled agent:%s, which the %s phase does not admit", strings.Join(types, " and agent:"), phase)
	}
}
