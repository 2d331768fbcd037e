package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/store"
)

// Watch does the background work until ctx ends. It adopts the tasks that an
// earlier hub left and notes the end of each, renews the leases of runs while they
// have a task running or work that is yet to be reviewed, and clears away old runs.
func (s *Service) Watch(ctx context.Context) {
	if err := s.writeOffLost(ctx); err != nil && ctx.Err() == nil {
		s.Log.Warn("cannot end the runs whose files are gone; each is ended when it is next used", "error", err)
	}
	var jobs sync.WaitGroup
	renewAt := make(map[string]time.Time) // by run
	for _, job := range []loop.Periodic{
		{What: "watch the tasks", Period: min(s.Config.Lease.TTL/4, time.Second), Do: func(ctx context.Context) error { return s.watchTasks(ctx, renewAt) }},
		{What: "clear away old runs", Period: min(s.Config.WorktreeRetention, s.Config.Retention, time.Hour), Do: s.cleanUp},
		{What: "keep the build caches", Period: time.Minute, Do: s.settleSeeds},
	} {
		jobs.Go(func() { job.Run(ctx, s.Log) })
	}
	jobs.Wait()
}

func (s *Service) watchTasks(ctx context.Context, renewAt map[string]time.Time) error {
	maps.DeleteFunc(renewAt, func(_ string, due time.Time) bool { return time.Now().After(due) })
	busy, err := s.runs(ctx, `WHERE id IN (SELECT run FROM tasks WHERE ended_at = 0 UNION SELECT id FROM runs WHERE stage <> '' AND stage IN ($1, $2, $3, $4))`,
		Queued, Starting, Running, ReadyForReview)
	for _, r := range busy {
		live, failure := s.running(ctx, r)
		if _, renewed := renewAt[r.ID]; (len(live) > 0 || r.kind == delegated) && r.LeaseID != "" && r.here() && !renewed {
			_, failure = s.Coordinator.KeepAlive(ctx, r.Holder(), r.LeaseID, coordinator.Usage{})
			// A lease that has ended is its holder's concern, and run_status shows it.
			if _, refused := errors.AsType[*api.Error](failure); failure == nil || refused {
				renewAt[r.ID], failure = time.Now().Add(s.Config.Lease.TTL/4), nil
			}
		}
		err = errors.Join(err, failure)
	}
	return err
}

// cleanUp removes the worktrees of idle runs, and then all that is left of runs past the retention.
func (s *Service) cleanUp(ctx context.Context) error {
	idle, err := s.runs(ctx, `WHERE state <> $1 AND active_at < $2`, deleted, time.Now().Add(-s.Config.WorktreeRetention))
	for _, r := range idle {
		err = errors.Join(err, s.removeIdle(ctx, r))
	}
	old, failure := s.runs(ctx, `WHERE state = $1 AND active_at < $2`, deleted, time.Now().Add(-s.Config.Retention))
	for _, r := range old {
		if failure == nil && r.here() {
			failure = worktree.Remove(r.dir)
			if failure == nil {
				failure = s.DB.Write(ctx, func(tx *store.Tx) error { return tx.Exec(`DELETE FROM runs WHERE id = $1`, r.ID) })
			}
		}
	}
	return errors.Join(err, failure)
}

// removeIdle removes a run's worktree unless the run has been used since it was read.
func (s *Service) removeIdle(ctx context.Context, r Run) error {
	runLock := s.runLock(r.ID)
	runLock.Lock()
	defer runLock.Unlock()
	unused, err := s.runs(ctx, `WHERE id = $1 AND active_at = $2 AND NOT EXISTS (SELECT 1 FROM tasks WHERE run = $1 AND ended_at = 0)`, r.ID, r.ActiveAt)
	if len(unused) == 0 || !r.here() || r.Stage.Working() {
		return err
	}
	if err := s.remove(ctx, unused[0], events.Hub, saveTimeout); err != nil {
		return fmt.Errorf("%s: %w", r.ID, err)
	}
	return nil
}
