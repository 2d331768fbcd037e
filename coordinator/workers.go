package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

const (
	// A worker without a lease is offline once it has been silent for offlineAfter,
	// and no longer listed after forgottenAfter.
	offlineAfter   = 5 * time.Minute
	forgottenAfter = 7 * 24 * time.Hour
)

// WorkerInfo is one worker_id of one token.
type WorkerInfo struct {
	WorkerID string
	Token    string   // its name
	State    string   // busy, idle or offline
	Issues   []string // those it holds, as project#12
	LastSeen time.Time
	Held     []IssueName // the same issues
}

// IssueName names an issue of one of the hub's projects.
type IssueName struct {
	Project string
	Number  int
}

// String returns project#12.
func (n IssueName) String() string { return fmt.Sprintf("%s#%d", n.Project, n.Number) }

// ListWorkers returns the workers of the last week, most recently seen first, in
// one project or in all in reach.
func (c *ForgeWorkCoordinator) ListWorkers(ctx context.Context, caller Caller, project string) ([]WorkerInfo, error) {
	list, err := c.ProjectsToSurvey(caller, Manager, project)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) ([]WorkerInfo, error) {
		held, err := c.heldByWorker(tx, list)
		if err != nil {
			return nil, err
		}
		args := store.Args{tx.Now().Add(-forgottenAfter), events.Completed, events.Released}
		inReach := store.In(&args, projects.Keys(list))
		return store.All(tx, func(row store.Row) (w WorkerInfo, err error) {
			err = row.Scan(&w.Token, &w.WorkerID, &w.LastSeen)
			w.Held = held[workerKey{w.Token, w.WorkerID}]
			for _, issue := range w.Held {
				w.Issues = append(w.Issues, issue.String())
			}
			switch {
			case len(w.Issues) > 0:
				w.State = "busy"
			case tx.Now().Sub(w.LastSeen) < offlineAfter:
				w.State = "idle"
			default:
				w.State = "offline"
			}
			return w, err
		}, `
			SELECT caller_name, worker, max(seen_at) FROM (
				SELECT caller_name, worker, CASE WHEN outcome IN ($2, $3) THEN ended_at ELSE renewed_at END AS seen_at
				FROM leases WHERE (ended_at = 0 OR ended_at > $1) AND `+unindexedProject+` IN `+inReach+`
				UNION ALL
				SELECT caller_name, worker, seen_at FROM idle_workers WHERE seen_at > $1 AND (project = '' OR project IN `+inReach+`)
			) sightings GROUP BY caller_name, worker ORDER BY 3 DESC, 2`, args...)
	})
}

type workerKey struct{ token, worker string }

func (c *ForgeWorkCoordinator) heldByWorker(tx *store.Tx, list []*projects.Project) (map[workerKey][]IssueName, error) {
	var args store.Args
	query := selectLeases + `WHERE ended_at = 0 AND project IN ` + store.In(&args, projects.Keys(list)) + ` ORDER BY claimed_at`
	live, err := store.All(tx, scanLease, query, args...)
	held := make(map[workerKey][]IssueName)
	for _, l := range live {
		key := workerKey{l.callerName, l.worker}
		held[key] = append(held[key], IssueName{c.registry.NameOf(l.project), l.number})
	}
	return held, err
}

func (o ClaimOptions) worker(caller Caller) string { return cmp.Or(text.Line(o.WorkerID), caller.Name) }

// recordIdle records that a worker asked for work and got none.
func (c *ForgeWorkCoordinator) recordIdle(ctx context.Context, caller Caller, opts WorkRequestOptions, s search) error {
	key := workerKey{caller.Name, opts.worker(caller)}
	if !c.idle.add(key) {
		return nil
	}
	asked := projects.Keys(s.projects)
	if s.all {
		asked = []projects.Key{""}
	}
	return c.db.Write(ctx, func(tx *store.Tx) (err error) {
		for i := 0; i < len(asked) && err == nil; i++ {
			err = tx.Exec(`
				INSERT INTO idle_workers (caller_name, worker, project, seen_at) VALUES ($1, $2, $3, $4)
				ON CONFLICT (caller_name, worker, project) DO UPDATE SET seen_at = $4`, key.token, key.worker, asked[i], tx.Now())
		}
		return err
	})
}

// idleWorkers keeps a polling worker from costing more than a write a minute.
type idleWorkers struct {
	mu      sync.Mutex
	since   time.Time
	workers map[workerKey]bool
}

// add reports whether the worker is new to this minute.
func (r *idleWorkers) add(key workerKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.since) > time.Minute {
		r.since, r.workers = time.Now(), make(map[workerKey]bool)
	}
	known := r.workers[key]
	r.workers[key] = true
	return !known
}
