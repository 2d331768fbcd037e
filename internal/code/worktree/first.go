package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
)

// Prefetch makes a copy's first fetch, unless it has had one. Unlike Fetch it stops when ctx ends.
func (c *Copy) Prefetch(ctx context.Context, source Source) error {
	c.remote.Lock()
	defer c.remote.Unlock()
	if _, never := os.Stat(filepath.Join(c.Dir, "packed-refs")); never == nil {
		return nil
	}
	began := time.Now()
	err := c.fetch(ctx, source)
	if ctx.Err() == nil {
		c.fetches.record(began, err)
	}
	return err
}

// FetchForWork is FetchWithin for a caller who is about to make commits. A repository that has
// none at all is given an empty one, as a branch and its pull request need something to start from.
func (c *Copy) FetchForWork(ctx context.Context, source Source, timeout time.Duration) error {
	if err := c.FetchWithin(ctx, source, timeout); err != nil {
		return err
	}
	if _, unborn := c.Head(); unborn == nil {
		return nil
	}
	if refs, err := c.refs("refs/heads/", "refs/tags/"); len(refs) > 0 || err != nil {
		return err
	}
	origin, err := source.Origin(ctx)
	if err != nil {
		return err
	}
	var tree []byte
	err = c.writing(ctx, func() (err error) {
		tree, err = c.repo().Output(ctx, "mktree")
		return err
	})
	if err != nil {
		return err
	}
	root, err := c.Commit(ctx, strings.TrimSpace(string(tree)), "Leasehub", "Start the repository")
	if err == nil {
		err = c.PushAll(ctx, source, Move{Branch: origin.DefaultBranch, To: root, noFiles: true})
	}
	if errors.Is(err, forge.ErrConflict) { // Someone else was first.
		return c.FetchWithin(ctx, source, timeout)
	}
	return err
}
