package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/task"
)

// This file has what package delegate needs to drive a run. None of it checks access:
// a Run comes from Open or Lock, which do, or from the hub's own background work.

// Launch starts a worker's turn. The caller has the run's lock.
func (s *Service) Launch(ctx context.Context, r Run, command Command) (Task, error) {
	return s.startTask(ctx, events.Hub, r, command)
}

// AwaitTask returns a task once it has ended, or when ctx does.
func (s *Service) AwaitTask(ctx context.Context, r Run, id string) (Task, error) {
	found, err := s.tasks(ctx, `WHERE id = $1`, id)
	if len(found) == 0 {
		return Task{}, cmp.Or(err, fmt.Errorf("%s has no task %q", r.ID, id))
	}
	t, err := s.await(ctx, r, found[0], 100*365*24*time.Hour, false)
	return t, cmp.Or(err, ctx.Err())
}

// Busy reports whether any task of the run is running.
func (s *Service) Busy(ctx context.Context, r Run) (bool, error) {
	live, err := s.running(ctx, r)
	return len(live) > 0, err
}

// Stop ends the run's tasks.
func (s *Service) Stop(ctx context.Context, r Run) error {
	_, err := s.stopAll(ctx, r)
	return err
}

// ReadArtifact returns a small file that a task has left. The caller must mask Secrets in what it shows of it.
func (r Run) ReadArtifact(name string) ([]byte, error) {
	return task.ReadArtifact(r.artifactsDir(), name)
}

// RemoveArtifacts removes files that must not be taken for the next turn's.
func (r Run) RemoveArtifacts(names ...string) error { return removeFrom(r.artifactsDir(), names) }

// RemoveFromHome removes files that a turn has left in its home folder, such as a login.
func (r Run) RemoveFromHome(names ...string) error { return removeFrom(r.tmpDir(), names) }

func removeFrom(dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		err = errors.Join(err, root.RemoveAll(name))
	}
	return errors.Join(err, root.Close())
}

// Log returns the path of all that a task has printed.
func (t Task) Log() string { return t.files.Log() }

// PrintedLittle reports whether a task's output is no more than a shell's one complaint.
func (t Task) PrintedLittle() bool {
	const complaint = 300
	log, err := os.Stat(t.files.Log())
	return err != nil || log.Size() <= complaint
}
