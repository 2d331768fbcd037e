package mergequeue

import (
	"context"
	"slices"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
)

// rulesPeriod is how long the forge's rules are taken to hold, unless it refuses a merge.
const rulesPeriod = time.Minute

// baseBranch is the default branch.
type baseBranch struct {
	forge.Branch
	tree string
	// changed has the paths that have changed since earlier commits of it, as far as anyone has asked.
	changed map[string][]string
}

// poll brings the runner's picture of the forge up to date, once each poll_interval, and
// reports whether it did. While nothing changes that takes two requests and no fetch.
func (r *runner) poll(ctx context.Context) (polled bool, err error) {
	began := time.Now()
	if began.Sub(r.polledAt) < r.PollInterval {
		return false, nil
	}
	clear(r.reported)
	if err := retry(ctx, func() error { return r.markChanged(ctx) }); err != nil {
		return false, err
	}
	if err := r.followBase(ctx); err != nil {
		return false, err
	}
	if reader, none := r.project.Rules(); none == nil && r.project.MergeQueue != nil && began.Sub(r.rulesAt) > rulesPeriod {
		var rules forge.MergeRules
		err := retry(ctx, func() (err error) {
			rules, err = reader.MergeRules(ctx, r.base.Name)
			return err
		})
		if err != nil {
			return false, err
		}
		r.rules, r.rulesAt = rules, began
	}
	r.polledAt = began
	return true, nil
}

// markChanged has the pull requests read again that the forge lists as changed.
func (r *runner) markChanged(ctx context.Context) error {
	manager, none := r.project.Pulls()
	if none != nil {
		return nil //nolint:nilerr // A local project's changes show in its branches.
	}
	changed, next, err := manager.ChangedPullRequests(ctx, r.cursor)
	if err != nil {
		return err
	}
	for number, v := range r.views {
		v.stale = v.stale || r.cursor == "" || slices.Contains(changed, number)
	}
	r.cursor = next
	return nil
}

// followBase fetches, unless the forge says that the default branch is where it was.
func (r *runner) followBase(ctx context.Context) error {
	if reader, err := r.project.Reader(); err == nil && r.tips != nil && r.project.Forge != config.Local {
		if now, err := reader.GetBranch(ctx, r.base.Name); err == nil && now == r.base.Branch {
			return nil
		}
	}
	return r.fetch(ctx)
}

// fetch learns where the default branch and all others are now.
func (r *runner) fetch(ctx context.Context) error {
	if err := retry(ctx, func() error { return r.repo.Fetch(ctx, r.project) }); err != nil {
		return err
	}
	head, err := r.repo.Head()
	if err != nil {
		return err
	}
	if head != r.base.Branch {
		tree, err := r.repo.Tree(ctx, head.Commit)
		if err != nil {
			return err
		}
		r.base = baseBranch{head, tree, make(map[string][]string)}
	}
	tips, err := r.repo.Tips()
	if err != nil {
		return err
	}
	for _, v := range r.views {
		v.stale = v.stale || tips[v.Head] != r.tips[v.Head] && tips[v.Head] != v.HeadCommit
	}
	r.tips = tips
	return nil
}
