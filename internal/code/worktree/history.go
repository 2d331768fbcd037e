package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/git"
)

// ask runs a command that prints one line, or ends with status 1 for "no such thing".
func (c *Copy) ask(ctx context.Context, args ...string) (answer string, found bool, err error) {
	out, err := c.repo().Output(ctx, args...)
	if git.ExitCode(err) == 1 {
		return "", false, nil
	}
	return strings.TrimSpace(string(out)), err == nil, err
}

// Resolve returns the full id that a revision stands for, or "" if the copy has no
// such thing. The revision must be the hub's own words, not a caller's.
func (c *Copy) Resolve(ctx context.Context, revision string) (string, error) {
	id, _, err := c.ask(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
	return id, err
}

// Tree returns the tree of a commit, or "" if the copy lacks that.
func (c *Copy) Tree(ctx context.Context, commit string) (string, error) {
	return c.Resolve(ctx, commit+"^{tree}")
}

// Contains reports whether part is commit or one of its ancestors. Every commit contains "".
func (c *Copy) Contains(ctx context.Context, commit, part string) (bool, error) {
	if part == "" || part == commit {
		return true, nil
	}
	_, is, err := c.ask(ctx, "merge-base", "--is-ancestor", part, commit)
	return is, err
}

// Fork returns the commit of base at which head parted from it, or base itself if they share none.
func (c *Copy) Fork(ctx context.Context, base, head string) (string, error) {
	fork, related, err := c.ask(ctx, "merge-base", base, head)
	if !related {
		return base, err
	}
	return fork, nil
}

// TrustedFork is Fork, if that is one commit and the hub has seen the default branch at
// it. Otherwise it is the default branch's own commit: what merely lies in its history
// may have been undone before anyone looked.
func (c *Copy) TrustedFork(ctx context.Context, base forge.Branch, head string) (string, error) {
	fork, _, err := c.ask(ctx, "merge-base", "--all", base.Commit, head)
	if err != nil || fork == base.Commit {
		return base.Commit, err
	}
	seen, _, err := c.ask(ctx, "rev-list", "--walk-reflogs", "refs/heads/"+base.Name, "--")
	if !slices.Contains(strings.Fields(seen), fork) {
		return base.Commit, err
	}
	return fork, nil
}

// Has reports whether the copy has a commit. It remembers a yes, since no object is ever dropped.
func (c *Copy) Has(ctx context.Context, commit string) (bool, error) {
	c.mu.Lock()
	known := c.present[commit]
	c.mu.Unlock()
	if known {
		return true, nil
	}
	found, err := c.Resolve(ctx, commit+"^{commit}")
	if found == commit {
		c.remember(commit)
	}
	return found != "", err
}

func (c *Copy) remember(commit string) {
	const most = 4096
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.present == nil || len(c.present) == most {
		c.present = make(map[string]bool)
	}
	c.present[commit] = true
}

// Require gives forge.ErrRejected unless the copy has a commit, given by its full id.
func (c *Copy) Require(ctx context.Context, commit string) error {
	if has, err := c.Has(ctx, commit); has || err != nil {
		return err
	}
	return fmt.Errorf("%w: the hub's copy of the repository lacks %s, as it may any commit of a fork", forge.ErrRejected, commit)
}
