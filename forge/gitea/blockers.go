package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// Blockers implements [forge.IssueTracker]. Gitea lists a blocker in a repository
// that the token cannot see without naming it, which gives ErrForbidden.
func (c *Client) Blockers(ctx context.Context, number int) ([]forge.IssueRef, error) {
	var refs []forge.IssueRef
	// This list gives no total and a short page may be the server's cap, so it
	// ends with the first page that adds nothing.
	for page := 1; ; page++ {
		blockers, err := call(ctx, c, rest.Read, func(api *sdk.Client) ([]*sdk.Issue, *sdk.Response, error) {
			return api.ListIssueDependencies(c.owner, c.repo, int64(number),
				sdk.ListIssueDependenciesOptions{ListOptions: sdk.ListOptions{Page: page, PageSize: pageSize}})
		})
		if rest.Status(err) == http.StatusNotFound {
			// If the issue is there, the repository has dependencies switched off.
			_, err = c.GetIssue(ctx, number)
			return nil, err
		}
		if err != nil {
			return nil, c.explain(ctx, number, err)
		}
		before := len(refs)
		for _, blocker := range blockers {
			if blocker.Repository == nil || blocker.Index == 0 {
				return nil, fmt.Errorf("%w: %s is blocked by an issue that the token cannot see; give its user access to that repository",
					forge.ErrForbidden, c.ref(number))
			}
			ref := forge.IssueRef{Owner: blocker.Repository.Owner, Repo: blocker.Repository.Name, Number: int(blocker.Index)}
			if !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
		if len(refs) == before {
			return refs, nil
		}
	}
}
