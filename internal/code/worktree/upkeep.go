package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A copy is repacked once it has about this many loose objects, or this many packs.
const (
	maxLooseObjects = 256
	maxPacks        = 16
)

// Repack gathers the copy's objects into a few packs, if they are scattered. It drops no
// object, whether or not a ref leads to it, since worktrees borrow them. It rewrites only
// the smaller packs, so its cost follows what has been added and not the repository's size.
func (c *Copy) Repack(ctx context.Context) error {
	// Objects spread evenly over 256 folders, so a few of those tell the total.
	const sampled = 16
	loose, _ := filepath.Glob(filepath.Join(c.Dir, "objects", "0?", "*"))
	packs, _ := filepath.Glob(filepath.Join(c.Dir, "objects", "pack", "*.pack"))
	if len(loose)*256/sampled < maxLooseObjects && len(packs) < maxPacks {
		return nil
	}
	return c.write(ctx, c.repo("pack.threads=1"), []string{"repack", "--quiet", "-d", "-n", "--geometric=2", "--no-write-bitmap-index"})
}

// RemoveLeftovers removes what git began to write and never finished, as when it was killed or the disk was full.
func (c *Copy) RemoveLeftovers(ctx context.Context, olderThan time.Duration) error {
	var left []string
	for _, pattern := range []string{"tmp_objdir-*", "pack/tmp_*", "pack/.tmp-*"} {
		found, _ := filepath.Glob(filepath.Join(c.Dir, "objects", pattern))
		for _, path := range found {
			if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) >= olderThan {
				left = append(left, path)
			}
		}
	}
	if len(left) == 0 {
		return nil
	}
	return c.writing(ctx, func() (err error) {
		for _, path := range left {
			err = errors.Join(err, os.RemoveAll(path))
		}
		return err
	})
}

// Attempts returns the refs that keep attempts, by the number of their issue.
func (c *Copy) Attempts() (map[int][]string, error) {
	refs, err := c.refs(AttemptRefs)
	attempts := make(map[int][]string)
	for ref := range refs {
		issue, _, _ := strings.Cut(strings.TrimPrefix(ref, AttemptRefs), "/")
		if number, other := strconv.Atoi(issue); other == nil {
			attempts[number] = append(attempts[number], ref)
		}
	}
	return attempts, err
}

// Forget deletes refs below refs/leasehub. Their commits stay.
func (c *Copy) Forget(ctx context.Context, refs []string) error {
	if len(refs) == 0 {
		return nil
	}
	var deletions strings.Builder
	for _, ref := range refs {
		fmt.Fprintln(&deletions, "delete", ref)
	}
	c.remote.Lock() // A fetch packs the refs, and would find them locked.
	defer c.remote.Unlock()
	return c.updateRefs(ctx, deletions.String())
}
