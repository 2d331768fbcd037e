package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/text"
)

// clone is an attempt's checkout, and what the hub has of its branch.
type clone struct {
	cache   *worktree.Copy
	gateway gateway
	base    forge.Branch
	// start is the commit that was checked out, and pushed the branch's commit at the hub, if it has one.
	start, pushed string
	// theirs is what someone else has pushed to the branch meanwhile, which every push must contain.
	theirs string
	// handed is the clone's commit when it was last pushed.
	handed string
}

func (a *attempt) workDir() string { return filepath.Join(a.dir, "work") }

// makeClone checks out the issue's branch, a new one from the base, or the commit to be reviewed.
func (a *attempt) makeClone(ctx context.Context) error {
	c := &a.clone
	if err := errors.Join(worktree.Remove(a.dir), os.MkdirAll(a.dir, 0o700)); err != nil {
		return err
	}
	if err := a.fetch(ctx); err != nil {
		return err
	}
	c.start = cmp.Or(c.pushed, c.base.Commit)
	if a.reviews() {
		c.start = a.claim.Commit
		if err := need(ctx, c.cache, c.gateway, c.start); err != nil {
			return err
		}
	}
	c.handed = c.start
	if err := c.cache.Checkout(ctx, a.workDir(), cmp.Or(a.claim.Branch, "review"), c.start, a.opts.Name); err != nil {
		return err
	}
	if left := leftCommit(a.claim); left != "" {
		if err := need(ctx, c.cache, c.gateway, left); err != nil {
			a.note("the last holder's commit cannot be fetched: " + err.Error())
		}
	}
	// The agent can do without what the hub does not serve.
	return c.cache.Fill(ctx, cachedGateway{c.gateway, a}, a.workDir(), c.start, func(dir string, why error) {
		a.note(fmt.Sprintf("some files of %s are missing: %v", strings.Replace(dir, a.workDir(), ".", 1), why))
	})
}

func (a *attempt) fetch(ctx context.Context) error {
	a.folder.fetching.Lock()
	defer a.folder.fetching.Unlock()
	c := &a.clone
	if c.gateway.branch == "" {
		origin, err := c.gateway.Origin(ctx)
		if err != nil {
			return err
		}
		c.gateway.branch = origin.DefaultBranch
	}
	if err := c.cache.Fetch(ctx, c.gateway); err != nil {
		return err
	}
	tips, err := c.cache.Tips()
	if c.base.Commit == "" { // It stays the one that the clone was given.
		c.base = forge.Branch{Name: c.gateway.branch, Commit: tips[c.gateway.branch]}
	}
	if c.pushed = tips[a.claim.Branch]; err == nil && c.base.Commit == "" {
		return fmt.Errorf("the repository has no branch %s", c.base.Name)
	}
	c.theirs = cmp.Or(tips[a.claim.Branch+"-forge"], c.theirs)
	return err
}

// need fetches a commit that the cache lacks by its id, as it must one that is on no branch.
func need(ctx context.Context, cache *worktree.Copy, from gateway, commit string) error {
	if cache.Require(ctx, commit) == nil {
		return nil
	}
	return cache.FetchCommit(ctx, from, commit)
}

// cachedGateway is a repository at the hub, whose submodules go to the runner's cache.
type cachedGateway struct {
	gateway
	attempt *attempt
}

// Open implements [worktree.Parent].
func (g cachedGateway) Open(ctx context.Context, link worktree.Link) (*worktree.Copy, worktree.Parent, error) {
	cache, from := g.attempt.folder.copies.Submodule(cacheKey(g.attempt.claim), link.URL), g.submodule(link.URL)
	if cache.Require(ctx, link.Commit) != nil {
		if err := cache.Fetch(ctx, from); err != nil {
			return nil, nil, err
		}
	}
	return cache, cachedGateway{from, g.attempt}, need(ctx, cache, from, link.Commit)
}

// cloneBox returns a sandbox that has the clone as its working folder, and the objects that it borrows.
func (a *attempt) cloneBox() sandbox.Box {
	box := a.box()
	box.Dir = a.seenAt(a.workDir())
	box.Mounts = []sandbox.Mount{a.mount(filepath.Join(a.clone.cache.Dir, "objects"), false), a.mount(a.workDir(), true)}
	return box
}

// commit commits what the agent left. The cache then has the clone's commit.
func (a *attempt) commit(ctx context.Context) (worktree.Committed, error) {
	checkout := worktree.Worktree{Box: a.cloneBox(), Base: a.clone.base.Commit, Dir: a.workDir()}
	checkout.Box.Limits = sandbox.Limits{} // The work of an agent that has passed one must still be saved.
	subject := cmp.Or(text.Shorten(text.Line(text.Defuse(a.claim.Issue.Title)), 200), "Work on the issue")
	return checkout.CommitAll(ctx, a.clone.cache, a.claim.Branch, subject, fmt.Sprintf("refs/leasehub/slots/%d", a.slot))
}

// push moves the branch to a commit of the clone, over whatever the agent has rewritten. What
// someone else has pushed meanwhile is merged in, or is a *worktree.ConflictError.
func (a *attempt) push(ctx context.Context, commit string) error {
	c := &a.clone
	for {
		joined, err := c.withTheirs(ctx, commit, a.opts.Name)
		if err != nil {
			return err
		}
		if joined != c.pushed {
			err = c.cache.Push(ctx, c.gateway, a.claim.Branch, joined, c.pushed)
		}
		if err == nil {
			c.pushed, c.handed = joined, commit
			return nil
		}
		before, theirs := c.pushed, c.theirs
		if unfetched := a.fetch(ctx); unfetched != nil {
			return unfetched
		}
		if c.pushed != before && c.pushed != joined { // The latter is a push whose answer was lost.
			c.theirs = cmp.Or(c.pushed, c.theirs)
		}
		if c.pushed == before && c.theirs == theirs {
			return err
		}
	}
}

func (c *clone) withTheirs(ctx context.Context, commit, author string) (string, error) {
	if has, err := c.cache.Contains(ctx, commit, c.theirs); has || err != nil {
		return commit, err
	}
	tree, err := c.cache.MergeTrees(ctx, commit, c.theirs)
	if err != nil {
		return "", fmt.Errorf("someone else pushed %s to the branch, which must be merged: %w", c.theirs, err)
	}
	return c.cache.Commit(ctx, tree, author, "Merge what was pushed meanwhile", commit, c.theirs)
}

// changesBase reports whether a commit has anything that the base lacked when the two parted.
func (c *clone) changesBase(ctx context.Context, commit string) (bool, error) {
	changes, err := c.cache.ChangesSince(ctx, c.base.Commit, commit)
	return len(changes) > 0, err
}
