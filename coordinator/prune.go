package coordinator

import (
	"time"

	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/store"
)

// Prune forgets the ended leases, the verdicts on closed issues, the comments that could never be posted and the
// sightings of workers from before a time. It keeps what still counts against the day's budget.
func (c *ForgeWorkCoordinator) Prune(tx *store.Tx, before time.Time) error {
	if err := tx.Exec(`DELETE FROM leases WHERE ended_at <> 0 AND ended_at < $1 AND (cost_usd = 0 OR ended_at < $2)`, before, tx.Now().Add(-day)); err != nil {
		return err
	}
	for _, statement := range []string{
		`DELETE FROM outbox_comments WHERE problem <> '' AND enqueued_at < $1`,
		`DELETE FROM idle_workers WHERE seen_at < $1`,
	} {
		if err := tx.Exec(statement, before); err != nil {
			return err
		}
	}
	return reviews.Prune(tx, before)
}
