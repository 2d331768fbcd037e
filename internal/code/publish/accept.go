package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Holder is a caller with a lease that was live a moment ago.
type Holder struct {
	coordinator.LeaseInfo
	Caller  coordinator.Caller
	LeaseID string
	Project *projects.Project
}

// Hold renews a lease, and refuses unless it is the caller's, live, and in the project.
func (s *Service) Hold(ctx context.Context, caller coordinator.Caller, p *projects.Project, leaseID string) (Holder, error) {
	h := Holder{Caller: caller, LeaseID: leaseID, Project: p}
	err := s.Coordinator.UnderLease(ctx, caller, leaseID, false, func(_ *store.Tx, lease coordinator.LeaseInfo) error {
		if h.LeaseInfo = lease; lease.ProjectKey != p.Key {
			return api.NewError(api.Forbidden, fmt.Sprintf("the lease is in the project %s, not in %s", lease.Project, p.Name), "Work in that project")
		}
		return nil
	})
	return h, err
}

// MayMove refuses any branch but the lease's own.
func (h Holder) MayMove(branch string) error {
	if branch == h.Branch {
		return nil
	}
	return api.NewError(api.Forbidden, "this lease may change only the branch "+h.Branch, "Use that one")
}

// Accept moves the holder's branch from old, which is empty if it does not exist, to a
// commit that the hub's copy has. The lease is checked in the transaction that moves it.
func (s *Service) Accept(ctx context.Context, h Holder, old, commit string) error {
	_, err := s.accept(ctx, h, old, commit)
	return err
}

// AcceptPush is Accept for git, and returns what git is to print. A push does not wait for
// the forge, unless there is reason to think that it will not go there and its holder should hear why.
func (s *Service) AcceptPush(ctx context.Context, h Holder, old, commit string) (remark string, err error) {
	doubtful, err := s.accept(ctx, h, old, commit)
	if err != nil || !doubtful && !s.Copies.Of(h.ProjectKey).Failing(h.Project) {
		return "", err
	}
	b, _ := s.Await(ctx, h.ProjectKey, h.IssueNumber) // The push stands whether or not this can be told.
	if b.Head == "" {
		return "", nil
	}
	return b.Describe(), nil
}

// accept also reports whether the commit may need an approval, or follows one that met an obstacle.
func (s *Service) accept(ctx context.Context, h Holder, old, commit string) (doubtful bool, err error) {
	defer s.lockBranch(h.ProjectKey, h.IssueNumber)()
	b, err := s.Read(ctx, h.ProjectKey, h.IssueNumber)
	if err != nil {
		return false, err
	}
	// A push that brings back what a restore had lost was shown the branch without that.
	if b.Commit() != old && !b.isRestoredBy(ctx, old, commit) {
		return false, api.NewError(api.Conflict, fmt.Sprintf("%s has just moved to %.10s", b.Name, b.Commit()), "Fetch it and try again")
	}
	if err := b.checkKeeps(ctx, commit); err != nil {
		return false, err
	}
	paths, err := b.pathsOf(ctx, commit)
	if err != nil {
		return false, err
	}
	// Forwarding gives a head its attempt's ref, but may not have come to the last attempt's.
	if b.Unsent && b.Ref != attemptRef(h.LeaseInfo) {
		if err := keepHeads(ctx, b.Copy, b.Branch); err != nil {
			return false, err
		}
	}
	err = s.Coordinator.UnderLease(ctx, h.Caller, h.LeaseID, false, func(tx *store.Tx, lease coordinator.LeaseInfo) error {
		return move(tx, h.Caller, lease, commit, paths)
	})
	if err != nil {
		return false, err
	}
	policy := s.Policy(h.Project.Name)
	return b.Problem != "" || policy.Protects(b.Name) || slices.ContainsFunc(paths, policy.IsCI), nil
}

func (b Branch) isRestoredBy(ctx context.Context, old, commit string) bool {
	contains, _ := b.Copy.Contains(ctx, commit, b.Commit())
	return old == b.Tip && contains
}

// checkKeeps refuses a commit that would drop what someone else pushed to the forge.
func (b Branch) checkKeeps(ctx context.Context, commit string) error {
	theirs := b.MustKeep(b.Tip)
	if kept, err := b.Copy.Contains(ctx, commit, theirs); kept || err != nil {
		return err
	}
	return api.NewError(
		api.Conflict,
		fmt.Sprintf("someone else pushed %.10s to %s on the forge, and %.10s does not contain it", theirs, b.Name, commit),
		"Run git fetch and git merge "+theirs)
}

// pathsOf returns the paths that a commit has changed since it parted from the default branch.
func (b Branch) pathsOf(ctx context.Context, commit string) (paths []string, err error) {
	changes, err := b.Copy.ChangesSince(ctx, b.Base.Commit, commit)
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths, err
}

func move(tx *store.Tx, by coordinator.Caller, lease coordinator.LeaseInfo, commit string, paths []string) error {
	err := branches.Change(tx, lease.ProjectKey, lease.IssueNumber, func(row *branches.Branch) error {
		row.Head, row.Ref, row.Unsent, row.PusherID, row.PusherName = commit, attemptRef(lease), true, by.ID, by.Name
		row.Enqueue(tx.Now())
		if err := reviews.AddAuthor(tx, lease.ProjectKey, lease.IssueNumber, by.ID); err != nil {
			return err
		}
		return branches.SetPaths(tx, lease.ProjectKey, lease.IssueNumber, paths)
	})
	if err != nil {
		return err
	}
	return events.Append(tx, events.Event{
		Key: lease.ProjectKey, Number: lease.IssueNumber, Kind: events.Pushed, Actor: by.Name, Worker: lease.WorkerID,
		Detail: fmt.Sprintf("%s is at %s", lease.Branch, commit),
	})
}

// attemptRef goes by the time of the claim, since attempts are counted afresh when an issue is requeued.
func attemptRef(lease coordinator.LeaseInfo) string {
	return fmt.Sprintf("%s%d/%s", worktree.AttemptRefs, lease.IssueNumber, lease.ClaimedAt.UTC().Format("20060102T150405.000Z"))
}

// keepHeads puts the unsent heads that a copy has under the refs of their attempts. Until
// then they are safe without one, as a copy drops no object.
func keepHeads(ctx context.Context, repo *worktree.Copy, rows ...branches.Branch) error {
	heads := make(map[string]string)
	for _, row := range rows {
		if !row.Unsent {
			continue
		}
		if has, _ := repo.Has(ctx, row.Head); has {
			heads[row.Ref] = row.Head
		}
	}
	return repo.KeepAll(ctx, heads)
}
