package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// saveTimeout bounds the saving of a worktree that no caller waits for.
const saveTimeout = 10 * time.Minute

var errSlowGit = fmt.Errorf("%w: it took too long", worktree.ErrGit)

// SavedRef is where the run's work is saved, in its SaveRepo.
func (r Run) SavedRef() string { return "refs/leasehub/runs/" + r.ID }

// SaveRepo returns the repository in which the run's work is saved. For a delegated run it
// is not the hub's copy, whose objects every clone and every task can read.
func (s *Service) SaveRepo(r Run) *worktree.Copy {
	if r.kind == delegated {
		return s.Copies.Quarantine(r.Key)
	}
	return s.Copies.Of(r.Key)
}

// Save puts the worktree, if there still is one, at SavedRef in the SaveRepo. The caller
// has the run's lock, and no task is running.
func (s *Service) Save(ctx context.Context, r Run) error {
	if !r.HasWorktree() {
		return nil
	}
	return sandboxRefusal(s.save(ctx, r, saveTimeout))
}

func (s *Service) save(ctx context.Context, r Run, timeout time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSlowGit)
	defer cancel()
	if err := worktree.RestorePermissions(r.workDir()); err != nil {
		return err
	}
	return s.saving(ctx, r, func(ctx context.Context) error { return s.worktree(r).Save(ctx, s.SaveRepo(r), r.SavedRef()) })
}

// Deleted is a run whose worktree is gone.
type Deleted struct {
	RunID string
	// SavedRef is where its work is, in the repository at CopyPath. It is empty if the work was discarded.
	SavedRef, CopyPath string
}

// PlanDelete prepares the removal of a run's worktree. Its log and artifacts stay. With
// discard its artifacts go too, and its work is lost if that does not fit on the disk.
func (s *Service) PlanDelete(ctx context.Context, caller coordinator.Caller, id string, discard bool) (plan actions.Plan[Deleted], err error) {
	r, err := s.Open(ctx, caller, id)
	if err != nil {
		return plan, err
	}
	if plan.Applied = r.state == deleted && (!discard || s.Disk.Check() == nil); plan.Applied {
		return plan, api.NewError(api.Conflict, "the run was deleted already", "Nothing needs doing")
	}
	live, err := s.running(ctx, r)
	plan.Number = r.IssueNumber
	plan.Summary = fmt.Sprintf("Delete the worktree of %s's run %s: %s", r.Owner, r.ID, cmp.Or(r.Title, r.Branch))
	plan.Preview = fmt.Sprintf("Branch: %s\nLast activity: %s\nTasks that will be stopped: %d\nIts work is first saved to %s; files that git ignores are not.",
		r.Branch, r.ActiveAt.Format(time.RFC3339), len(live), r.SavedRef())
	if discard {
		plan.Preview += "\nIts artifacts are deleted. If its work does not fit on the disk, that is deleted unsaved."
	}
	plan.Run = func(ctx context.Context) (Deleted, error) {
		ctx = context.WithoutCancel(ctx)
		r, unlock, err := s.Lock(ctx, caller, id)
		if err != nil {
			return Deleted{}, err
		}
		defer unlock()
		if r.Stage.Working() {
			if err := s.cancel(ctx, r, caller.Name, r.ID); err != nil {
				return Deleted{}, err
			}
		}
		if _, err := s.stopAll(ctx, r); err != nil {
			return Deleted{}, err
		}
		done := Deleted{r.ID, r.SavedRef(), s.SaveRepo(r).Dir}
		if discard {
			return s.removeOrDiscard(ctx, r, caller.Name, done)
		}
		return done, s.remove(ctx, r, caller.Name, gitTimeout)
	}
	return plan, err
}

// removeOrDiscard is remove for a caller who would rather lose the run's files than have them keep the disk full.
func (s *Service) removeOrDiscard(ctx context.Context, r Run, actor string, done Deleted) (Deleted, error) {
	err := s.remove(ctx, r, actor, gitTimeout)
	if err == nil {
		return done, empty(r.artifactsDir())
	}
	if !errors.Is(err, errNoRoomToSave) {
		return done, err
	}
	if err := errors.Join(empty(r.artifactsDir()), empty(r.tmpDir())); err != nil {
		return done, err
	}
	if err := s.remove(ctx, r, actor, gitTimeout); !errors.Is(err, errNoRoomToSave) {
		return done, err
	}
	if err := s.markDeleted(ctx, r, actor, r.ID+": its work did not fit on the disk, and was discarded"); err != nil {
		return done, err
	}
	return Deleted{RunID: r.ID}, r.removeFiles()
}

// remove saves the work of a run that has no task running, and only then deletes
// its worktree. The caller has the run's lock.
func (s *Service) remove(ctx context.Context, r Run, actor string, timeout time.Duration) error {
	if r.kind == verifying {
		return s.endVerifying(ctx, r, false)
	}
	if r.state != deleted {
		detail := r.ID + ": its worktree was already gone"
		if r.HasWorktree() {
			if err := s.makeRoomToSave(r); err != nil {
				return err
			}
			if err := s.save(ctx, r, timeout); err != nil {
				return sandboxRefusal(fmt.Errorf("the work cannot be saved, so nothing was deleted: %w", err))
			}
			detail = r.ID + ": its work is at " + r.SavedRef()
		}
		// Before the files go, so that half a worktree is never saved over the whole.
		if err := s.markDeleted(ctx, r, actor, detail); err != nil {
			return err
		}
	}
	return r.removeFiles()
}

func (s *Service) markDeleted(ctx context.Context, r Run, actor, detail string) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Exec(`UPDATE runs SET state = $2 WHERE id = $1`, r.ID, deleted); err != nil {
			return err
		}
		return r.record(tx, events.RunDeleted, actor, detail)
	})
}

func (r Run) removeFiles() error {
	return errors.Join(worktree.Remove(r.workDir()), worktree.Remove(r.tmpDir()))
}
