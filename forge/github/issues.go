package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// issue is an issue or pull request on the wire. go-github's type lacks the
// dependencies, and embeds a repository that it cannot always decode.
type issue struct {
	ID            int64                `json:"id"`
	Number        int                  `json:"number"`
	Title         string               `json:"title"`
	Body          string               `json:"body"`
	State         string               `json:"state"`
	StateReason   string               `json:"state_reason"`
	HTMLURL       string               `json:"html_url"`
	RepositoryURL string               `json:"repository_url"`
	User          *gh.User             `json:"user"`
	Labels        []*gh.Label          `json:"labels"`
	Assignees     []*gh.User           `json:"assignees"`
	PullRequest   *gh.PullRequestLinks `json:"pull_request"`
	Comments      *int                 `json:"comments"`
	CreatedAt     time.Time            `json:"created_at"`
	UpdatedAt     time.Time            `json:"updated_at"`

	// Dependencies is nil on a server without the feature.
	Dependencies *struct {
		TotalBlockedBy int `json:"total_blocked_by"` // closed blockers too
	} `json:"issue_dependencies_summary"`
}

func (i issue) toIssue() forge.Issue {
	out := forge.Issue{
		ID:           i.ID,
		Number:       i.Number,
		Title:        i.Title,
		Body:         i.Body,
		URL:          i.HTMLURL,
		Author:       i.User.GetLogin(),
		Open:         i.State == "open",
		NotPlanned:   i.State != "open" && (i.StateReason == "not_planned" || i.StateReason == "duplicate"),
		Labels:       labelNames(i.Labels),
		MayBeBlocked: i.Dependencies != nil && i.Dependencies.TotalBlockedBy > 0,
		Comments:     *cmp.Or(i.Comments, new(-1)),
		CreatedAt:    i.CreatedAt.UTC(),
		UpdatedAt:    i.UpdatedAt.UTC(),
	}
	for _, user := range i.Assignees {
		out.Assignees = append(out.Assignees, user.GetLogin())
	}
	return out
}

// GetIssue implements [forge.IssueTracker].
func (c *Client) GetIssue(ctx context.Context, number int) (forge.Issue, error) {
	found, err := c.issueOrPull(ctx, c.ref(number))
	if err != nil {
		return forge.Issue{}, err
	}
	if found.PullRequest != nil {
		return forge.Issue{}, fmt.Errorf("%w: %s is a pull request, not an issue", forge.ErrGone, c.ref(number))
	}
	return found.toIssue(), nil
}

// IsOpen implements [forge.IssueTracker].
func (c *Client) IsOpen(ctx context.Context, ref forge.IssueRef) (bool, error) {
	found, err := c.ReadRef(ctx, ref)
	return found.Open, err
}

// ReadRef implements [forge.RefReader].
func (c *Client) ReadRef(ctx context.Context, ref forge.IssueRef) (forge.Issue, error) {
	if err := rest.CheckRepo(ref.Owner, ref.Repo); err != nil {
		return forge.Issue{}, err
	}
	found, err := c.issueOrPull(ctx, ref)
	if err != nil {
		return forge.Issue{}, err
	}
	return found.toIssue(), nil
}

func (c *Client) issueOrPull(ctx context.Context, ref forge.IssueRef) (issue, error) {
	found, err := get[issue](ctx, c, issuePath(ref))
	return found, c.confirmGone(ctx, ref.Owner, ref.Repo, ref.String(), err)
}

// CreateIssue implements [forge.IssueTracker]. GitHub drops the labels if the
// credential may not set them.
func (c *Client) CreateIssue(ctx context.Context, draft forge.NewIssue) (forge.Issue, error) {
	if err := rest.CheckText("title", draft.Title); err != nil {
		return forge.Issue{}, err
	}
	for _, name := range draft.Labels {
		if err := rest.CheckText("label", name); err != nil {
			return forge.Issue{}, err
		}
	}
	body := gh.IssueRequest{Title: &draft.Title, Body: &draft.Body}
	if len(draft.Labels) > 0 {
		body.Labels = &draft.Labels
	}
	created, err := call[issue](ctx, c, request{method: http.MethodPost, url: c.path("issues"), cost: createsContent, body: body})
	if err != nil {
		return forge.Issue{}, c.explainRepo(ctx, err)
	}
	return created.value.toIssue(), nil
}

// EditIssue implements [forge.IssueTracker].
func (c *Client) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) (forge.Issue, error) {
	if edit.Title != nil {
		if err := rest.CheckText("title", *edit.Title); err != nil {
			return forge.Issue{}, err
		}
	}
	body := gh.IssueRequest{Title: edit.Title, Body: edit.Body}
	if edit.Open != nil {
		body.State = new("closed")
		if *edit.Open {
			body.State = new("open")
		}
	}
	// The same request would rewrite or close a pull request of that number.
	if _, err := c.GetIssue(ctx, number); err != nil {
		return forge.Issue{}, err
	}
	edited, err := call[issue](ctx, c, request{method: http.MethodPatch, url: issuePath(c.ref(number)), cost: writes, body: body})
	if err != nil {
		return forge.Issue{}, c.explain(ctx, number, err)
	}
	return edited.value.toIssue(), nil
}
