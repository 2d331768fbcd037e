package coordinator

import (
	"context"
	"slices"
	"time"

	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// LandedBefore returns, for the hub's other services, those of some issues that are done and landed at least so long ago.
func (c *ForgeWorkCoordinator) LandedBefore(ctx context.Context, p *projects.Project, numbers []int, ago time.Duration) (landed []int, err error) {
	for batch := range slices.Chunk(numbers, 1000) {
		found, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]int, error) {
			args := store.Args{p.Key, statusDone, tx.Now().Add(-ago)}
			query := `SELECT number FROM issues WHERE project = $1 AND status = $2 AND landed_at <> 0 AND landed_at <= $3 AND number IN ` + store.In(&args, batch)
			return store.All(tx, store.Column[int], query, args...)
		})
		if err != nil {
			return nil, err
		}
		landed = append(landed, found...)
	}
	return landed, nil
}
