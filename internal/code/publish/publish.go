// Package publish is the one way by which commits reach an issue's branch on the forge,
// whether they come from a push, a run, a takeover or write_file.
//
// It has two steps. To accept a commit is to put its objects in the hub's copy and then,
// in the transaction that checks the lease, to record it as the branch's head. From then
// on it is durable, and fetches see it. To forward it is background work:
//
//  1. Fetch, to learn where the forge's branch is.
//  2. Stop if the commit lacks what someone else has pushed there.
//  3. Hold it for an admin if it changes CI files in a way that nobody has approved.
//  4. Push it, with the others that are due, on condition that the forge's branch has not moved since step 1.
//
// Each step can be repeated after a crash, and none holds back the labels.
package publish

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"sync"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// FetchTimeout is how long a caller waits for the forge's branches, before the last
// that were seen have to do.
const FetchTimeout = 10 * time.Second

// Service publishes for one data folder. It needs Run to be running.
type Service struct {
	DB          *store.DB
	Registry    *projects.Registry
	Coordinator *coordinator.ForgeWorkCoordinator
	Copies      *worktree.Copies
	Runs        *runs.Service
	Actions     *actions.Queue
	Pulls       *pulls.Service
	// Policy returns the policy in force for a project.
	Policy func(project string) config.Policy
	Log    *slog.Logger
	// WrongReplica is the refusal that names the runs replica, if that is another hub. It is then
	// the answer to all that needs a copy of a repository, and Run must not be running.
	WrongReplica error
	// OnlyPublisher says that no other hub on the database accepts commits.
	OnlyPublisher bool
	// AttemptRetention is how long the attempts at an issue keep their refs after it has landed.
	AttemptRetention time.Duration

	locks [64]sync.Mutex
}

// Run fetches new projects, forwards commits, and saves the work of leases that end unfinished, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	watch := func(topic string) func() <-chan struct{} {
		return func() <-chan struct{} { return s.DB.Watch(topic) }
	}
	var jobs sync.WaitGroup
	jobs.Go(func() {
		loop.Pool{What: "forward commits", Wake: watch(branches.Topic), Find: s.findForwards}.Run(ctx, s.Log)
	})
	jobs.Go(func() {
		loop.Pool{What: "save the work of an ended lease", Wake: watch(coordinator.TopicUnsaved), Find: s.findTakeovers}.Run(ctx, s.Log)
	})
	jobs.Go(func() { s.prefetchAll(ctx) })
	jobs.Go(func() { s.runUpkeep(ctx) })
	jobs.Wait()
}

// lockBranch holds a branch against every other acceptance, until unlock is called.
func (s *Service) lockBranch(project projects.Key, number int) (unlock func()) {
	lock := &s.locks[crc32.ChecksumIEEE(fmt.Append(nil, project, number))%uint32(len(s.locks))]
	lock.Lock()
	return lock.Unlock
}

// forgeSuffix makes the name under which a fetch shows the forge's side of a branch that has parted from it.
const forgeSuffix = "-forge"

// Overlay returns the commits of the branches that a fetch must not take from the forge,
// by name. Own is the issue of the fetcher's lease, or 0.
func (s *Service) Overlay(ctx context.Context, project projects.Key, own int) (map[string]string, error) {
	list, err := store.Get(ctx, s.DB, func(tx *store.Tx) ([]branches.Branch, error) {
		row, err := branches.Load(tx, project, own)
		if err != nil {
			return nil, err
		}
		undelivered, err := branches.Undelivered(tx, project)
		return append(undelivered, row), err
	})
	if err != nil {
		return nil, err
	}
	tips, err := s.Copies.Of(project).Tips()
	overlay := make(map[string]string)
	for _, row := range list {
		name := branches.Name(row.Number)
		if row.At(tips[name]) == tips[name] {
			continue
		}
		// Another replica may have the commit, or a restore have lost it.
		if has, _ := s.Copies.Of(project).Has(ctx, row.Head); !has {
			continue
		}
		if overlay[name] = row.Head; row.MustKeep(tips[name]) != "" {
			overlay[name+forgeSuffix] = row.MustKeep(tips[name])
		}
	}
	return overlay, err
}
