package github

import (
	"context"
	"net/http"
	"path"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// Blockers implements [forge.IssueTracker].
func (c *Client) Blockers(ctx context.Context, number int) ([]forge.IssueRef, error) {
	blockers, err := getAll[issue](ctx, c, issuePath(c.ref(number))+"/dependencies/blocked_by")
	if rest.Status(err) == http.StatusNotFound {
		// If the issue is there, the server is an Enterprise Server before 3.19.
		_, err = c.GetIssue(ctx, number)
		return nil, err
	}
	if err != nil {
		return nil, c.explain(ctx, number, err)
	}
	var refs []forge.IssueRef
	for _, blocker := range blockers {
		owner, repo := path.Split(blocker.RepositoryURL)
		refs = append(refs, forge.IssueRef{Owner: path.Base(owner), Repo: repo, Number: blocker.Number})
	}
	return refs, nil
}
