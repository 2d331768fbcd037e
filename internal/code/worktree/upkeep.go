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

	"github.com/leasehub/leasehub/internal/disk"
)

// A copy is repacked once it has about this many loose objects, or this many packs.
const (
	maxLooseObjects = 256
	maxPacks        = 16
)

// Repack gathers the copy's objects into a few packs, if they are scattered. It drops no
// object, whether or not a ref leads to it, since worktrees borrow them. It rewrites only
// the smaller packs, so its cost follows what has been added and not the repository's size. It waits
// while that could take the disk into its reserve.
func (c *Copy) Repack(ctx context.Context) error {
	// Objects spread evenly over 256 folders, so a few of those tell the total.
	const sampled = 16
	loose, _ := filepath.Glob(filepath.Join(c.Dir, "objects", "0?", "*"))
	packs, _ := filepath.Glob(filepath.Join(c.Dir, "objects", "pack", "*.pack"))
	if len(loose)*256/sampled < maxLooseObjects && len(packs) < maxPacks {
		return nil
	}
	// At worst it writes all of them again.
	if free, err := c.disk.Free(); err == nil && free-c.disk.Bytes < disk.WrittenSince(time.Time{}, []string{filepath.Join(c.Dir, "objects")}) {
		return nil
	}
	return c.write(ctx, c.repo("pack.threads=1"), []string{"repack", "--quiet", "-d", "-n", "--geometric=2", "--no-write-bitmap-index"})
}

// leftoverAge is how long a temporary file of git's must have lain untouched to be nobody's.
const leftoverAge = 10 * time.Minute

// RemoveLeftovers removes what git began to write and never finished, as when it was killed or
// the disk was full. While anything else writes to the copy, it removes only what is old.
func (c *Copy) RemoveLeftovers(ctx context.Context) error {
	find := func() (left []string) {
		for _, pattern := range []string{"tmp_objdir-*", "pack/tmp_*", "pack/.tmp-*", "tmp_obj_*", "??/tmp_obj_*"} {
			found, _ := filepath.Glob(filepath.Join(c.Dir, "objects", pattern))
			left = append(left, found...)
		}
		return left
	}
	if len(find()) == 0 {
		return nil
	}
	return c.writing(ctx, func() (err error) {
		c.mu.Lock() // No write begins meanwhile.
		defer c.mu.Unlock()
		for _, path := range find() {
			if info, gone := os.Stat(path); gone == nil && (c.writers == 1 || time.Since(info.ModTime()) > leftoverAge) {
				err = errors.Join(err, os.RemoveAll(path))
			}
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
