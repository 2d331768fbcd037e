package publish

import (
	"cmp"
	"context"
	"errors"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/store"
)

// findTakeovers returns a job for each lease that has ended with work in its runs.
func (s *Service) findTakeovers(ctx context.Context) (loop.Jobs, error) {
	unsaved, err := s.Coordinator.Unsaved(ctx)
	found := make(loop.Jobs)
	for id, lease := range unsaved {
		found[id] = func(ctx context.Context) error { return s.takeOver(ctx, id, lease) }
	}
	return found, err
}

// takeOver stops a lease's runs and puts their work on its branch for the next holder.
// Nobody is there to mean a rewrite, so it only ever adds to the branch; what cannot be
// merged into that is kept, and named to the next holder.
func (s *Service) takeOver(ctx context.Context, leaseID string, lease coordinator.LeaseInfo) error {
	left, err := s.Runs.StopAndSave(ctx, leaseID)
	if errors.Is(err, runs.ErrElsewhere) || errors.Is(err, disk.ErrFull) {
		return nil // The lease stays unsaved, and so is found again.
	}
	if err != nil {
		return err
	}
	defer s.lockBranch(lease.ProjectKey, lease.IssueNumber)()
	handover := coordinator.Handover{Failure: left.Failure, NotSaved: left.NotSaved}
	if len(left.Work) == 0 {
		return s.Coordinator.HandOver(ctx, leaseID, handover)
	}
	b, err := s.Read(ctx, lease.ProjectKey, lease.IssueNumber)
	if err != nil {
		return err
	}
	stored, before, unmerged := b.Branch, b.Commit(), ""
	for _, w := range left.Work {
		for _, commit := range []string{w.Head, w.WithFiles} {
			next, err := b.extend(ctx, w, commit)
			if errors.Is(err, forge.ErrConflict) {
				unmerged, err = commit, b.Copy.Keep(ctx, attemptRef(lease)+"-"+commit[:10], commit)
			}
			if err != nil {
				return err
			}
			if next != "" {
				b.Head, b.Unsent = next, true
			}
		}
	}
	if handover.Commit = unmerged; b.Commit() != before {
		handover.Commit = cmp.Or(unmerged, b.Head)
		paths, err := b.pathsOf(ctx, b.Head)
		if err != nil {
			return err
		}
		handover.Publish = func(tx *store.Tx) error { return move(tx, left.Work[0].Owner, lease, b.Head, paths) }
		if err := cmp.Or(keepHeads(ctx, b.Copy, stored), b.Copy.Keep(ctx, attemptRef(lease), b.Head)); err != nil {
			return err
		}
	}
	return s.Coordinator.HandOver(ctx, leaseID, handover)
}

// extend returns a commit that has both the branch and a run's commit, or "" if that adds nothing.
func (b Branch) extend(ctx context.Context, w runs.Work, commit string) (string, error) {
	for _, known := range []string{b.Base.Commit, w.Start, cmp.Or(b.Commit(), b.Base.Commit)} {
		if old, err := b.Copy.Contains(ctx, known, commit); old || err != nil {
			return "", err
		}
	}
	if ahead, err := b.Copy.Contains(ctx, commit, b.Commit()); ahead || err != nil {
		return commit, err
	}
	tree, err := b.Copy.MergeTrees(ctx, b.Commit(), commit)
	if err != nil {
		return "", err
	}
	return b.Copy.Commit(ctx, tree, w.Owner.Name, "Merge the saved work of "+w.RunID, b.Commit(), commit)
}
