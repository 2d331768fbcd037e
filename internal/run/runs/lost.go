package runs

import (
	"context"
	"errors"
	"os"

	"github.com/leasehub/leasehub/internal/events"
)

// writeOffIfLost ends a run whose files are gone although no other hub can have them, as
// after a restore of the database alone. It gets an empty folder, its tasks count as
// crashed, and what was saved of it stands. It is cancelled and not deleted, so that a
// worktree which someone puts back later is saved before it is cleared away.
func (s *Service) writeOffIfLost(ctx context.Context, r Run) (Run, error) {
	if _, err := os.Stat(r.dir); !s.OnlyKeeper || !errors.Is(err, os.ErrNotExist) {
		return r, nil
	}
	if r.state != deleted {
		detail := r.ID + ": its files are gone from the data folder"
		end := s.cancel
		if r.kind == verifying {
			end = s.markDeleted
		}
		if err := end(ctx, r, events.Hub, detail); err != nil {
			return r, err
		}
	}
	// Last, so that after a crash it is found again.
	if err := os.MkdirAll(r.artifactsDir(), 0o700); err != nil {
		return r, err
	}
	found, err := s.runs(ctx, `WHERE id = $1`, r.ID)
	if len(found) == 0 {
		return r, err
	}
	return found[0], nil
}

// writeOffLost looks at all runs that should have a worktree.
func (s *Service) writeOffLost(ctx context.Context) error {
	list, err := s.runs(ctx, `WHERE state <> $1`, deleted)
	for _, r := range list {
		_, failure := s.writeOffIfLost(ctx, r)
		err = errors.Join(err, failure)
	}
	return err
}
