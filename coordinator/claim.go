package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// ClaimOptions describes who claims.
type ClaimOptions struct {
	// WorkerID is a display name and grants nothing. The default is the caller's name.
	WorkerID string
	// IdempotencyKey makes a repeat of the call, by the same caller, return the same lease.
	IdempotencyKey string
}

// ClaimResult is a granted lease.
type ClaimResult struct {
	// LeaseID is a secret between the hub and the holder.
	LeaseID   string
	Project   string
	Owner     string
	Repo      string
	WorkerID  string
	ClaimedAt time.Time
	ExpiresAt time.Time
	Phase     config.Phase
	Attempt   int
	Branch    string
	// BaseBranch is the default branch, on which the work will land. It is empty until the
	// hub has read the repository. Verify is the project's verify command, if it has one.
	BaseBranch string
	Verify     string
	Issue      Issue
	// Earlier holds the issue's last few leases, oldest first.
	Earlier []Attempt
	// Commit is the last that the hub accepted for Branch, if any, and Undelivered why it is not on the forge.
	Commit      string
	Undelivered string
	// PRNumber is the pull request to continue, and Feedback what its reviewers have
	// said since the last completion.
	PRNumber int
	Feedback []Feedback
	// Rework is nil unless the work has come back.
	Rework *Rework
	Family
	// Review is nil unless the lease is for a review. Commit is then the one to judge.
	Review *ReviewTask
	// BudgetLeftUSD is what the lease may cost before the issue's budget is spent, or 0 if it has none.
	BudgetLeftUSD float64
	// Comments are the latest that an agent may read, oldest first. EarlierComments counts those
	// before them, and CommentsLeftOut those of people whom the repository does not trust.
	Comments                         []Comment
	EarlierComments, CommentsLeftOut int

	thread issueKey // set until withThread has added those
}

const (
	maxNameLength = 100
	maxKeyLength  = 255
)

// errKeyTaken means that a concurrent call with the same idempotency key won.
var errKeyTaken = errors.New("idempotency key taken")

// claim grants a lease on the issue that choose locks, in one transaction. It
// returns nil when choose does.
func (c *ForgeWorkCoordinator) claim(ctx context.Context, caller Caller, opts ClaimOptions, choose func(*store.Tx) (*issue, error)) (*ClaimResult, error) {
	if err := cmp.Or(within("worker_id", opts.WorkerID, maxNameLength), within("the Idempotency-Key", opts.IdempotencyKey, maxKeyLength)); err != nil {
		return nil, err
	}
	var earlier *lease
	claim, err := store.Update(ctx, c.db, func(tx *store.Tx) (_ *ClaimResult, err error) {
		if earlier, err = leaseByKey(tx, caller, opts.IdempotencyKey); earlier != nil || err != nil {
			return nil, err
		}
		is, refusal := choose(tx)
		if is == nil || refusal != nil {
			// On PostgreSQL the first call may have committed while choose waited for its lock.
			if earlier, err = leaseByKey(tx, caller, opts.IdempotencyKey); earlier != nil {
				return nil, nil
			}
			return nil, cmp.Or(refusal, err)
		}
		return c.grant(tx, caller, is, opts)
	})
	switch {
	case errors.Is(err, errKeyTaken), errors.Is(err, errLockTaken):
		return c.claim(ctx, caller, opts, choose)
	case err != nil || earlier == nil:
		return claim, err
	}
	err = c.underLease(ctx, caller, earlier.id, func(tx *store.Tx, is *issue, l *lease) (err error) {
		if !l.live() {
			return newError(LeaseLost, fmt.Sprintf("this Idempotency-Key gave the lease on %s#%d, which was %s", is.project.Name, l.number, l.outcome), "Call again with a new key")
		}
		if err := c.renew(tx, l); err != nil {
			return err
		}
		claim, err = c.claimResult(tx, is, l, false)
		return err
	})
	return claim, err
}

func leaseByKey(tx *store.Tx, caller Caller, key string) (*lease, error) {
	if key == "" {
		return nil, nil
	}
	return orNil(scanLease(tx.QueryRow(selectLeases+`WHERE caller_id = $1 AND idempotency_key = $2 AND idempotency_key <> ''`, caller.ID, key)))
}

func (c *ForgeWorkCoordinator) grant(tx *store.Tx, caller Caller, is *issue, opts ClaimOptions) (*ClaimResult, error) {
	if err := requireLocks(tx, is); err != nil {
		return nil, err
	}
	if err := c.allowLease(tx, caller); err != nil {
		return nil, err
	}
	l := &lease{
		id:         "lease_" + strings.ToLower(rand.Text()),
		project:    is.project.Key,
		number:     is.Number,
		callerID:   caller.ID,
		callerName: caller.Name,
		worker:     opts.worker(caller),
		attempt:    is.attempts + 1,
		wasQueued:  is.status == statusQueued,
		claimedAt:  tx.Now(),
		expiresAt:  c.deadline(tx.Now(), tx.Now()),
	}
	if is.status == statusNeedsQC {
		return c.grantReview(tx, is, l, opts.IdempotencyKey)
	}
	if err := l.insert(tx, opts.IdempotencyKey); err != nil {
		return nil, err
	}
	first := !is.everLeased()
	if !first {
		if err := pulls.Cancel(tx, is.project.Key, is.Number); err != nil {
			return nil, err
		}
	}
	c.throttle.countLease()
	is.leased, is.attempts = true, l.attempt
	is.setStatus(tx, statusClaimed)
	is.note.set(describeClaim(is, l))
	if err := c.save(tx, is); err != nil {
		return nil, err
	}
	err := is.record(tx, events.Event{Kind: events.Claimed, Actor: caller.Name, Worker: l.worker, Detail: fmt.Sprintf("attempt %d", l.attempt)})
	if err != nil {
		return nil, err
	}
	c.reportLease(tx, is, events.Claimed)
	return c.claimResult(tx, is, l, first)
}

// insert stores a new lease. Only one with a key waits for the database's answer.
func (l *lease) insert(tx *store.Tx, key string) error {
	const insert = `
		INSERT INTO leases (id, project, number, caller_id, caller_name, worker, idempotency_key, attempt, was_queued, claimed_at, renewed_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10, $11)`
	const unlessKeyTaken = ` ON CONFLICT (caller_id, idempotency_key) WHERE idempotency_key <> '' DO NOTHING`
	args := store.Args{l.id, l.project, l.number, l.callerID, l.callerName, l.worker, key, l.attempt, l.wasQueued, l.claimedAt, l.expiresAt}
	if key == "" {
		return tx.Exec(insert, args...)
	}
	if inserted, err := tx.Changed(insert+unlessKeyTaken, args...); !inserted {
		return cmp.Or(err, errKeyTaken)
	}
	return nil
}

// claimResult looks for nothing to inherit if the lease is known to be the issue's first.
func (c *ForgeWorkCoordinator) claimResult(tx *store.Tx, is *issue, l *lease, first bool) (*ClaimResult, error) {
	phase, err := is.phaseIn(tx)
	if err != nil {
		return nil, err
	}
	claim := &ClaimResult{
		LeaseID:    l.id,
		Project:    is.project.Name,
		Owner:      is.project.Owner,
		Repo:       is.project.Repo,
		WorkerID:   l.worker,
		ClaimedAt:  l.claimedAt,
		ExpiresAt:  l.expiresAt,
		Phase:      phase,
		Attempt:    l.attempt,
		Branch:     branches.Name(is.Number),
		BaseBranch: is.standing.baseBranch,
		Verify:     is.project.Verify,
		Issue:      c.view(is),
		Rework:     is.openRework(),
		thread:     is.threadKey(),
	}
	if budget := c.issueBudget(is.project); budget > 0 {
		claim.BudgetLeftUSD = budget - is.spentUSD() + l.usage.CostUSD
	}
	if claim.Family, err = familyOf(tx, is); err != nil {
		return nil, err
	}
	switch {
	case first:
		return claim, nil
	case l.isReview:
		return claim, claim.addReview(tx, is, l)
	}
	return claim, claim.inherit(tx, is)
}
