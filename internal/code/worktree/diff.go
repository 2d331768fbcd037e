package worktree

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/internal/text"
)

// Change is a path that differs between two commits. A rename is two changes.
type Change struct {
	Path string
	// Mode and Object are the later commit's, and all zeros if it lacks the path.
	Mode, Object string
}

// Changes compares two commits.
func (c *Copy) Changes(ctx context.Context, from, to string) ([]Change, error) {
	return c.changes(ctx, from, to)
}

// ChangesSince is Changes from where a commit parted from base.
func (c *Copy) ChangesSince(ctx context.Context, base, commit string) ([]Change, error) {
	if changes, notOneFork := c.changes(ctx, "--merge-base", base, commit); notOneFork == nil {
		return changes, nil
	}
	fork, err := c.Fork(ctx, base, commit)
	if err != nil {
		return nil, err
	}
	return c.changes(ctx, fork, commit)
}

func (c *Copy) changes(ctx context.Context, between ...string) ([]Change, error) {
	out, err := c.repo().Output(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"}, between, []string{"--"})...)
	records := strings.Split(string(out), "\x00")
	var changes []Change
	for i := 0; i+1 < len(records) && err == nil; i += 2 {
		fields := strings.Fields(records[i]) // :old-mode new-mode old-id new-id status
		changes = append(changes, Change{Path: records[i+1], Mode: fields[1], Object: fields[3]})
	}
	return changes, err
}

// FileStat is how one file differs between two commits. A rename is two.
type FileStat struct {
	Path                 string
	Additions, Deletions int
	Binary               bool
}

// Stats compares two commits.
func (c *Copy) Stats(ctx context.Context, from, to string) ([]FileStat, error) {
	out, err := c.repo().Output(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--numstat", from, to, "--")
	var stats []FileStat
	for record := range strings.SplitSeq(string(out), "\x00") {
		if fields := strings.SplitN(record, "\t", 3); len(fields) == 3 {
			stat := FileStat{Path: fields[2], Binary: fields[0] == "-"}
			stat.Additions, _ = strconv.Atoi(fields[0]) // A binary file has dashes.
			stat.Deletions, _ = strconv.Atoi(fields[1])
			stats = append(stats, stat)
		}
	}
	return stats, err
}

// Diff returns the first limit bytes of the diff between two commits, of some paths or of all.
func (c *Copy) Diff(ctx context.Context, from, to string, limit int, paths ...string) (Excerpt, error) {
	diff, err := c.repo().Stream(ctx, append([]string{"diff", "--no-ext-diff", "--no-textconv", "--text", from, to, "--"}, paths...)...)
	if err != nil {
		return Excerpt{}, err
	}
	start, err := io.ReadAll(io.LimitReader(diff, int64(limit)+1))
	head, rest := text.Cut(string(start), limit)
	return Excerpt{head, rest != ""}, errors.Join(err, diff.Close())
}

// OpenDiff streams the diff between two commits, of some paths or of all.
func (c *Copy) OpenDiff(ctx context.Context, from, to string, paths ...string) (io.ReadCloser, error) {
	return c.repo().Stream(ctx, append([]string{"diff", "--no-ext-diff", "--no-textconv", from, to, "--"}, paths...)...)
}
