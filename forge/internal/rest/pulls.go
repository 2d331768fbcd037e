package rest

import (
	"cmp"
	"context"
	"fmt"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
)

// PullsPerPage is the size of a page of pull requests on every forge.
const PullsPerPage = 30

// CheckNewPull refuses a pull request that is wrong whatever the repository holds.
func CheckNewPull(pull forge.NewPullRequest) error {
	if err := cmp.Or(CheckText("title", pull.Title), object.CheckRef(pull.Head), object.CheckRef(pull.Base)); err != nil {
		return err
	}
	if pull.Head == pull.Base {
		return fmt.Errorf("%w: %s cannot be merged into itself", forge.ErrRejected, pull.Head)
	}
	return nil
}

// CheckPullPage refuses a filter or a page that the forges would silently replace.
func CheckPullPage(state forge.PullState, page int) error {
	switch {
	case state != forge.PullOpen && state != forge.PullClosed && state != forge.PullAny:
		return fmt.Errorf("%w: pull requests are listed as open, closed or all, not %q", forge.ErrRejected, state)
	case page < 1:
		return fmt.Errorf("%w: pages count from 1", forge.ErrRejected)
	}
	return nil
}

// CheckMerge refuses a merge that is wrong whatever the pull request. With no
// head commit the forges would merge any.
func CheckMerge(headCommit string, method forge.MergeMethod) error {
	if method != forge.Merge && method != forge.Squash && method != forge.Rebase {
		return fmt.Errorf("%w: the method must be merge, squash or rebase, not %q", forge.ErrRejected, method)
	}
	return object.CheckCommit(headCommit)
}

// Obstacle says why a pull request is not to be merged at headCommit, which the
// forges' own refusals leave unclear. It returns nil if it sees no reason.
func Obstacle(pull forge.PullRequest, headCommit string) error {
	switch {
	case pull.State != forge.PullOpen:
		return fmt.Errorf("%w: pull request %d is already %s", forge.ErrRejected, pull.Number, pull.State)
	case pull.HeadCommit != headCommit:
		return fmt.Errorf("%w: the head of pull request %d is now %s", forge.ErrConflict, pull.Number, pull.HeadCommit)
	case pull.Draft:
		return fmt.Errorf("%w: pull request %d is a draft", forge.ErrRejected, pull.Number)
	case pull.Mergeable == forge.Conflicting:
		return fmt.Errorf("%w: pull request %d conflicts with %s", forge.ErrUnmergeable, pull.Number, pull.Base)
	}
	return nil
}

// CannotReopen is the error for a pull request that must stay closed.
func CannotReopen(number int, reason string) error {
	return fmt.Errorf("%w: pull request %d cannot be reopened: %s", forge.ErrRejected, number, reason)
}

// CheckBase gives forge.ErrConflict unless a branch is at a commit. It asks nothing if that is empty.
func CheckBase(ctx context.Context, repo forge.RepoReader, branch, commit string) error {
	if commit == "" {
		return nil
	}
	now, err := repo.GetBranch(ctx, branch)
	if err == nil && now.Commit != commit {
		return fmt.Errorf("%w: %s has moved to %.10s", forge.ErrConflict, branch, now.Commit)
	}
	return err
}
