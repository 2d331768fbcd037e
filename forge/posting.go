package forge

import "context"

// ReviewPoster posts reviews on the pull requests of one repository.
type ReviewPoster interface {
	// PostReview posts one that neither approves nor requests changes, since no forge takes
	// those from the account that opened the pull request. It gives ErrRejected if the
	// forge will not have it, as for a line that is not in the diff.
	PostReview(ctx context.Context, number int, review NewReview) error
}

// NewReview is what PostReview needs.
type NewReview struct {
	Commit string
	// Marker is a first line for the body and for each comment, by which they can be found again.
	Marker   string
	Body     string
	Comments []LineComment
}

// LineComment is about one line of a file as the reviewed commit has it, or about the
// whole file if Line is 0. PostReview takes only the former.
type LineComment struct {
	Path string
	Line int
	Body string
}

// StatusSetter reports commit statuses.
type StatusSetter interface {
	// SetStatus replaces the status of that name on a commit.
	SetStatus(ctx context.Context, commit string, status Status) error
}

// Status is a commit status. Its State is passed, failed or pending, and its Description
// has at most 140 characters.
type Status struct {
	Name        string
	State       CheckState
	Description string
}
