package coordinator

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// EndResult is a lease that has been ended.
type EndResult struct {
	Outcome     string // completed, released or revoked
	Project     string
	IssueNumber int
	WorkerID    string
	Duration    time.Duration
	// IssueStatus is the status that the issue has now.
	IssueStatus string
	// PRNumber, Commit and Verified are as a completion gave them.
	PRNumber int
	Commit   string
	Verified bool
}

// maxMessageLength limits a note, a summary or a reason.
const maxMessageLength = 4000

// finish ends a lease at its holder's request, unless check, which may be nil, fails.
func (c *ForgeWorkCoordinator) finish(ctx context.Context, caller Caller, leaseID string, how ending, check func(*store.Tx, *issue, *lease) error) (*EndResult, error) {
	how.message = strings.TrimSpace(text.Clean(how.message))
	var result *EndResult
	var saving *issueKey
	err := c.underLease(ctx, caller, leaseID, func(tx *store.Tx, is *issue, l *lease) (err error) {
		if check != nil {
			if err := check(tx, is, l); err != nil {
				return err
			}
		}
		switch {
		case l.live():
			err = c.endAndSave(tx, is, l, caller.Name, how)
		case l.outcome != how.outcome:
			return l.lost(is)
		}
		if result = endResult(is, l); is.saving {
			saving = &issueKey{l.project, l.number}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if saving != nil {
		c.awaitHandover(ctx, saving.project, saving.number)
	}
	return result, nil
}

func (c *ForgeWorkCoordinator) endAndSave(tx *store.Tx, is *issue, l *lease, actor string, how ending) error {
	if err := c.end(tx, is, l, actor, how); err != nil {
		return err
	}
	return c.save(tx, is)
}

func endResult(is *issue, l *lease) *EndResult {
	return &EndResult{
		Outcome:     string(l.outcome),
		Project:     is.project.Name,
		IssueNumber: l.number,
		WorkerID:    l.worker,
		Duration:    l.endedAt.Sub(l.claimedAt),
		IssueStatus: statusName(is.status),
		PRNumber:    l.prNumber,
		Commit:      l.commit,
		Verified:    l.verified,
	}
}

// errNoSuchLease answers for another caller's lease as for one that does not exist.
var errNoSuchLease = newError(NotFound, "this token holds no such lease", "Pass the lease_id that request_work or claim_issue returned, with the same token")

// lockLease returns one of the caller's leases with its issue, both locked.
func (c *ForgeWorkCoordinator) lockLease(tx *store.Tx, caller Caller, leaseID string) (*issue, *lease, error) {
	const from = ` FROM issues i JOIN leases l ON l.project = i.project AND l.number = i.number WHERE l.id = $1 AND l.caller_id = $2`
	var l lease
	leaseID = strings.TrimSpace(leaseID)
	if err := tx.LockRows("i, l", from, leaseID, caller.ID); err != nil {
		return nil, &l, err
	}
	is, err := c.scanIssueAfter(append(l.columns(), &l.pushed), tx.QueryRow(`SELECT`+leaseColumns+`,`+branches.HasCommitsSQL+`,`+issueColumns+from, leaseID, caller.ID))
	switch {
	case errors.Is(err, sql.ErrNoRows), l.id != "" && !caller.Reaches(c.registry.NameOf(l.project)):
		err = errNoSuchLease
	case errors.Is(err, projects.ErrNotFound):
		err = ForgeRefusal(c.registry.WhyUnlisted(l.project))
	}
	return is, &l, err
}

// underLease runs fn on one of the caller's leases, live or ended, with its issue
// locked. A lease whose time has run out is ended first, and that ending is
// committed although fn then refuses the call.
func (c *ForgeWorkCoordinator) underLease(ctx context.Context, caller Caller, leaseID string, fn func(*store.Tx, *issue, *lease) error) error {
	if err := caller.Require(Worker); err != nil {
		return err
	}
	var refusal error
	err := c.db.Write(ctx, func(tx *store.Tx) error {
		is, l, err := c.lockLease(tx, caller, leaseID)
		if errors.Is(err, LeaseLost) {
			refusal = err // So that it does not revive if its project is listed again.
			return runOut(tx, `id`, l.id)
		}
		if err != nil {
			return err
		}
		if err := c.expireIfDue(tx, is, l); err != nil {
			return err
		}
		if refusal = fn(tx, is, l); errors.Is(refusal, LeaseLost) {
			return nil
		}
		return refusal
	})
	return cmp.Or(err, refusal)
}
