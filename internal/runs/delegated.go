package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/internal/worktree"
)

// This file has what package delegate needs to drive a run. None of it checks access:
// a Run comes from Enter or TakeTurn, which do, or from the hub's own background work.

// Retake is TakeTurn for the hub itself.
func (s *Service) Retake(ctx context.Context, id string) (r Run, unlock func(), err error) {
	turn := s.turns.get(id)
	turn.Lock()
	found, err := s.runs(ctx, `WHERE id = $1`, id)
	if len(found) == 0 {
		turn.Unlock()
		return r, nil, cmp.Or(err, error(ErrNoSuchRun))
	}
	return found[0], turn.Unlock, nil
}

// Launch starts a worker's turn. The caller has the run's turn.
func (s *Service) Launch(ctx context.Context, r Run, command Command) (Task, error) {
	return s.startTask(ctx, events.Hub, r, command)
}

// AwaitTask returns a task once it has ended, or when ctx does.
func (s *Service) AwaitTask(ctx context.Context, r Run, id string) (Task, error) {
	found, err := s.tasks(ctx, `WHERE id = $1`, id)
	if len(found) == 0 {
		return Task{}, cmp.Or(err, fmt.Errorf("%s has no task %q", r.ID, id))
	}
	t, err := s.await(ctx, r, found[0], 100*365*24*time.Hour, func(Task) bool { return false })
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

// Vault returns the repository in which the run's work is saved. For a delegated run it
// is not the hub's copy, whose objects every clone and every task can read.
func (s *Service) Vault(r Run) *worktree.Copy {
	if r.kind == delegated {
		return s.Copies.Quarantine(r.Project)
	}
	return s.Copies.Of(r.Project)
}

// Save puts the worktree, if there still is one, at SavedRef in the vault. The caller
// has the run's turn, and no task is running.
func (s *Service) Save(ctx context.Context, r Run) error {
	if !r.HasWorktree() {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, savePatience, errSlowGit)
	defer cancel()
	err := worktree.Unseal(r.workDir())
	if err == nil {
		err = s.worktree(r).Save(ctx, s.Vault(r), r.SavedRef())
	}
	return sandboxRefusal(err)
}

// maxNoteBytes is the largest file that ReadArtifact reads.
const maxNoteBytes = 64 << 10

// ReadArtifact returns a small file that a task has left. The caller must mask Secrets in what it shows of it.
func (r Run) ReadArtifact(name string) ([]byte, error) {
	file, size, err := openFile(r.artifactsDir(), name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > maxNoteBytes {
		return nil, fmt.Errorf("it is over %d KB", maxNoteBytes>>10)
	}
	return io.ReadAll(io.LimitReader(file, maxNoteBytes))
}

// RemoveArtifacts removes files that must not be taken for the next turn's.
func (r Run) RemoveArtifacts(names ...string) error {
	root, err := os.OpenRoot(r.artifactsDir())
	if err != nil {
		return err
	}
	for _, name := range names {
		err = errors.Join(err, root.RemoveAll(name))
	}
	return errors.Join(err, root.Close())
}

// Glance is what can be seen of a run without reading its log or its diff.
type Glance struct {
	Summary
	Step    string // of its roster, the one under way
	Excerpt string
	// FilesChanged is nil if they could not be counted quickly.
	FilesChanged *int
}

// Glance looks at a run that the caller may enter.
func (s *Service) Glance(ctx context.Context, caller coordinator.Caller, id string) (g Glance, err error) {
	r, err := s.Enter(ctx, caller, id)
	if err != nil {
		return g, err
	}
	if g.Summary, err = s.summarize(ctx, caller, r); err != nil {
		return g, err
	}
	log, err := s.Tail(ctx, caller, "", id, 5)
	if err != nil {
		return g, err
	}
	g.Excerpt = text.Tail(text.Clean(strings.Join(log.Lines, "\n")), 400)
	roster, _ := s.Roster(ctx, caller, id, 0) // A worker need not keep one, nor keep it right.
	for _, step := range roster.Steps {
		if slices.Contains([]string{"running", "active", "doing", "in_progress", "in-progress", "in progress"}, strings.ToLower(step.State)) {
			g.Step = text.Shorten(text.Line(step.Name), 200)
		}
	}
	if r.HasWorktree() && (g.State == "running" || g.Question != "") {
		counting, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		if n, err := s.worktree(r).CountChanges(counting); err == nil {
			g.FilesChanged = &n
		}
	}
	return g, nil
}

// PrintedLittle reports whether a task's output is no more than a shell's one complaint.
func (t Task) PrintedLittle() bool {
	const complaint = 300
	log, err := os.Stat(t.files.Log())
	return err != nil || log.Size() <= complaint
}
