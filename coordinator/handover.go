package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A lease can have work that the coordinator cannot see, in the worktrees of its runs.
// When such a lease ends unfinished its issue is held back until that work has been
// handed over, so that the next holder starts from it.

const (
	// TopicUnsaved is notified when such a lease ends.
	TopicUnsaved = "unsaved"
	topicSaved   = "saved"

	// handoverTimeout is how long an issue is held back, since the hub that has the
	// worktree may be down.
	handoverTimeout = 2 * time.Minute
)

// ErrReviewing is the refusal of all that would change or publish work under the lease of a review.
var ErrReviewing error = newError(Forbidden, "this lease is for a review, which can fetch but not push, write files or start runs", "Say what should change in complete_issue, with the verdict request_changes")

// UnderLease renews one of the caller's leases on work and runs fn in the same transaction,
// so that what fn stores is stored only while the lease lives. If worktree is set,
// the lease will need [ForgeWorkCoordinator.HandOver] should it end unfinished.
func (c *ForgeWorkCoordinator) UnderLease(ctx context.Context, caller Caller, leaseID string, worktree bool, fn func(*store.Tx, LeaseInfo) error) error {
	return c.underLease(ctx, caller, leaseID, func(tx *store.Tx, is *issue, l *lease) error {
		if !l.live() {
			return l.lost(is)
		}
		if l.isReview {
			return ErrReviewing
		}
		l.unsaved = l.unsaved || worktree
		if err := c.renew(tx, l); err != nil {
			return err
		}
		return fn(tx, c.leaseInfo(l))
	})
}

// Unsaved returns the ended leases whose work is yet to be handed over, by id.
func (c *ForgeWorkCoordinator) Unsaved(ctx context.Context) (map[string]LeaseInfo, error) {
	ended, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]*lease, error) {
		var args store.Args
		query := selectLeases + `WHERE unsaved AND ended_at > 0 AND project IN ` + store.In(&args, projects.Keys(c.registry.List()))
		return store.All(tx, scanLease, query, args...)
	})
	byID := make(map[string]LeaseInfo, len(ended))
	for _, l := range ended {
		byID[l.id] = c.leaseInfo(l)
	}
	return byID, err
}

// Handover is what a lease that ended unfinished leaves to the next.
type Handover struct {
	Commit  string // its saved work, if it had any
	Failure string // the end of its last failing output
	// NotSaved names the work that could not be saved, and says where it stays.
	NotSaved string
	// Publish moves the issue's branch. It is not called if it is too late for that,
	// because the issue is finished or has been claimed again.
	Publish func(*store.Tx) error
}

// HandOver records what an ended lease leaves, and lets its issue be claimed.
func (c *ForgeWorkCoordinator) HandOver(ctx context.Context, leaseID string, h Handover) error {
	return c.db.Write(ctx, func(tx *store.Tx) error {
		l, err := scanLease(tx.QueryRow(selectLeases+`WHERE id = $1 AND ended_at <> 0`, leaseID))
		if err != nil {
			return err
		}
		is, err := c.lockIssue(tx, l.project, l.number)
		if err != nil {
			return err
		}
		if err := tx.Exec(`UPDATE leases SET unsaved = FALSE, last_commit = $2, failure = $3, not_saved = $4 WHERE id = $1`, l.id, h.Commit, h.Failure, h.NotSaved); err != nil {
			return err
		}
		later, err := store.Column[int](tx.QueryRow(`SELECT count(*) FROM leases WHERE project = $1 AND number = $2 AND claimed_at > $3`, l.project, l.number, l.claimedAt))
		if later > 0 || err != nil {
			return err
		}
		if h.Publish != nil && is.Open && is.status != statusDone {
			if err := h.Publish(tx); err != nil {
				return err
			}
		}
		return c.stopSaving(tx, is)
	})
}

func (c *ForgeWorkCoordinator) stopSaving(tx *store.Tx, is *issue) error {
	is.saving = false
	if err := c.save(tx, is); err != nil {
		return err
	}
	return tx.Notify(topicSaved)
}

// awaitHandover waits a while for an issue to be no longer held back for its last lease's work.
func (c *ForgeWorkCoordinator) awaitHandover(ctx context.Context, project projects.Key, number int) {
	ctx, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	for {
		saved := c.db.Watch(topicSaved)
		is, _ := store.Get(ctx, c.db, func(tx *store.Tx) (*issue, error) { return c.loadIssue(tx, project, number) }) // The caller's next step reports a failure.
		if is == nil || !is.saving || !loop.Sleep(ctx, forgeTimeout, saved) {
			return
		}
	}
}

// abandonHandovers frees the issues that have been held back for too long.
func (c *ForgeWorkCoordinator) abandonHandovers(ctx context.Context) error {
	overdue, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]issueKey, error) {
		args := store.Args{tx.Now().Add(-handoverTimeout)}
		return store.All(tx, scanIssueKey, `
			SELECT l.`+unindexedProject+`, l.number FROM leases l CROSS JOIN issues i
			WHERE i.project = l.project AND i.number = l.number AND l.unsaved AND l.ended_at <> 0 AND i.saving AND l.`+unindexedProject+` IN `+store.In(&args, projects.Keys(c.registry.List()))+`
			GROUP BY 1, 2 HAVING max(l.ended_at) < $1`, args...)
	})
	for i := 0; i < len(overdue) && err == nil; i++ {
		c.log.Warn("the work of an ended lease was not saved in time, so the next holder starts without it", "project", c.registry.NameOf(overdue[i].project), "issue", overdue[i].number)
		err = c.db.Write(ctx, func(tx *store.Tx) error {
			is, err := c.lockIssue(tx, overdue[i].project, overdue[i].number)
			if err != nil {
				return err
			}
			return c.stopSaving(tx, is)
		})
	}
	return err
}
