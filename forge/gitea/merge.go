package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// GetPullRequest implements [forge.PullRequestManager].
//
// Gitea has one flag, false alike for a conflict, a draft and a check still
// running. So a pull request is Conflicting only if the flag stays false for some
// seconds and both branches have changed the same path.
func (c *Client) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	var p pull
	settled, err := rest.Poll(ctx, c.timeouts.Verdict, func() (done bool, err error) {
		p, err = c.readPull(ctx, number)
		return p.State != sdk.StateOpen || p.Draft || p.inFull().Mergeable == forge.Mergeable, err
	})
	if err != nil {
		return forge.PullRequest{}, err
	}
	out := p.inFull()
	if settled || p.lagging {
		return out, nil
	}
	switch overlap, err := c.overlap(ctx, p); {
	case errors.Is(err, forge.ErrRejected), errors.Is(err, forge.ErrGone):
		// The branches cannot be compared, which leaves it undecided.
	case err != nil:
		return forge.PullRequest{}, err
	case overlap:
		out.Mergeable = forge.Conflicting
	}
	return out, nil
}

// overlap reports whether the two branches have changed the same path since they
// parted, or one a file where the other has a folder.
func (c *Client) overlap(ctx context.Context, p pull) (bool, error) {
	parted, err := c.mergeBase(ctx, p.Base.Sha, p.Head.Sha)
	if err != nil {
		return false, err
	}
	ours, err := c.trees().Changes(ctx, parted, p.Base.Sha)
	if err != nil {
		return false, err
	}
	theirs, err := c.trees().Changes(ctx, parted, p.Head.Sha)
	if err != nil {
		return false, err
	}
	return touches(ours, theirs) || touches(theirs, ours), nil
}

// touches reports whether any of b lies at or below a path of a.
func touches(a, b []object.Change) bool {
	changed := map[string]bool{}
	for _, change := range a {
		changed[change.Path] = true
	}
	for _, change := range b {
		for at := change.Path; at != path.Dir(at); at = path.Dir(at) {
			if changed[at] {
				return true
			}
		}
	}
	return false
}

// MergePullRequest implements [forge.PullRequestManager]. If Gitea is still not
// ready after half a minute, it gives ErrUnavailable.
func (c *Client) MergePullRequest(ctx context.Context, number int, headCommit string, method forge.MergeMethod) error {
	return c.MergeOnto(ctx, number, headCommit, "", method)
}

// MergeOnto implements [forge.BaseMerger].
func (c *Client) MergeOnto(ctx context.Context, number int, headCommit, baseCommit string, method forge.MergeMethod) error {
	if err := rest.CheckMerge(headCommit, method); err != nil {
		return err
	}
	return c.timeouts.AwaitMerge(ctx, number, func() (bool, error) {
		p, err := c.readPull(ctx, number)
		if err != nil {
			return false, err
		}
		// A merge before the ref has followed would leave it at the old head for good.
		if err := rest.Obstacle(p.inFull(), headCommit); err != nil || p.lagging {
			return false, err
		}
		if err := rest.CheckBase(ctx, c, p.Base.Name, baseCommit); err != nil {
			return false, err
		}
		if merged, err := c.tryMerge(ctx, p, method); merged || err != nil {
			return merged, err
		}
		// Gitea asks to try again later for a conflict too.
		now, err := c.GetPullRequest(ctx, number)
		if err != nil {
			return false, err
		}
		return false, rest.Obstacle(now, headCommit)
	})
}

// tryMerge gives false and no error for a refusal that applied nothing and may pass.
func (c *Client) tryMerge(ctx context.Context, p pull, method forge.MergeMethod) (merged bool, err error) {
	release, err := c.locks.Take(ctx, p.Base.Name)
	if err != nil {
		return false, err
	}
	defer release()
	err = postForNothing(ctx, c, fmt.Sprintf("/pulls/%d/merge", p.Index),
		sdk.MergePullRequestOption{Style: sdk.MergeStyle(method), HeadCommitId: p.Head.Sha})
	switch {
	case rest.Refused(err, http.StatusMethodNotAllowed, "try again later"),
		rest.Refused(err, http.StatusConflict, "out of date"), // the head or the base has just moved
		rest.Status(err) == http.StatusNotFound:               // it has just been closed
		return false, nil
	case rest.Refused(err, http.StatusMethodNotAllowed, "not allowed to merge"):
		return false, fmt.Errorf("%w: the token's user may not merge into %s; give it write access, and a place among those who may merge if the branch is protected",
			forge.ErrForbidden, p.Base.Name)
	case rest.Refused(err, http.StatusMethodNotAllowed, "behind the base branch"):
		return false, c.confirmBehind(ctx, p)
	case rest.Refused(err, http.StatusConflict, rest.NoReason):
		return false, fmt.Errorf("%w: pull request %d conflicts with %s", forge.ErrUnmergeable, p.Index, p.Base.Name)
	case rest.Status(err) == http.StatusInternalServerError:
		return false, cmp.Or(c.openDependencies(ctx, int(p.Index)), err)
	}
	return err == nil, err
}

// openDependencies is the refusal of a pull request that has any, which Gitea gives as a bare
// 500 before it merges anything. It is nil if none can be shown, and the outcome stays unknown.
func (c *Client) openDependencies(ctx context.Context, number int) error {
	blockers, _ := c.Blockers(ctx, number)
	var open []string
	for _, blocker := range blockers {
		if is, _ := c.IsOpen(ctx, blocker); is {
			open = append(open, blocker.String())
		}
	}
	if len(open) == 0 {
		return nil
	}
	return fmt.Errorf("%w: pull request %d depends on %s, which must first be closed or taken off its dependencies", forge.ErrRejected, number, strings.Join(open, ", "))
}

// confirmBehind returns nil if the head does contain the base. Gitea counts how far
// behind a pull request is some time after a push, and until then goes by the old count.
func (c *Client) confirmBehind(ctx context.Context, p pull) error {
	parted, err := c.mergeBase(ctx, p.Base.Sha, p.Head.Sha)
	if err != nil || parted == p.Base.Sha {
		return err
	}
	return rest.Behind(int(p.Index), p.Base.Name)
}
