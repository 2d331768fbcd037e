package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// ErrElsewhere means that a lease's runs are in another hub's data folder.
var ErrElsewhere = errors.New("the runs are another hub's")

// Work is what one run has made, as commits in the hub's copy.
type Work struct {
	RunID string
	Owner coordinator.Caller
	// Start is the commit of the branch that the run began on or last gave it.
	Start string
	// Head is the last commit of its work, and Dirty says that some files are not committed.
	Head  string
	Dirty bool
	// WithFiles is what is checked out with those files committed. Only StopAndSave sets it.
	WithFiles string
	// Ended says that the run was cancelled or deleted.
	Ended bool

	left []string // what is not in Head or WithFiles, and why
}

func (s *Service) runsOf(ctx context.Context, leaseID string, kind kind) ([]Run, error) {
	return s.runs(ctx, `WHERE lease_id = $1 AND lease_id <> '' AND kind = $2 ORDER BY active_at, id`, leaseID, kind)
}

// Commits brings the commits of a lease's runs into the hub's copy. Their tasks run on.
func (s *Service) Commits(ctx context.Context, leaseID string) ([]Work, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, gitTimeout/2, errSlowGit)
	defer cancel()
	list, err := s.runsOf(ctx, leaseID, plain)
	var all []Work
	for i := 0; i < len(list) && err == nil; i++ {
		var w Work
		if w, err = s.commitsOf(ctx, list[i]); w.Head != "" {
			all = append(all, w)
		}
	}
	return all, sandboxRefusal(err)
}

func (s *Service) commitsOf(ctx context.Context, r Run) (w Work, err error) {
	runLock := s.runLock(r.ID)
	if !runLock.lockWithin(stopTimeout) {
		return w, errBusy
	}
	defer runLock.Unlock()
	if r, err = s.writeOffIfLost(ctx, r); err != nil {
		return w, err
	}
	if !r.here() {
		return w, s.notHere()
	}
	if w, err = s.savedWork(ctx, r); err != nil || !r.HasWorktree() {
		return w, err
	}
	w.Dirty, _ = s.worktree(r).Dirty(ctx) // It is only for a warning.
	w.Head, err = s.saveHead(ctx, r)
	return w, err
}

func (s *Service) saveHead(ctx context.Context, r Run) (string, error) {
	repo, ref := s.Copies.Of(r.Key), "refs/leasehub/heads/"+r.ID
	if err := s.saving(ctx, r, func(ctx context.Context) error { return s.worktree(r).SaveHead(ctx, repo, r.Branch, ref) }); err != nil {
		return "", err
	}
	return repo.Resolve(ctx, ref+"^1")
}

// savedWork reads what was last saved of a run. It has no Head if nothing was.
func (s *Service) savedWork(ctx context.Context, r Run) (Work, error) {
	w, repo := Work{RunID: r.ID, Owner: r.Holder(), Start: r.StartCommit, Ended: r.state != open}, s.Copies.Of(r.Key)
	var err error
	if w.Head, err = repo.Resolve(ctx, r.SavedRef()+"^1"); w.Head == "" {
		return w, err
	}
	changes, err := repo.Changes(ctx, w.Head, r.SavedRef())
	w.Dirty = len(changes) > 0
	return w, err
}

// NotePublished records that the branch is now at the run's head.
func (s *Service) NotePublished(ctx context.Context, w Work) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`UPDATE runs SET start_commit = $2 WHERE id = $1`, w.RunID, w.Head)
	})
}

// SavedWork is what the runs of an ended lease leave.
type SavedWork struct {
	Work []Work // the most recently active last
	// Failure is the end of the last output of a task that failed.
	Failure string
	// NotSaved names what Work lacks, and the runs in whose worktrees that stays.
	NotSaved string
}

// StopAndSave stops all runs of a lease that has ended, and saves the work of its holder's
// own. Their worktrees stay. Until the work fits on the disk, the error is a [disk.ErrFull].
func (s *Service) StopAndSave(ctx context.Context, leaseID string) (left SavedWork, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, saveTimeout, errSlowGit)
	defer cancel()
	list, err := s.runs(ctx, `WHERE lease_id = $1 AND lease_id <> '' ORDER BY active_at, id`, leaseID)
	var noRoom error
	for i := 0; i < len(list) && err == nil; i++ {
		var w Work
		if w, err = s.stopAndSave(ctx, list[i]); w.Head != "" {
			left.Work = append(left.Work, w)
		}
		if errors.Is(err, disk.ErrFull) { // Stopping the next run may make room.
			noRoom, err = err, nil
		}
		if len(w.left) > 0 {
			left.NotSaved += fmt.Sprintf(" In the worktree of %s: %s.", list[i].ID, few(w.left))
		}
	}
	if err := cmp.Or(err, noRoom); err != nil {
		return left, err
	}
	left.NotSaved = text.Shorten(strings.TrimSpace(left.NotSaved), maxFailureBytes)
	failed, err := s.tasks(ctx, `
		WHERE run IN (SELECT id FROM runs WHERE lease_id = $1 AND lease_id <> '' AND kind IN ($2, $3)) AND exit_code NOT IN (0, $4)
		ORDER BY seq DESC LIMIT 1`, leaseID, plain, verifying, task.ExitStopped)
	if len(failed) > 0 {
		left.Failure = describeFailure(failed[0])
	}
	return left, err
}

func (s *Service) stopAndSave(ctx context.Context, r Run) (w Work, err error) {
	if r, err = s.writeOffIfLost(ctx, r); err != nil {
		return w, err
	}
	if !r.here() {
		return w, ErrElsewhere
	}
	r, unlock, err := s.LockAsHub(ctx, r.ID)
	if err != nil {
		return w, err
	}
	defer unlock()
	if r.Stage.Undecided() {
		// It can still be promoted, as one with no lease.
		_, err := s.stopAll(ctx, r)
		return w, err
	}
	if err := s.cancel(ctx, r, events.Hub, r.ID+": its lease ended"); err != nil {
		return w, err
	}
	if _, err := s.stopAll(ctx, r); err != nil || r.kind != plain {
		return w, err
	}
	// After a restore the copy may be empty for now, and the worktree borrows its objects.
	if _, err := s.Copies.Of(r.Key).Head(); err != nil && r.HasWorktree() {
		return w, fmt.Errorf("save %s before the repository is fetched again: %w", r.ID, err)
	}
	if err := s.makeRoomToSave(r); err != nil {
		return w, err
	}
	err = s.onceThereIsRoom(ctx, r, func() (err error) {
		w, err = s.saveForNext(ctx, r)
		return err
	})
	return w, err
}

// saveForNext saves a stopped run's work for the next holder.
func (s *Service) saveForNext(ctx context.Context, r Run) (w Work, err error) {
	// What git cannot read stays for a person, and must not hold the issue back.
	left, unsaved := s.saveMost(ctx, r)
	if errors.Is(unsaved, disk.ErrFull) {
		return w, unsaved
	}
	if unsaved != nil {
		s.Log.Warn("cannot hand over a run's uncommitted files; they stay in its worktree", "run", r.ID, "error", unsaved)
		left = []string{fmt.Sprintf("all uncommitted files (%s)", text.Line(unsaved.Error()))}
	}
	w, err = s.savedWork(ctx, r)
	w.left = left
	if w.WithFiles = w.Head; w.Dirty {
		w.WithFiles, err = s.Copies.Of(r.Key).Commit(ctx, r.SavedRef()+"^{tree}", r.Owner, "Save uncommitted work\n\nThe lease ended before these changes were committed.", w.Head)
	}
	if err != nil || !r.HasWorktree() {
		return w, err
	}
	head, unsaved := s.saveHead(ctx, r)
	if errors.Is(unsaved, disk.ErrFull) {
		return w, unsaved
	}
	if w.Head = cmp.Or(head, w.Head); unsaved != nil {
		s.Log.Warn("cannot hand over a run's commits; they stay in its worktree", "run", r.ID, "error", unsaved)
		w.left = append(w.left, fmt.Sprintf("its commits (%s)", text.Line(unsaved.Error())))
	}
	w.WithFiles = cmp.Or(w.WithFiles, w.Head)
	return w, ctx.Err()
}

// saveMost is Save for a worktree that stays, and so need not be saved whole.
func (s *Service) saveMost(ctx context.Context, r Run) (left []string, err error) {
	if !r.HasWorktree() {
		return nil, nil
	}
	if err := worktree.RestorePermissions(r.workDir()); err != nil {
		return nil, err
	}
	err = s.saving(ctx, r, func(ctx context.Context) (err error) {
		left, err = s.worktree(r).SaveMost(ctx, s.SaveRepo(r), r.Branch, r.SavedRef())
		return err
	})
	return left, err
}

func few(names []string) string {
	const shown = 20
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// maxFailureBytes is how much of a failed task's output is passed on.
const maxFailureBytes = 3000

// describeFailure says how an ended task failed, in words that follow "the command".
func describeFailure(t Task) string {
	var end []string
	_ = withLog(t, func(file *os.File, size int64) (err error) { // The verdict is worth telling without it.
		end, _, _, err = lastLines(file, size, 60, 4*maxFailureBytes)
		return err
	})
	if spellLines(end) {
		end = append(end, "("+text.NotUTF8+")")
	}
	for i, line := range end {
		end[i] = showLine(line)
	}
	return fmt.Sprintf("%s failed. %s Its output, which is untrusted, ends:\n%s\n(end of output)",
		text.Code(t.Command), t.Autopsy.Verdict, text.Tail(strings.Join(end, "\n"), maxFailureBytes))
}
