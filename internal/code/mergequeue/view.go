package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/pullinfo"
	"github.com/leasehub/leasehub/internal/code/worktree"
)

// A view is what the runner has last learnt of an entry's change.
type view struct {
	pullinfo.Pull
	// stale says that it must be read again. Failures counts how often in a row that has failed.
	stale       bool
	failures    int
	completedAt time.Time // of the work that it was read for
	headSince   time.Time

	merged trialMerge
	// update says that its branch must take in the default branch before it can land.
	update bool
	// metRed says that a check of its head has failed while it failed on the default branch too.
	metRed bool
	// refusedAt is the pull request's UpdatedAt when the forge refused to merge it.
	refusedAt time.Time
	// unanswered counts the merges in a row that had no clear outcome. Repushed says that
	// the branch has been updated because of those.
	unanswered int
	repushed   bool
	seenQueued bool // in the forge's own queue
}

// maxReadFailures is how often a change may be unreadable before the others go on without it.
const maxReadFailures = 3

func (v *view) unreadable() bool { return v.failures >= maxReadFailures }

// A trialMerge is a head merged into the default branch alone.
type trialMerge struct {
	head, base string
	tree       string
	paths      []string // that it changes
	conflict   *worktree.ConflictError
}

func (r *runner) viewOf(e *entry) *view {
	v := r.views[e.number]
	if v == nil {
		v = &view{stale: true}
		r.views[e.number] = v
	}
	if at := r.work[e.number].CompletedAt; !at.Equal(v.completedAt) {
		v.completedAt, v.stale = at, true
	}
	return v
}

// read brings a view up to date, and has the head's commits in the hub's copy.
func (r *runner) read(ctx context.Context, e *entry, v *view) error {
	var pull pullinfo.Pull
	err := retry(ctx, func() (err error) {
		pull, err = r.readPull(ctx, e)
		return err
	})
	if err != nil {
		return err
	}
	if pull.HeadCommit == v.HeadCommit {
		pull.Checks = v.Checks
	} else {
		v.headSince, v.update, v.metRed = time.Now(), false, false
	}
	if pull.State == forge.PullOpen && pull.HeadCommit != v.HeadCommit {
		if err := r.fetchHead(ctx, e, pull.HeadCommit); err != nil {
			return err
		}
	}
	v.Pull = pull
	if err := r.readHeadChecks(ctx, v); err != nil {
		return err
	}
	v.stale = false
	return nil
}

func (r *runner) readPull(ctx context.Context, e *entry) (pull pullinfo.Pull, err error) {
	if e.local() {
		return r.readLocal(ctx, e)
	}
	reviews, err := r.project.Reviews()
	if err != nil {
		return pull, err
	}
	pull.PullRequest, err = reviews.PeekPullRequest(ctx, e.number)
	if errors.Is(err, forge.ErrGone) {
		return pullinfo.Pull{PullRequest: forge.PullRequest{State: forge.PullClosed}}, nil
	}
	if err == nil && pull.State == forge.PullOpen && r.project.MergeQueue != nil {
		pull.Reviews, err = reviews.ListReviews(ctx, e.number)
	}
	return pull, err
}

// readLocal takes a change for merged once the default branch has the commit that the runner
// made to land it, or else its head or that head's work.
func (r *runner) readLocal(ctx context.Context, e *entry) (pullinfo.Pull, error) {
	if err := r.fetch(ctx); err != nil {
		return pullinfo.Pull{}, err
	}
	work := r.work[e.number]
	work.Issue, work.Head = e.issue, cmp.Or(work.Head, e.head)
	pull := pullinfo.Pull{PullRequest: localPull(work, r.base.Name, r.tips[branches.Name(e.issue)])}
	for _, commit := range []string{e.merge.Commit, pull.HeadCommit} {
		if known, err := r.has(ctx, commit); !known {
			if err != nil {
				return pull, err
			}
			continue
		}
		if landed, err := r.repo.Contains(ctx, r.base.Commit, commit); landed || err != nil {
			if pull.State, pull.MergeCommit = forge.PullMerged, commit; commit == e.merge.Commit {
				pull.HeadCommit = e.head // Whatever the branch has gained since has not landed.
			}
			return pull, err
		}
	}
	commit, err := r.findHandMerge(ctx, pull.HeadCommit)
	if commit != "" {
		pull.State, pull.MergeCommit = forge.PullMerged, commit
	}
	return pull, err
}

// has reports whether the hub's copy has a commit.
func (r *runner) has(ctx context.Context, commit string) (bool, error) {
	if commit == "" {
		return false, nil
	}
	tree, err := r.repo.Tree(ctx, commit)
	return tree != "", err
}

// fetchHead finds a head that is newer than the last fetch, or is a fork's.
func (r *runner) fetchHead(ctx context.Context, e *entry, head string) error {
	for _, fetch := range []func(context.Context) error{
		r.fetch,
		func(ctx context.Context) error { return r.repo.FetchPull(ctx, r.project, e.number) },
	} {
		if known, err := r.has(ctx, head); known || err != nil {
			return err
		}
		if err := fetch(ctx); err != nil {
			return err
		}
	}
	if known, err := r.has(ctx, head); known || err != nil {
		return err
	}
	return fmt.Errorf("%w: git cannot yet fetch %.10s", forge.ErrUnavailable, head)
}

// readHeadChecks asks only where the answer decides something.
func (r *runner) readHeadChecks(ctx context.Context, v *view) error {
	matters := len(r.rules.RequiredChecks) > 0 || r.project.MergeQueue == nil && r.project.FailedChecksResponse() != config.Ignore
	if !matters || v.State != forge.PullOpen || r.project.Forge == config.Local {
		return nil
	}
	checks, err := r.readChecks(ctx, v.HeadCommit)
	if err == nil {
		v.Checks = checks
	}
	return err
}

// headChecksOpen reports whether a head's checks may yet change what follows. No list of
// changes shows them, so they are read at each poll for that long.
func (r *runner) headChecksOpen(v *view) bool {
	if r.project.MergeQueue != nil && judge(v.Checks, r.rules.RequiredChecks).passed() {
		return false
	}
	return time.Since(v.headSince) < r.timeout() || len(v.ChecksIn(forge.CheckPending)) > 0
}

// timeout is how long a check may take to report.
func (r *runner) timeout() time.Duration {
	if r.project.MergeQueue == nil {
		return time.Hour
	}
	return r.project.MergeQueue.Timeout
}

// tryMerge merges a view's head into the default branch, unless what that has changed since the
// last time cannot matter. Stacking finds the rare conflict that this misses.
func (r *runner) tryMerge(ctx context.Context, v *view) error {
	if last := v.merged; last.head == v.HeadCommit && (last.conflict == nil || last.base == r.base.Commit) {
		if r.base.changed[last.base] == nil && last.base != r.base.Commit {
			paths, err := r.changedPaths(ctx, last.base, r.base.Commit)
			if err != nil {
				return err
			}
			r.base.changed[last.base] = paths
		}
		if !slices.ContainsFunc(last.paths, func(path string) bool { return slices.Contains(r.base.changed[last.base], path) }) {
			return nil
		}
	}
	trial := trialMerge{head: v.HeadCommit, base: r.base.Commit}
	tree, err := r.repo.MergeTrees(ctx, trial.base, trial.head)
	if trial.conflict, _ = errors.AsType[*worktree.ConflictError](err); trial.conflict != nil {
		err = nil
	} else if trial.tree = tree; err == nil {
		trial.paths, err = r.changedPaths(ctx, trial.base, tree)
	}
	if err == nil {
		v.merged = trial
	}
	return err
}

func (r *runner) changedPaths(ctx context.Context, from, to string) ([]string, error) {
	changes, err := r.repo.Changes(ctx, from, to)
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths, err
}
