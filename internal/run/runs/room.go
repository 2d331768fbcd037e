package runs

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// RemoveLeftovers deletes the temporary packs that failed writes have left in the hub's copies.
func (s *Service) RemoveLeftovers(ctx context.Context) (err error) {
	for _, p := range s.Registry.List() {
		err = errors.Join(err, s.Copies.Of(p.Key).RemoveLeftovers(ctx), s.Copies.Quarantine(p.Key).RemoveLeftovers(ctx))
	}
	return err
}

// saving runs a save of a run's work so that it leaves the store room. One that does not
// fit is a [disk.ErrFull], and leaves no temporary pack.
func (s *Service) saving(ctx context.Context, r Run, save func(context.Context) error) error {
	err := s.Disk.Guard(ctx, save)
	if errors.Is(err, disk.ErrFull) {
		if err := errors.Join(s.Disk.Release(), s.SaveRepo(r).RemoveLeftovers(context.WithoutCancel(ctx))); err != nil {
			s.Log.Warn("cannot remove temporary packs", "run", r.ID, "error", err)
		}
	}
	return err
}

// makeRoomToSave empties the /tmp of a run that takes no more commands, if the disk is full. It is never saved.
func (s *Service) makeRoomToSave(r Run) error {
	if s.Disk.Check() == nil {
		return nil
	}
	return errors.Join(s.Disk.Release(), empty(r.tmpDir()))
}

func empty(dir string) error { return errors.Join(worktree.Remove(dir), os.MkdirAll(dir, 0o700)) }

var errNoRoomToSave = api.NewError(api.Unavailable, disk.ErrFull.Error()+": the run's work does not fit in the hub's copy, so its worktree stays",
	"Remove its large files with run_bash, or have whoever runs the hub free some space; then call again. To give the work up, call delete_run with discard")

// A Shortage is the work of an ended lease that waits for room on the disk.
type Shortage struct {
	Project     string
	IssueNumber int
	Reason      string

	disk disk.Shortage
}

// Shortages returns the takeovers that wait for room.
func (s *Service) Shortages() (all []Shortage) {
	for _, shortage := range s.shortages.Range {
		all = append(all, shortage.(Shortage))
	}
	return all
}

// onceThereIsRoom runs the save of a takeover, unless that did not fit before and the disk
// has no more room now. It tells a person the first time.
func (s *Service) onceThereIsRoom(ctx context.Context, r Run, save func() error) error {
	earlier, told := s.shortages.Load(r.ID)
	if last, ok := earlier.(Shortage); ok && r.HasWorktree() && s.Disk.Lasts(last.disk) {
		return disk.ErrFull
	}
	failure := save()
	if !errors.Is(failure, disk.ErrFull) {
		s.shortages.Delete(r.ID)
		return failure
	}
	shortage := s.Disk.NoteShortage()
	reason := fmt.Sprintf("%v: the work of %s does not fit in the %s that is free. It stays in the run's worktree, and is saved once there is room", disk.ErrFull, r.ID, text.Size(shortage.Free))
	if !told {
		s.Log.Error("cannot save the work of an ended lease", "cause", reason)
		if err := s.DB.Write(ctx, func(tx *store.Tx) error { return r.record(tx, events.DiskFull, events.Hub, reason) }); err != nil {
			return err
		}
	}
	s.shortages.Store(r.ID, Shortage{r.Project, r.IssueNumber, reason, shortage})
	return failure
}
