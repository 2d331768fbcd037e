package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// ListComments implements [forge.IssueTracker].
func (c *Client) ListComments(ctx context.Context, number int) ([]forge.Comment, error) {
	list, err := getAll[*gh.IssueComment](ctx, c, issuePath(c.ref(number))+"/comments")
	if err != nil {
		return nil, c.explain(ctx, number, err)
	}
	var comments []forge.Comment
	for _, comment := range list {
		comments = append(comments, toComment(comment))
	}
	return comments, nil
}

// AddComment implements [forge.IssueTracker]. A body of more than 65,536
// characters gives ErrRejected.
func (c *Client) AddComment(ctx context.Context, number int, body string) (forge.Comment, error) {
	if err := rest.CheckText("comment", body); err != nil {
		return forge.Comment{}, err
	}
	posted, err := call[*gh.IssueComment](ctx, c, request{
		method: http.MethodPost,
		url:    issuePath(c.ref(number)) + "/comments",
		cost:   createsContent,
		body:   gh.IssueComment{Body: &body},
	})
	if err != nil {
		return forge.Comment{}, c.explain(ctx, number, err)
	}
	return toComment(posted.value), nil
}

// EditComment implements [forge.IssueTracker].
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	if err := rest.CheckText("comment", body); err != nil {
		return err
	}
	return c.changeComment(ctx, id, request{method: http.MethodPatch, body: gh.IssueComment{Body: &body}})
}

// DeleteComment implements [forge.IssueTracker].
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	return c.changeComment(ctx, id, request{method: http.MethodDelete})
}

func (c *Client) changeComment(ctx context.Context, id int64, change request) error {
	change.url, change.cost = c.path(fmt.Sprintf("issues/comments/%d", id)), annotates
	_, err := call[ignored](ctx, c, change)
	if !absent(err) {
		return err
	}
	// If the comment can be read, what is missing is the right to write.
	_, readErr := get[ignored](ctx, c, change.url)
	return cmp.Or(c.confirmGone(ctx, c.owner, c.repo, fmt.Sprintf("comment %d", id), readErr), err)
}

func toComment(from *gh.IssueComment) forge.Comment {
	return forge.Comment{
		ID:        from.GetID(),
		Author:    from.GetUser().GetLogin(),
		Body:      from.GetBody(),
		URL:       from.GetHTMLURL(),
		CreatedAt: from.GetCreatedAt().UTC(),
	}
}
