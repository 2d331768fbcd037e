package runs

import (
	"context"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Verification is a project's verify command on one commit. While it runs it has
// neither passed nor a Failure, and while it waits for its image no RunID either.
type Verification struct {
	RunID   string
	Commit  string
	Passed  bool
	Failure string // words that follow "the command"
	Log     string // is Failure, but set for a fault of the environment too
}

// Verify runs the verify command of a lease's project on a commit, in a fresh run where
// nothing else may, and waits a while for it. A call for the same commit joins the one
// under way, and a pass stands; a failure is told once, and the next call tries again,
// as it does at once if the command was interrupted between two calls.
// The lease's verifications of other commits are stopped. A failure of the environment
// is a *Fault, of which a person is told.
func (s *Service) Verify(ctx context.Context, caller coordinator.Caller, leaseID, commit string, wait time.Duration) (v Verification, err error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	ctx = context.WithoutCancel(ctx)
	r, t, err := s.startVerifying(ctx, waiting, caller, leaseID, commit)
	for awaitsImage(err) {
		if !loop.Sleep(waiting, imagePeriod, nil) {
			return Verification{Commit: commit}, nil
		}
		r, t, err = s.startVerifying(ctx, waiting, caller, leaseID, commit)
	}
	if err == nil {
		t, err = s.await(waiting, r, t, wait, false)
	}
	if v = (Verification{RunID: r.ID, Commit: commit}); err == nil {
		v, err = s.verdict(ctx, r, t)
	}
	return v, s.announce(ctx, r, asFault(err))
}

// imagePeriod is how often a verification looks for the image that it waits for.
const imagePeriod = time.Second

// verdict says how a verification's task stands, and clears its run away once that has ended.
func (s *Service) verdict(ctx context.Context, r Run, t Task) (v Verification, err error) {
	if v = (Verification{RunID: r.ID, Commit: r.StartCommit}); t.Autopsy == nil {
		return v, nil
	}
	if v.Passed = t.passed(); r.state != deleted {
		if err := s.endVerifying(ctx, r, v.Passed); err != nil {
			return v, err
		}
	}
	if v.Passed {
		return v, nil
	}
	if v.Log, err = describeFailure(t), s.faultOf(ctx, r, t); err == nil {
		v.Failure = v.Log
	}
	return v, err
}

func (t Task) passed() bool {
	return t.Autopsy != nil && t.Autopsy.ExitCode != nil && *t.Autopsy.ExitCode == 0
}

// interrupted reports whether a task ended for a reason that says nothing of its commit. Passing a limit does.
func (t Task) interrupted() bool {
	return t.Autopsy != nil && (t.Autopsy.ExitCode == nil || t.Result().StoppedOnRequest())
}

// stopped is interrupted, and true as well for a task that has passed a limit other than of time.
func (t Task) stopped() bool {
	return t.Autopsy != nil && (t.Autopsy.ExitCode == nil || t.Result().Stopped && *t.Autopsy.ExitCode == task.ExitStopped)
}

func (s *Service) startVerifying(ctx, waiting context.Context, caller coordinator.Caller, leaseID, commit string) (r Run, t Task, err error) {
	runLock := s.runLock(leaseID)
	runLock.Lock()
	defer runLock.Unlock()
	earlier, err := s.runsOf(ctx, leaseID, verifying)
	if err != nil {
		return r, t, err
	}
	for _, old := range earlier {
		tasks, err := s.tasks(ctx, `WHERE run = $1`, old.ID)
		if err != nil {
			return r, t, err
		}
		if old.StartCommit == commit && len(tasks) > 0 && (old.state != deleted || tasks[0].passed()) {
			if t, err = s.settle(ctx, old, tasks[0]); err != nil || !t.interrupted() {
				return old, t, err
			}
		}
		if err := s.endVerifying(ctx, old, false); err != nil {
			return r, t, err
		}
	}

	r = s.newRun(caller, verifying, leaseID, fmt.Sprintf("Verify %.10s", commit))
	if err := s.joinLease(ctx, &r); err != nil {
		return r, t, err
	}
	p, err := s.Registry.ByKey(r.Key)
	if err != nil {
		return r, t, err
	}
	s.awaitFirstSeed(waiting, p.Key)
	return s.startVerify(ctx, r, p, commit)
}

// startVerify checks a commit out in a new run, and starts the project's verify command there.
func (s *Service) startVerify(ctx context.Context, r Run, p *projects.Project, commit string) (_ Run, t Task, err error) {
	if err := sandbox.Supported(); err != nil {
		return r, t, sandboxRefusal(err)
	}
	if s.Disk.Check() != nil {
		return r, t, fullDisk()
	}
	if err := s.Copies.Of(p.Key).Require(ctx, commit); err != nil {
		return r, t, api.FromForge(err)
	}
	if r.ownerID != seeder {
		s.tendSeed(ctx, p)
	}
	r.StartCommit = commit
	if err := s.create(ctx, &r, p, Options{}, nil); err != nil {
		return r, t, err
	}
	t, err = s.startTask(ctx, events.Hub, r, Command{Text: p.Verify})
	return r, t, err
}

// endVerifying removes a verification's worktree, which holds nobody's work. Its log stays.
func (s *Service) endVerifying(ctx context.Context, r Run, passed bool) error {
	if r.state == deleted {
		return nil
	}
	if _, err := s.stopAll(ctx, r); err != nil {
		return err
	}
	err := s.DB.Write(ctx, func(tx *store.Tx) error {
		first, err := tx.Changed(`UPDATE runs SET state = $2 WHERE id = $1 AND state <> $2`, r.ID, deleted)
		if first && passed {
			return r.record(tx, events.Verified, events.Hub, "the verify command passed on "+r.StartCommit)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.dropCache(r)
	return r.removeFiles()
}
