package coordinator

import (
	"fmt"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// lease is a row of the leases table, live or ended.
type lease struct {
	id         string
	project    projects.Key
	number     int
	callerID   string
	callerName string
	worker     string
	attempt    int
	isReview   bool // of its commit and prNumber: see review.go
	wasQueued  bool // else the issue had no status, and goes back to that
	claimedAt  time.Time
	renewedAt  time.Time
	expiresAt  time.Time
	graced     bool   // extended after an outage, and not renewed since
	note       string // from the last heartbeat that had one
	unsaved    bool   // see handover.go
	failure    string // from its handover
	notSaved   string // likewise
	pushed     bool   // its issue's branch has commits; only lockLease reads that
	endedAt    time.Time
	ending
}

// ending is how a lease ended. While the lease lives it has only the usage so far.
type ending struct {
	outcome  events.Kind // Completed, Released, Expired, Revoked or Overruled
	message  string      // the summary or the reason
	prNumber int
	commit   string // that it delivered or left
	verified bool
	usage    Usage
	// These are as in a [Release], and are not stored.
	providerFailed, escalate bool
	question                 string
	split                    bool // the issue now waits for its parts
}

// excuse says why an ending costs the issue no attempt, and is empty if it does.
func (e ending) excuse() string {
	switch {
	case e.providerFailed:
		return "its provider failed"
	case e.question != "":
		return "it has a question for a person"
	case e.split:
		return "it has split the issue"
	case e.escalate:
		return "the issue is too hard for it"
	}
	return ""
}

const leaseColumns = `
	l.id, l.project, l.number, l.caller_id, l.caller_name, l.worker, l.attempt, l.was_queued, l.claimed_at, l.renewed_at, l.expires_at,
	l.graced, l.note, l.ended_at, l.outcome, l.message, l.pr_number, l.model, l.input_tokens, l.output_tokens, l.cost_usd,
	l.unsaved, l.last_commit, l.verified, l.failure, l.not_saved, l.is_review `

const selectLeases = `SELECT` + leaseColumns + `FROM leases l `

// columns returns where leaseColumns are scanned to.
func (l *lease) columns() store.Args {
	return store.Args{
		&l.id, &l.project, &l.number, &l.callerID, &l.callerName, &l.worker, &l.attempt, &l.wasQueued, &l.claimedAt, &l.renewedAt, &l.expiresAt,
		&l.graced, &l.note, &l.endedAt, &l.outcome, &l.message, &l.prNumber, &l.usage.Model, &l.usage.InputTokens, &l.usage.OutputTokens, &l.usage.CostUSD,
		&l.unsaved, &l.commit, &l.verified, &l.failure, &l.notSaved, &l.isReview,
	}
}

func scanLease(row store.Row) (*lease, error) {
	var l lease
	return &l, row.Scan(l.columns()...)
}

// liveLease returns the lease of an issue that is leased, for work or for a review.
func liveLease(tx *store.Tx, is *issue) (*lease, error) {
	return scanLease(tx.QueryRow(selectLeases+`WHERE project = $1 AND number = $2 AND ended_at = 0`, is.project.Key, is.Number))
}

func (l *lease) live() bool { return l.endedAt.IsZero() }

// deadline is when a lease claimed at claimedAt expires if it is renewed now.
func (c *ForgeWorkCoordinator) deadline(now, claimedAt time.Time) time.Time {
	return now.Add(min(c.cfg.Lease.TTL, claimedAt.Add(c.cfg.Lease.MaxLife).Sub(now)))
}

// renew extends a live lease whose issue is locked. It never shortens one, as it
// otherwise could if its transaction began before another that had the lock first.
func (c *ForgeWorkCoordinator) renew(tx *store.Tx, l *lease) error {
	l.renewedAt, l.graced = tx.Now(), false
	if deadline := c.deadline(tx.Now(), l.claimedAt); deadline.After(l.expiresAt) {
		l.expiresAt = deadline
	}
	return tx.Exec(`UPDATE leases SET renewed_at = $2, expires_at = $3, graced = FALSE, note = $4, unsaved = $5 WHERE id = $1`,
		l.id, l.renewedAt, l.expiresAt, l.note, l.unsaved)
}

// end closes a live lease that was read under its issue's lock, and decides the issue's
// next status, unless a person already has. The caller saves the issue.
func (c *ForgeWorkCoordinator) end(tx *store.Tx, is *issue, l *lease, actor string, how ending) error {
	is.charge(l, how.usage)
	how.usage = l.usage
	told := how.outcome
	if l.isReview {
		if how.prNumber, how.commit = l.prNumber, l.commit; told == events.Completed {
			told = events.Reviewed
		}
	}
	l.endedAt, l.ending, l.unsaved = tx.Now(), how, l.unsaved && how.outcome != events.Completed
	err := tx.Exec(`
		UPDATE leases SET ended_at = $2, outcome = $3, message = $4, pr_number = $5,
			model = $6, input_tokens = $7, output_tokens = $8, cost_usd = $9, unsaved = $10, last_commit = $11, verified = $12
		WHERE id = $1`,
		l.id, l.endedAt, l.outcome, l.message, l.prNumber, l.usage.Model, l.usage.InputTokens, l.usage.OutputTokens, l.usage.CostUSD,
		l.unsaved, l.commit, l.verified)
	if err != nil {
		return err
	}
	if err := is.record(tx, events.Event{Kind: told, Actor: actor, Worker: l.worker, Detail: l.message}); err != nil {
		return err
	}
	c.reportLease(tx, is, l.outcome)
	if l.isReview {
		return c.moveOnFromReview(tx, is, l)
	}

	c.throttle.countLease()
	if is.leased, is.saving = false, l.unsaved; is.saving {
		if err := tx.Notify(TopicUnsaved); err != nil {
			return err
		}
	}
	err = c.moveOn(tx, is, l)
	is.note.set(c.describeEnd(is, l))
	if status := statusName(is.status); l.outcome != events.Completed {
		tx.AfterCommit(func() {
			c.log.Info("a lease ended unfinished", "project", is.project.Name, "issue", l.number, "worker", l.worker,
				"outcome", l.outcome, "reason", text.Shorten(l.message, 200), "status", status)
		})
	}
	return err
}

// moveOn gives an issue the status that follows from how its lease has just ended.
func (c *ForgeWorkCoordinator) moveOn(tx *store.Tx, is *issue, l *lease) (err error) {
	var blamed bool
	excused := l.excuse() != ""
	if excused {
		is.attempts = max(is.attempts-1, 0)
	}
	tooHard := l.escalate && !is.escalate()
	if l.providerFailed {
		is.tally.providerFailures++
		if blamed, err = blamesIssue(tx, is, l); err != nil {
			return err
		}
	}
	switch {
	case l.outcome == events.Overruled:
	case is.closesAsChecked(l):
		is.closeAsChecked(tx)
	case l.outcome == events.Completed:
		is.rework.Open, is.rework.Split, is.tally.providerFailures = false, false, 0
		is.setStatus(tx, statusNeedsQC)
	case l.split:
		is.setStatus(tx, statusQueued)
	case l.question != "":
		err = c.ask(tx, is, l)
	case tooHard:
		err = c.park(tx, is, parkedAsTooHard)
	case c.outOfRounds(is):
		is.setStatus(tx, statusNeedsHuman)
		err = is.record(tx, events.Event{Kind: events.Parked, Actor: events.Hub, Detail: c.describeOutOfRounds(is)})
	case c.overBudget(is):
		err = c.park(tx, is, parkedForBudget)
	case !l.wasQueued:
		is.setStatus(tx, statusNone)
	case blamed:
		err = c.park(tx, is, parkedForProvider)
	case excused, is.attempts < c.cfg.Lease.MaxAttempts:
		is.setStatus(tx, statusQueued)
	default:
		is.setStatus(tx, statusNeedsHuman)
		err = is.record(tx, events.Event{Kind: events.Parked, Actor: events.Hub, Detail: fmt.Sprintf("%d attempts ended unfinished", is.attempts)})
	}
	return err
}

// lost tells the holder of an ended lease why.
func (l *lease) lost(is *issue) error {
	why := fmt.Sprintf("was %s at %s", l.outcome, l.endedAt.Format(time.RFC3339))
	switch l.outcome {
	case events.Expired, events.Overruled:
		why = fmt.Sprintf("ended at %s: %s", l.endedAt.Format(time.RFC3339), l.message)
	case events.Revoked:
		why += ": " + l.message
	}
	return newError(LeaseLost, fmt.Sprintf("the lease on %s#%d %s", is.project.Name, l.number, why), "Stop work on it, then call request_work, or claim_issue to try for it again")
}
