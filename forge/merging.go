package forge

import (
	"context"
	"fmt"
)

// ErrBehind is the [ErrRejected] of a merge whose head must first contain its base.
var ErrBehind = fmt.Errorf("%w: the branch must be up to date with its base", ErrRejected)

// ErrUnmergeable is the [ErrRejected] of a merge that the forge finds to conflict with its base.
var ErrUnmergeable = fmt.Errorf("%w", ErrRejected)

// RuleReader tells what a repository demands of a merge.
type RuleReader interface {
	// MergeRules returns the rules for merging into a branch, as far as the credential may
	// learn them. It needs no right to administer the repository.
	MergeRules(ctx context.Context, branch string) (MergeRules, error)
}

// MergeRules is what a repository demands of a merge into one branch.
type MergeRules struct {
	// Methods are those that may be used, in the order Merge, Squash, Rebase.
	Methods []MergeMethod
	// RequiredChecks must pass on a pull request's head. On Gitea they are glob patterns.
	RequiredChecks    []string
	RequiredApprovals int
	// UpToDate says that a head must contain the base. A forge may keep this rule from all
	// but its administrators, and then only a merge that gives [ErrBehind] reveals it.
	UpToDate bool
	// OwnQueue says that merges must go through the forge's [MergeQueue].
	OwnQueue bool
}

// ReviewReader tells how the review of a pull request stands.
type ReviewReader interface {
	// PeekPullRequest is GetPullRequest without the wait for the forge to look for
	// conflicts, so Mergeable is often Undecided.
	PeekPullRequest(ctx context.Context, number int) (PullRequest, error)
	// ListReviews returns each reviewer's standing verdict, by name: their latest approval or
	// request for changes that has not been dismissed. It leaves out the same people as
	// ListRemarks does.
	ListReviews(ctx context.Context, number int) ([]Review, error)
}

// Review is one person's standing verdict on a pull request.
type Review struct {
	Author   string
	Approved bool // else it requests changes
	// Advisory says that the forge does not count this approval towards those that it requires.
	Advisory bool
}

// CheckLogReader tells why a check failed.
type CheckLogReader interface {
	// CheckLog returns up to limit bytes from the end of what a commit's check has to say: its
	// job's log if the forge's own CI ran it and the credential may read that, and
	// otherwise its summary or description. That may be nothing.
	CheckLog(ctx context.Context, commit string, check Check, limit int) (string, error)
}

// BaseMerger merges onto a known commit, as nearly as a forge allows.
type BaseMerger interface {
	// MergeOnto is MergePullRequest, but gives ErrConflict if the base is not at baseCommit just
	// before a try. No forge makes that check itself, so the base can still move in between.
	MergeOnto(ctx context.Context, number int, headCommit, baseCommit string, method MergeMethod) error
}

// MergeQueue is a forge's own merge queue. Only GitHub has one.
type MergeQueue interface {
	// EnqueuePullRequest adds a pull request if its head is still headCommit, and otherwise
	// gives ErrConflict. One that is in the queue or merged already is no error. One that the
	// queue will not take gives ErrRejected.
	EnqueuePullRequest(ctx context.Context, number int, headCommit string, method MergeMethod) error
	// DequeuePullRequest takes a pull request out. One that is not in the queue is no error.
	DequeuePullRequest(ctx context.Context, number int) error
	// InMergeQueue reports whether a pull request is in the queue now.
	InMergeQueue(ctx context.Context, number int) (bool, error)
}
