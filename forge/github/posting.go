package github

import (
	"context"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// PostReview implements [forge.ReviewPoster].
func (c *Client) PostReview(ctx context.Context, number int, review forge.NewReview) error {
	body := gh.PullRequestReviewRequest{CommitID: &review.Commit, Body: new(review.Marker + "\n" + review.Body), Event: new("COMMENT")}
	for _, comment := range review.Comments {
		body.Comments = append(body.Comments, &gh.DraftReviewComment{
			Path: &comment.Path, Line: &comment.Line, Side: new("RIGHT"), Body: new(review.Marker + "\n" + comment.Body),
		})
	}
	_, err := call[ignored](ctx, c, request{method: http.MethodPost, url: c.pullPath(number) + "/reviews", cost: createsContent, body: body})
	return err
}

// SetStatus implements [forge.StatusSetter].
func (c *Client) SetStatus(ctx context.Context, commit string, status forge.Status) error {
	_, err := call[ignored](ctx, c, request{method: http.MethodPost, url: c.path("statuses/" + url.PathEscape(commit)), cost: writes, body: rest.StatusRequest(status)})
	return err
}
