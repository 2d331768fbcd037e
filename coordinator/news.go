package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/store"
)

// claimThreadTimeout is all that a claim waits for the forge. What comes later, a heartbeat brings.
const claimThreadTimeout = 3 * time.Second

// withThread adds the issue's comments to a claim. The lease stands whether or not they can be had.
func (c *ForgeWorkCoordinator) withThread(ctx context.Context, claim *ClaimResult, err error) (*ClaimResult, error) {
	if err != nil || claim.thread == (issueKey{}) {
		return claim, err
	}
	key := claim.thread
	claim.thread = issueKey{}
	if err := c.tellThread(ctx, claim, key); err != nil {
		c.log.Warn("a claim lacks the issue's comments", "project", claim.Project, "issue", key.number, "error", err)
	}
	return claim, nil
}

func (c *ForgeWorkCoordinator) tellThread(ctx context.Context, claim *ClaimResult, key issueKey) error {
	var forgeDown bool
	is, err := store.Get(ctx, c.db, func(tx *store.Tx) (_ *issue, err error) {
		if forgeDown, err = store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM mirrors WHERE project = $1 AND problem <> '')`, key.project)); err != nil {
			return nil, err
		}
		return c.loadIssue(tx, key.project, key.number)
	})
	if is == nil {
		return err
	}
	if is.threadIsStale() && !forgeDown {
		reading, cancel := context.WithTimeout(ctx, claimThreadTimeout)
		defer cancel()
		_ = c.refreshThread(reading, is) // The next poll tries again, and reports a forge that fails.
	}
	return c.db.Write(ctx, func(tx *store.Tx) error {
		is, err := c.lockIssue(tx, key.project, key.number)
		if is == nil {
			return err
		}
		t, err := loadThread(tx, is)
		if err != nil {
			return err
		}
		claim.Comments, claim.CommentsLeftOut, claim.EarlierComments = t.commentsAfter(0, ""), t.LeftOut, t.Earlier
		return markTold(tx, claim.LeaseID, t)
	})
}

// threadKey is zero for an issue that is known to have no comments for an agent, as most have.
func (is *issue) threadKey() issueKey {
	if is.threadRead == "" && !is.threadIsStale() {
		return issueKey{}
	}
	return issueKey{is.project.Key, is.Number}
}

func markTold(tx *store.Tx, leaseID string, t thread) error {
	return tx.Exec(`UPDATE leases SET told_comment = $2 WHERE id = $1`, leaseID, t.Last)
}

// takeNews returns, once, what a lease's holder has not been told of its locked issue.
func takeNews(tx *store.Tx, is *issue, l *lease) (comments []Comment, textChanged bool, err error) {
	var told int
	if err := tx.QueryRow(`SELECT told_comment, text_changed FROM leases WHERE id = $1`, l.id).Scan(&told, &textChanged); err != nil {
		return nil, false, err
	}
	t, err := loadThread(tx, is)
	if err != nil || t.Last == told && !textChanged {
		return nil, false, err
	}
	err = tx.Exec(`UPDATE leases SET told_comment = $2, text_changed = FALSE WHERE id = $1`, l.id, t.Last)
	return t.commentsAfter(told, l.callerName), textChanged, err
}

// noteTextChanged has the next heartbeat on an issue say that its title or body has changed.
func noteTextChanged(tx *store.Tx, is *issue) error {
	return tx.Exec(`UPDATE leases SET text_changed = TRUE WHERE project = $1 AND number = $2 AND ended_at = 0`, is.project.Key, is.Number)
}
