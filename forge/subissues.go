package forge

import "context"

// SubIssueLinker is an IssueTracker whose forge can show one issue as a part of another.
type SubIssueLinker interface {
	// AddSubIssue puts the issue with an [Issue.ID] under the one with the number parent. An
	// issue that has a parent already gives ErrRejected, and a server without the feature ErrGone.
	AddSubIssue(ctx context.Context, parent int, id int64) error
}
