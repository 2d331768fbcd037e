package gitea

import (
	"context"
	"fmt"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// GetIssue implements [forge.IssueTracker].
func (c *Client) GetIssue(ctx context.Context, number int) (forge.Issue, error) {
	issue, err := c.issueOrPull(ctx, c.ref(number))
	if err != nil {
		return forge.Issue{}, err
	}
	if issue.PullRequest != nil {
		return forge.Issue{}, fmt.Errorf("%w: %s is a pull request, not an issue", forge.ErrGone, c.ref(number))
	}
	return toIssue(issue), nil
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
	issue, err := c.issueOrPull(ctx, ref)
	if err != nil {
		return forge.Issue{}, err
	}
	return toIssue(issue), nil
}

func (c *Client) issueOrPull(ctx context.Context, ref forge.IssueRef) (*sdk.Issue, error) {
	issue, err := call(ctx, c, rest.Read, func(api *sdk.Client) (*sdk.Issue, *sdk.Response, error) {
		return api.GetIssue(ref.Owner, ref.Repo, int64(ref.Number))
	})
	if err != nil {
		return nil, c.confirmGone(ctx, ref.Owner, ref.Repo, ref.String(), err)
	}
	c.labels.forgetRenamed(issue.Labels)
	return issue, nil
}

// CreateIssue implements [forge.IssueTracker]. Gitea cuts a long title short.
func (c *Client) CreateIssue(ctx context.Context, issue forge.NewIssue) (forge.Issue, error) {
	if err := rest.CheckText("title", issue.Title); err != nil {
		return forge.Issue{}, err
	}
	labels, err := c.currentLabelIDs(ctx, issue.Labels)
	if err != nil {
		return forge.Issue{}, err
	}
	created, err := call(ctx, c, rest.Write, func(api *sdk.Client) (*sdk.Issue, *sdk.Response, error) {
		return api.CreateIssue(c.owner, c.repo, sdk.CreateIssueOption{Title: issue.Title, Body: issue.Body, Labels: labels})
	})
	if err != nil {
		return forge.Issue{}, err
	}
	return toIssue(created), nil
}

// EditIssue implements [forge.IssueTracker]. Closing an issue that has an open
// blocker gives ErrRejected.
func (c *Client) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) (forge.Issue, error) {
	change := sdk.EditIssueOption{Body: edit.Body}
	if edit.Title != nil {
		if err := rest.CheckText("title", *edit.Title); err != nil {
			return forge.Issue{}, err
		}
		change.Title = *edit.Title
	}
	if edit.Open != nil {
		change.State = new(sdk.StateClosed)
		if *edit.Open {
			change.State = new(sdk.StateOpen)
		}
	}
	// The same request would rewrite or close a pull request of that number.
	if _, err := c.GetIssue(ctx, number); err != nil {
		return forge.Issue{}, err
	}
	edited, err := call(ctx, c, rest.Write, func(api *sdk.Client) (*sdk.Issue, *sdk.Response, error) {
		return api.EditIssue(c.owner, c.repo, int64(number), change)
	})
	if err != nil {
		return forge.Issue{}, c.explain(ctx, number, err)
	}
	return toIssue(edited), nil
}

func toIssue(from *sdk.Issue) forge.Issue {
	issue := forge.Issue{
		ID:           from.ID,
		Number:       int(from.Index),
		Title:        from.Title,
		Body:         from.Body,
		URL:          from.HTMLURL,
		Author:       login(from.Poster),
		Open:         from.State == sdk.StateOpen,
		Labels:       labelNames(from.Labels),
		MayBeBlocked: true, // an issue says nothing of its dependencies
		Comments:     from.Comments,
		CreatedAt:    from.Created.UTC(),
		UpdatedAt:    from.Updated.UTC(),
	}
	for _, user := range from.Assignees {
		issue.Assignees = append(issue.Assignees, login(user))
	}
	return issue
}

// labelNames gives each name once, though several labels may share it.
func labelNames(labels []*sdk.Label) []string {
	var names []string
	for _, label := range labels {
		if !slices.Contains(names, label.Name) {
			names = append(names, label.Name)
		}
	}
	return names
}

func login(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}
