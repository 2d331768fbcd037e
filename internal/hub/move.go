package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/store"
)

// ErrRunning means that a hub has the data folder.
var ErrRunning = errors.New("a hub is running")

// ErrMoved means that the SQLite database is out of date, since MoveDatabase has copied it.
var ErrMoved = errors.New("the SQLite database was moved to PostgreSQL")

// MoveDatabase copies a stopped hub's SQLite database to the empty PostgreSQL one at
// a URL, and returns the number of rows. No hub can start meanwhile.
func MoveDatabase(ctx context.Context, cfg *config.Config, databaseURL string) (rows int64, err error) {
	lock := folderLock(cfg)
	if locked, err := lock.TryLock(); err != nil {
		return 0, err
	} else if !locked {
		return 0, fmt.Errorf("%w on %s; stop it first", ErrRunning, cfg.DataDir)
	}
	defer lock.Close()
	source, err := OpenStore(ctx, cfg)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	target, err := store.OpenPostgres(ctx, databaseURL)
	if err != nil {
		return 0, err
	}
	defer target.Close()

	// Before the copy, so that no crash leaves two databases that can grant the same issue.
	if err := os.WriteFile(movedFile(cfg), nil, 0o600); err != nil {
		return 0, err
	}
	if rows, err = source.CopyTo(ctx, target); err != nil {
		return 0, errors.Join(err, os.Remove(movedFile(cfg)))
	}
	return rows, nil
}

func movedFile(cfg *config.Config) string { return filepath.Join(cfg.DataDir, "leasehub.db.moved") }

func refuseIfMoved(cfg *config.Config) error {
	if _, err := os.Stat(movedFile(cfg)); err == nil {
		return fmt.Errorf("%w; set database in the config or, to go back to SQLite as it was then, delete %s", ErrMoved, movedFile(cfg))
	}
	return nil
}
