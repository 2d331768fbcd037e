package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/leasehub/leasehub/internal/identity"
)

// Quarantine returns the repository for a project's work that no person has approved.
// It borrows the objects of the project's copy, and lends none.
func (c *Copies) Quarantine(project identity.Key) *Copy {
	return c.at("review/"+string(project), c.Of(project))
}

// Release copies the commit at a ref of a quarantine, with its history, into the project's copy.
func (c *Copy) Release(ctx context.Context, ref string) error {
	objects, err := c.NewLFS(ctx, ref)
	if err := errors.Join(err, c.LFS().CopyTo(ctx, c.parent.LFS(), objects)); err != nil {
		return err
	}
	return c.parent.take(ctx, c.Dir, ref, "")
}

// linkParent gives a quarantine its parent's objects, by a path that outlasts a move of the data folder.
func (c *Copy) linkParent() error {
	shared := path.Join("..", "..", "..", filepath.Base(c.parent.Dir), "objects")
	err := maybe.WriteFile(filepath.Join(c.Dir, "objects", "info", "alternates"), []byte(shared+"\n"), 0o600)
	if shallow, missing := os.ReadFile(filepath.Join(c.parent.Dir, "shallow")); missing == nil && err == nil {
		err = maybe.WriteFile(filepath.Join(c.Dir, "shallow"), shallow, 0o600)
	}
	return err
}
