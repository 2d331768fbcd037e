// Package backup copies a data folder while its hub runs. The copy is itself a data
// folder, so to restore it is to put it in the place of the other.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/store"
)

// kept is what a data folder has, beside the database, that cannot be made again. Each
// comes before what it refers to: the hub writes the other way round, so nothing in a copy
// refers to what that copy lacks.
var kept = []string{"hub.id", "notify.secret", "admin.token", "worker.token", "runs", "repos"}

// Write copies a data folder to a new one, with the SQLite database unless that is nil.
// If it fails it leaves nothing.
func Write(ctx context.Context, db *store.DB, dataDir, to string) error {
	if err := os.Mkdir(to, 0o700); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name a new folder", to)
	} else if err != nil {
		return err
	}
	if err := fill(ctx, db, dataDir, to); err != nil {
		return errors.Join(err, worktree.Remove(to))
	}
	return nil
}

func fill(ctx context.Context, db *store.DB, dataDir, to string) (err error) {
	if db != nil {
		if err := db.Backup(ctx, filepath.Join(to, "leasehub.db")); err != nil {
			return err
		}
	}
	c := copier{}
	if c.from, err = os.OpenRoot(dataDir); err != nil {
		return err
	}
	defer c.from.Close()
	if c.to, err = os.OpenRoot(to); err != nil {
		return err
	}
	defer c.to.Close()
	if c.target, err = c.to.Stat("."); err != nil {
		return err
	}
	for _, name := range kept {
		if err := c.copy(ctx, c.from, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
