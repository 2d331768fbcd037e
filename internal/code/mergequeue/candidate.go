package mergequeue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/worktree"
)

// author is the name in the commits that the queue makes.
const author = "Leasehub"

// newCandidate makes a commit that no CI has seen, whatever its tree.
func (r *runner) newCandidate(ctx context.Context, name, tree, subject string, parents ...string) (candidate, error) {
	commit, err := r.repo.Commit(ctx, tree, author, subject+"\n\nCandidate: "+rand.Text(), parents...)
	c := candidate{Tree: tree, Commit: commit, StartedAt: time.Now()}
	if len(r.checks()) > 0 {
		c.Branch = fmt.Sprintf("%s%s-%.10s", branches.QueuePrefix, name, commit)
	}
	return c, err
}

// updateOf returns the candidate that is to be the pull request's own head: the one that it
// has, if that is up to date and has not failed, and otherwise a merge of the default branch.
func (r *runner) updateOf(ctx context.Context, e *entry, tree string, retry bool) (c candidate, err error) {
	current, err := r.repo.Contains(ctx, e.head, r.base.Commit)
	switch {
	case err != nil:
		return c, err
	case current && !retry:
		c = candidate{Tree: tree, Commit: e.head, StartedAt: time.Now(), Branch: fmt.Sprintf("%s%d-%.10s", branches.QueuePrefix, e.number, e.head)}
	case r.viewOf(e).FromFork() && current:
		return r.newCandidate(ctx, fmt.Sprint(e.number), tree, "Run the checks once more", e.head)
	case r.viewOf(e).FromFork():
		return c, r.block(ctx, e, failed, fmt.Sprintf("it must be up to date with %s, and the hub cannot push to a fork", r.base.Name))
	case current:
		c, err = r.newCandidate(ctx, fmt.Sprint(e.number), tree, "Run the checks once more", e.head)
	default:
		c, err = r.newCandidate(ctx, fmt.Sprint(e.number), tree, fmt.Sprintf("Merge %s into %s", r.base.Name, r.viewOf(e).Head), e.head, r.base.Commit)
	}
	// What the forge requires runs on the pull request, so only other checks need a branch of the queue.
	if c.Update = true; !slices.ContainsFunc(r.checks(), func(name string) bool { return !slices.Contains(r.rules.RequiredChecks, name) }) {
		c.Branch = ""
	}
	return c, err
}

// startAll has every candidate judged that is not being judged yet.
func (r *runner) startAll(ctx context.Context, window []*entry) error {
	var unpushed []*entry
	for _, e := range window {
		if e.candidate.Update && e.candidate.Commit != e.head {
			if err := r.updateBranch(ctx, e); err != nil {
				return err
			}
		}
		if len(r.checks()) == 0 && e.state == api.MergeTesting {
			_, err := r.verdictOnEntry(ctx, e)
			if _, own := faultOfCandidate(err); err != nil && !own { // Act deals with that.
				return err
			}
		}
		if c := e.candidate; c.Branch != "" && r.tips[c.Branch] != c.Commit {
			unpushed = append(unpushed, e)
		}
	}
	return r.pushCandidates(ctx, unpushed...)
}

// pushCandidates starts the time that their checks may take. It blocks the first entry
// whose candidate the forge will not have, so that the others go on.
func (r *runner) pushCandidates(ctx context.Context, entries ...*entry) error {
	var all []candidate
	for _, e := range entries {
		all = append(all, e.candidate)
	}
	err := r.push(ctx, all...)
	if errors.Is(err, forge.ErrRejected) && len(entries) == 1 {
		return r.block(ctx, entries[0], failed, err.Error())
	}
	if errors.Is(err, forge.ErrRejected) {
		if err := r.fetch(ctx); err != nil {
			return err
		}
		if err := r.pushCandidates(ctx, entries[0]); err != nil || entries[0].state == api.MergeBlocked {
			return err
		}
		return r.pushCandidates(ctx, entries[1:]...)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].candidate.StartedAt = time.Now()
		err = r.write(ctx, entries[i].save)
	}
	return err
}

// push puts those candidates on the forge that are not there.
func (r *runner) push(ctx context.Context, candidates ...candidate) error {
	var moves []worktree.Move
	for _, c := range candidates {
		if c.Branch != "" && r.tips[c.Branch] != c.Commit {
			moves = append(moves, worktree.Move{Branch: c.Branch, From: r.tips[c.Branch], To: c.Commit})
		}
	}
	if len(moves) == 0 {
		return nil
	}
	if err := retry(ctx, func() error { return r.repo.PushAll(ctx, r.project, moves...) }); err != nil {
		return fmt.Errorf("pushing to %s: %w", branches.QueuePrefix, err)
	}
	for _, m := range moves {
		r.tips[m.Branch] = m.To
	}
	return nil
}

// updateBranch moves a pull request's branch to its candidate, unless someone has pushed to it.
func (r *runner) updateBranch(ctx context.Context, e *entry) error {
	v := r.viewOf(e)
	err := r.repo.Push(ctx, r.project, v.Head, e.candidate.Commit, e.head)
	if v.stale = true; errors.Is(err, forge.ErrRejected) {
		return r.block(ctx, e, failed, fmt.Sprintf("it must be up to date with %s, and the update was %v", r.base.Name, err))
	}
	if err != nil {
		return err
	}
	v.HeadCommit, v.Checks, v.headSince, v.update, v.metRed = e.candidate.Commit, nil, time.Now(), false, false
	e.candidate.StartedAt = time.Now()
	return r.followHead(ctx, e, v)
}
