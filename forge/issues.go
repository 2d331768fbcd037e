package forge

import (
	"context"
	"fmt"
	"time"
)

// IssueTracker reads and writes the issues of one repository. Pull requests are
// not issues here: only IsOpen answers for one.
type IssueTracker interface {
	// Scan passes issues to visit, a page at a time, and returns the cursor for
	// the next scan. An empty cursor asks for every open issue. Any other asks
	// for the issues, open or closed, that changed since the scan that returned
	// it began. An issue may be repeated, and a deleted one leaves no trace.
	Scan(ctx context.Context, cursor string, visit func([]Issue) error) (next string, err error)

	// GetIssue reads one issue as it is now.
	GetIssue(ctx context.Context, number int) (Issue, error)

	// CreateIssue opens an issue, creating any label the repository lacks.
	CreateIssue(ctx context.Context, issue NewIssue) (Issue, error)

	// EditIssue changes the fields that are set and returns the result.
	EditIssue(ctx context.Context, number int, edit IssueEdit) (Issue, error)

	// ListLabels names every label that an issue of the repository can carry.
	ListLabels(ctx context.Context) ([]string, error)

	// AddLabel puts a label on an issue, creating it if the repository has none
	// of that name in any letter case. It leaves other labels alone.
	AddLabel(ctx context.Context, number int, name string) error

	// RemoveLabel takes a label off an issue. Its absence is no error.
	RemoveLabel(ctx context.Context, number int, name string) error

	// ListComments returns every comment of an issue, oldest first.
	ListComments(ctx context.Context, number int) ([]Comment, error)

	// AddComment posts a comment. Forges do not deduplicate: after
	// ErrOutcomeUnknown, look for the comment before posting it again.
	AddComment(ctx context.Context, number int, body string) (Comment, error)

	// EditComment replaces a comment's body. A deleted one gives ErrGone.
	EditComment(ctx context.Context, id int64, body string) error

	// DeleteComment removes a comment. A deleted one gives ErrGone.
	DeleteComment(ctx context.Context, id int64) error

	// Blockers lists the issues, closed ones too, that the forge's own dependency
	// feature says must close first. Without that feature the list is empty.
	Blockers(ctx context.Context, number int) ([]IssueRef, error)

	// IsOpen reports whether an issue or pull request is open. It may belong to
	// any repository on the same forge.
	IsOpen(ctx context.Context, ref IssueRef) (bool, error)
}

// RefReader is an IssueTracker that can tell more of a reference than IsOpen does.
type RefReader interface {
	// ReadRef reads an issue, or a pull request as one, in any repository on the same forge.
	ReadRef(ctx context.Context, ref IssueRef) (Issue, error)
}

// Issue is an issue as the forge showed it at one moment.
type Issue struct {
	// ID tells this issue from one with the same number in another repository.
	ID     int64
	Number int
	Title  string
	Body   string
	URL    string // the page for people; empty on a local project
	Author string
	Open   bool
	// NotPlanned says that it was closed as not planned or as a duplicate. Only GitHub keeps that.
	NotPlanned bool
	Labels     []string
	Assignees  []string
	// MayBeBlocked is false when the forge has said that Blockers would be
	// empty, which saves a request for each issue.
	MayBeBlocked bool
	// Comments is how many it has, or -1 if the forge has not said.
	Comments  int
	CreatedAt time.Time
	// UpdatedAt may count whole seconds, so two versions can share a value.
	UpdatedAt time.Time
}

// NewIssue is what CreateIssue needs.
type NewIssue struct {
	Title  string
	Body   string
	Labels []string
}

// IssueEdit is a change to an issue. A nil field stays as it is.
type IssueEdit struct {
	Title *string
	Body  *string
	Open  *bool
}

// IssueRef names an issue or pull request in any repository of a forge.
type IssueRef struct {
	Owner  string
	Repo   string
	Number int
}

// String returns the form owner/repo#12.
func (r IssueRef) String() string {
	return fmt.Sprintf("%s/%s#%d", r.Owner, r.Repo, r.Number)
}

// Comment is one comment on an issue.
type Comment struct {
	ID        int64
	Author    string
	Body      string
	URL       string
	CreatedAt time.Time
}
