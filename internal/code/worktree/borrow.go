package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Borrow lets a new copy read the objects of another, if that exists, so that its first
// fetch is small. No sandbox has the lender, so no run may start from the copy.
func (c *Copy) Borrow(ctx context.Context, lender *Copy) error {
	objects, err := filepath.Abs(filepath.Join(lender.Dir, "objects"))
	if _, missing := os.Stat(objects); err != nil || errors.Is(missing, fs.ErrNotExist) {
		return err
	}
	return c.writing(ctx, func() error {
		if shallow, missing := os.ReadFile(filepath.Join(lender.Dir, "shallow")); missing == nil {
			err = os.WriteFile(filepath.Join(c.Dir, "shallow"), shallow, 0o600)
		}
		return errors.Join(err, os.WriteFile(filepath.Join(c.Dir, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600))
	})
}
