package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/run/runs"
)

// maxWaited is how many runs one call can wait for.
const maxWaited = 32

// RunState is a run at the end of a wait.
type RunState struct {
	*Delegation
	// Progress is nil unless the run is still working.
	Progress *Progress
}

// Progress is enough to decide whether to go on waiting.
type Progress struct {
	runs.Preview
	Doing string
	Quiet time.Duration
	// Look says that waiting alone may not get it anywhere.
	Look bool
}

// Wait returns once any or all of some runs have stopped working, once one asks a
// question, or else when the time or ctx ends.
func (s *Service) Wait(ctx context.Context, caller coordinator.Caller, ids []string, all bool, wait time.Duration) ([]RunState, error) {
	if len(ids) == 0 || len(ids) > maxWaited {
		return nil, api.NewError(api.InvalidArgument, fmt.Sprintf("runs has %d entries", len(ids)), fmt.Sprintf("Call wait_runs with 1 to %d", maxWaited))
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	ctx = context.WithoutCancel(ctx)
	for {
		changed := s.DB.Watch(runs.TopicStages)
		over, err := s.waitIsOver(ctx, caller, ids, all)
		if err != nil {
			return nil, err
		}
		// A question gives no signal.
		if over || !loop.Sleep(waiting, 500*time.Millisecond, changed) {
			return s.runStates(ctx, caller, ids)
		}
	}
}

func (s *Service) waitIsOver(ctx context.Context, caller coordinator.Caller, ids []string, all bool) (bool, error) {
	working := 0
	for _, id := range ids {
		summary, err := s.Runs.Summarize(ctx, caller, id)
		if err != nil || summary.Question != "" || summary.Stage == "" {
			return true, err
		}
		if summary.Stage.Working() {
			working++
		}
	}
	return working == 0 || !all && working < len(ids), nil
}

func (s *Service) runStates(ctx context.Context, caller coordinator.Caller, ids []string) ([]RunState, error) {
	p, working, err := s.readPool(ctx)
	if err != nil {
		return nil, err
	}
	queue := slices.DeleteFunc(working, func(r runs.Run) bool { return r.Stage != runs.Queued })

	runStates := make([]RunState, len(ids))
	var group errgroup.Group
	group.SetLimit(8)
	for i, id := range ids {
		group.Go(func() (err error) {
			if runStates[i].Delegation, err = s.Get(ctx, caller, id); err != nil || !runStates[i].Stage.Working() {
				return err
			}
			preview, err := s.Runs.Preview(ctx, caller, id)
			if err == nil && s.Config.Workers[preview.Worker].Preset != "" {
				preview.Excerpt, err = s.excerptOf(ctx, caller, runStates[i].Delegation)
			}
			place := slices.IndexFunc(queue, func(r runs.Run) bool { return r.ID == preview.ID }) + 1
			runStates[i].Progress = s.progress(preview, p, place)
			return err
		})
	}
	return runStates, group.Wait()
}

// progress words a preview. Place is the run's in the queue, or 0.
func (s *Service) progress(g runs.Preview, p Pool, place int) *Progress {
	progress := &Progress{Preview: g, Quiet: time.Since(g.ActiveAt)}
	switch {
	case g.Question != "":
		progress.Doing, progress.Look = "waiting for an answer", true
	case place > 0 && (p.Paused || p.Capacity == 0):
		progress.Doing, progress.Look = "queued, and the pool is paused", true
	case place > 0 && p.pauses(g.Worker):
		progress.Doing, progress.Look = "queued, and its profile is paused", true
	case place > 0:
		progress.Doing = fmt.Sprintf("number %d in the queue for %d places", place, p.Capacity)
	default:
		progress.Doing, progress.Look = cmp.Or(g.Step, "running the worker"), progress.Quiet > s.Config.Workers[g.Worker].IdleTimeout/2
	}
	return progress
}
