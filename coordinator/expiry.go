package coordinator

import (
	"context"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// reachedMaxLife reports whether a lease has reached its maximum life at a time.
func (c *ForgeWorkCoordinator) reachedMaxLife(l *lease, at time.Time) bool {
	return at.Sub(l.claimedAt) >= c.cfg.Lease.MaxLife
}

// expireIfDue ends a lease whose time has run out, unless it ran out while no
// hub was there to take its renewal. Its issue is locked.
func (c *ForgeWorkCoordinator) expireIfDue(tx *store.Tx, is *issue, l *lease) error {
	if !l.live() || l.expiresAt.After(tx.Now()) {
		return nil
	}
	reason := fmt.Sprintf("it reached its maximum life of %v", c.cfg.Lease.MaxLife)
	if !c.reachedMaxLife(l, tx.Now()) {
		// One statement, since grantGrace changes both without the issue's lock.
		var lastHeartbeat time.Time
		err := tx.QueryRow(`SELECT (`+leader.SelectLastHeartbeat+`), expires_at, graced FROM leases WHERE id = $1`, l.id).Scan(&lastHeartbeat, &l.expiresAt, &l.graced)
		if err != nil || l.expiresAt.After(tx.Now()) || !l.graced && c.leader.Outage(lastHeartbeat, tx.Now()) && l.expiresAt.After(lastHeartbeat) {
			return err
		}
		reason = "it expired, with no heartbeat since " + l.renewedAt.Format(time.RFC3339)
	}
	return c.endAndSave(tx, is, l, events.Hub, ending{outcome: events.Expired, message: reason})
}

// grantGrace gives the leases that were live at the last heartbeat before an outage
// one more period, unless half of one is left. A lease gets that once between
// renewals, so that a hub which keeps crashing does not keep a dead worker's issue.
func (c *ForgeWorkCoordinator) grantGrace(tx *store.Tx, lastHeartbeat time.Time) error {
	return tx.Exec(`
		UPDATE leases SET graced = TRUE, expires_at = CASE WHEN claimed_at + $3 < $2 THEN claimed_at + $3 ELSE $2 END
		WHERE ended_at = 0 AND expires_at > $1 AND expires_at < $4 AND NOT graced`,
		lastHeartbeat, tx.Now().Add(c.cfg.Lease.TTL), c.cfg.Lease.MaxLife.Milliseconds(), tx.Now().Add(c.cfg.Lease.TTL/2))
}

// expireLeases ends every lease whose time has run out.
func (c *ForgeWorkCoordinator) expireLeases(ctx context.Context) error {
	due, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]*lease, error) {
		args := store.Args{tx.Now()}
		query := selectLeases + `WHERE ended_at = 0 AND expires_at <= $1 AND project IN ` + store.In(&args, projects.Keys(c.registry.List())) + ` LIMIT 200`
		return store.All(tx, scanLease, query, args...)
	})
	if err != nil {
		return err
	}
	for _, l := range due {
		err := c.db.Write(ctx, func(tx *store.Tx) error {
			is, err := c.lockIssue(tx, l.project, l.number)
			if is == nil {
				return err
			}
			current, err := orNil(liveLease(tx, is))
			if current == nil {
				return err
			}
			return c.expireIfDue(tx, is, current)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
