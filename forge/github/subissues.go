package github

import (
	"context"
	"net/http"
)

// AddSubIssue implements [forge.SubIssueLinker].
func (c *Client) AddSubIssue(ctx context.Context, parent int, id int64) error {
	body := struct {
		ID int64 `json:"sub_issue_id"`
	}{id}
	_, err := call[issue](ctx, c, request{method: http.MethodPost, url: issuePath(c.ref(parent)) + "/sub_issues", cost: writes, body: body})
	return err
}
