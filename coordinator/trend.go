package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

const trendHours = 24

// Hour is how a project's queue moved in one hour.
type Hour struct {
	Start     time.Time
	Completed int
	// Ready is the queue's depth at the hour's end. It is unknown unless Watched.
	Ready   int
	Watched bool
}

// recordDepths records the depth of a project's queue each minute, until ctx ends.
func (c *ForgeWorkCoordinator) recordDepths(ctx context.Context, p *projects.Project) {
	for loop.Sleep(ctx, time.Minute, nil) {
		err := c.db.Write(ctx, func(tx *store.Tx) error {
			if err := tx.Exec(`DELETE FROM queue_depths WHERE project = $1 AND hour < $2`, p.Key, tx.Now().Add(-trendHours*time.Hour)); err != nil {
				return err
			}
			return recordDepth(tx, p)
		})
		if err != nil && ctx.Err() == nil {
			c.log.Warn("cannot record the queue's depth", "project", p.Name, "error", err)
		}
	}
}

// recordDepth also counts the queue as a token for this project alone sees it.
func recordDepth(tx *store.Tx, p *projects.Project) error {
	args := store.Args{p.Key, tx.Now().Truncate(time.Hour)}
	count := func(r reach) string {
		return `(SELECT count(*) FROM issues i WHERE i.project = $1 AND ` + r.readinessIsSQL(&args, ready) + `)`
	}
	insert := `INSERT INTO queue_depths (project, hour, ready, ready_alone) VALUES ($1, $2, ` + count(nil) + `, ` + count(reach{p.Key, unguarded}) + `)
		ON CONFLICT (project, hour) DO UPDATE SET ready = excluded.ready, ready_alone = excluded.ready_alone`
	return tx.Exec(insert, args...)
}

func trend(tx *store.Tx, r reach, p *projects.Project, readyNow int) ([]Hour, error) {
	first := tx.Now().Truncate(time.Hour).Add(-(trendHours - 1) * time.Hour)
	depths, err := store.Pairs[int64, int](tx, `SELECT hour, CASE WHEN $2 THEN ready ELSE ready_alone END FROM queue_depths WHERE project = $1`, p.Key, r == nil)
	if err != nil {
		return nil, err
	}
	completions, err := store.Pairs[int, int](tx, `
		SELECT (ended_at - $2) / 3600000, count(*) FROM leases WHERE ended_at >= $2 AND `+unindexedProject+` = $1 AND outcome = $3 AND `+ofWork+` GROUP BY 1`,
		p.Key, first, events.Completed)
	hours := make([]Hour, trendHours)
	for i := range hours {
		hour := &hours[i]
		hour.Start, hour.Completed = first.Add(time.Duration(i)*time.Hour), completions[i]
		hour.Ready, hour.Watched = depths[hour.Start.UnixMilli()]
	}
	hours[trendHours-1].Ready, hours[trendHours-1].Watched = readyNow, true
	return hours, err
}
