// Package mergequeue takes completed work to the default branch, and keeps that green.
//
// Each pull request of a completed issue, and each that a person adds, has an entry. One
// runner a project works on them in passes:
//
//  1. Inspect each entry. Send it back if it conflicts or fails, let it wait for reviewers or
//     an admin, or admit it to the queue. Without merge_queue this is all that happens.
//  2. Stack the first entries into candidates, each the one before and one more change, and
//     have the project's CI or its verify command judge them side by side.
//  3. Act on the first candidate only: land it, try it once more, or blame it.
//
// A candidate stands for as long as the tree that it was built on is the tree ahead of it,
// so whatever moves the default branch or the order is dealt with in one way, by building
// again. A pass decides from the store, the hub's copy and the forge, and what the runner
// keeps in memory is a cache, so a hub may die at any step. The tree that is about to be
// merged is stored first, and compared with what the forge has made of it.
package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// mergeTool is the tool whose tier is the queue's authority, and whose actions it asks for.
const mergeTool = "merge_pr"

// Service is the merge queues of all projects. Any hub answers for them, and the one
// that keeps the copies of repositories needs Run to be running.
type Service struct {
	DB          *store.DB
	Registry    *projects.Registry
	Coordinator *coordinator.ForgeWorkCoordinator
	Pulls       *pulls.Service
	Actions     *actions.Queue
	Copies      *worktree.Copies
	Runs        *runs.Service
	// Policy returns the policy in force for a project.
	Policy       func(project string) config.Policy
	PollInterval time.Duration
	// OnlyRunner says that no other hub on the database calls Run. Otherwise the leader works.
	OnlyRunner bool
	// Observer, if set before Run, is told of what leaves the queues.
	Observer Observer
	Log      *slog.Logger
}

// An Observer counts what becomes of entries. It must be quick and safe for concurrent use.
type Observer interface {
	// Landed is told how long a change was in the queue.
	Landed(project string, waited time.Duration)
	SentBack(project string, reason pulls.Reason)
}

// Run works on every project's queue until ctx ends.
func (s *Service) Run(ctx context.Context) {
	loop.Pool{What: "run a merge queue", Find: s.findRunners}.Run(ctx, s.Log)
}

// findRunners includes the projects that have entries left from an earlier config.
func (s *Service) findRunners(ctx context.Context) (loop.Jobs, error) {
	used, err := store.Get(ctx, s.DB, func(tx *store.Tx) ([]projects.Key, error) {
		if err := s.requireLead(tx); err != nil {
			return nil, err
		}
		return store.All(tx, store.Column[projects.Key], `SELECT DISTINCT project FROM merge_entries`)
	})
	if errors.Is(err, leader.ErrLost) {
		return nil, nil
	}
	jobs := make(loop.Jobs)
	for _, p := range s.Registry.List() {
		if err == nil && p.Stopped() == nil && (pulls.Inspected(p) || slices.Contains(used, p.Key)) {
			jobs[string(p.Key)] = func(ctx context.Context) error { return s.newRunner(p).run(ctx) }
		}
	}
	return jobs, err
}

func (s *Service) requireLead(tx *store.Tx) error {
	if s.OnlyRunner {
		return nil
	}
	return s.Pulls.Leader.Require(tx)
}

func (s *Service) tier(p *projects.Project) config.Tier {
	return cmp.Or(s.Policy(p.Name).Tiers[mergeTool], config.TierConfirm)
}
