package gitea

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// PostReview implements [forge.ReviewPoster].
func (c *Client) PostReview(ctx context.Context, number int, review forge.NewReview) error {
	if err := c.clearDraft(ctx, number, review.Marker); err != nil {
		return err
	}
	body := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, CommitID: review.Commit, Body: review.Marker + "\n" + review.Body}
	for _, comment := range review.Comments {
		body.Comments = append(body.Comments, sdk.CreatePullReviewComment{Path: comment.Path, NewLineNum: int64(comment.Line), Body: review.Marker + "\n" + comment.Body})
	}
	_, err := post[struct{}](ctx, c, fmt.Sprintf("/pulls/%d/reviews", number), body)
	if err != nil {
		_ = c.clearDraft(ctx, number, review.Marker) // The next try sees to it otherwise.
	}
	return err
}

// clearDraft deletes what a failed try has left. Gitea adds the comments one by one to the
// account's draft and then submits that, so it refuses while a person has one of their own.
func (c *Client) clearDraft(ctx context.Context, number int, marker string) error {
	reviews, err := getAll[review](ctx, c, fmt.Sprintf("/pulls/%d/reviews?", number))
	reviews = slices.DeleteFunc(reviews, func(r review) bool { return r.State != sdk.ReviewStatePending })
	if err != nil || len(reviews) == 0 {
		return err
	}
	// An administrator sees everyone's drafts.
	own, err := call(ctx, c, rest.Read, (*sdk.Client).GetMyUserInfo)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(reviews, func(r review) bool { return login(r.Reviewer) == own.UserName })
	if at < 0 {
		return nil
	}
	comments, err := get[[]sdk.PullReviewComment](ctx, c, fmt.Sprintf("/pulls/%d/reviews/%d/comments", number, reviews[at].ID))
	if err != nil {
		return err
	}
	if reviews[at].Body != "" || slices.ContainsFunc(comments.value, func(c sdk.PullReviewComment) bool { return !strings.HasPrefix(c.Body, marker) }) {
		return fmt.Errorf("%w: %s has a review of pull request %d in draft", forge.ErrRejected, own.UserName, number)
	}
	_, err = call(ctx, c, rest.Write, func(api *sdk.Client) (struct{}, *sdk.Response, error) {
		resp, err := api.DeletePullReview(c.owner, c.repo, int64(number), reviews[at].ID)
		return struct{}{}, resp, err
	})
	return err
}

// SetStatus implements [forge.StatusSetter].
func (c *Client) SetStatus(ctx context.Context, commit string, status forge.Status) error {
	_, err := post[struct{}](ctx, c, "/statuses/"+url.PathEscape(commit), rest.StatusRequest(status))
	return err
}
