package gitea

import (
	"context"
	"fmt"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
)

// maxAhead bounds the search for the commit at which two others parted.
const maxAhead = 1000

type commitLinks struct {
	ID      string           `json:"sha"`
	Parents []sdk.CommitMeta `json:"parents"`
}

// changesSince returns what head has changed since it parted from base.
func (c *Client) changesSince(ctx context.Context, base, head string) ([]object.Change, error) {
	parted, err := c.mergeBase(ctx, base, head)
	if err != nil {
		return nil, err
	}
	return c.trees().Changes(ctx, parted, head)
}

// mergeBase finds a latest common ancestor, for which Gitea's API has no call.
func (c *Client) mergeBase(ctx context.Context, base, head string) (string, error) {
	ahead, err := c.allAhead(ctx, head, base)
	if err != nil || len(ahead) == 0 {
		return head, err
	}
	// The common ancestors nearest to head are the parents that are not themselves
	// ahead. There are several if base was merged into head along the way.
	var best string
	seen := map[string]bool{}
	for _, commit := range ahead {
		seen[commit.ID] = true
	}
	for _, commit := range ahead {
		for _, parent := range commit.Parents {
			if seen[parent.SHA] {
				continue
			}
			seen[parent.SHA] = true
			if best, err = c.later(ctx, best, parent.SHA); err != nil {
				return "", err
			}
		}
	}
	if best == "" {
		return "", fmt.Errorf("%w: commits %.12s and %.12s have no history in common", forge.ErrRejected, base, head)
	}
	return best, nil
}

// later returns b if a is empty or an ancestor of b, and otherwise a.
func (c *Client) later(ctx context.Context, a, b string) (string, error) {
	if a == "" {
		return b, nil
	}
	if ahead, _, err := c.ahead(ctx, a, b, 1); err != nil || len(ahead) > 0 {
		return a, err
	}
	return b, nil
}

func (c *Client) allAhead(ctx context.Context, head, base string) ([]commitLinks, error) {
	var all []commitLinks
	for page := 1; len(all) < maxAhead; page++ {
		commits, more, err := c.ahead(ctx, head, base, page)
		if all = append(all, commits...); err != nil || !more || len(commits) == 0 {
			return all, err
		}
	}
	return nil, fmt.Errorf("%w: %.12s is more than %d commits ahead of %.12s; compare them in a clone", forge.ErrRejected, head, maxAhead, base)
}

// ahead returns a page of the commits that head has and base lacks.
func (c *Client) ahead(ctx context.Context, head, base string, page int) (commits []commitLinks, more bool, err error) {
	list, err := get[[]commitLinks](ctx, c, fmt.Sprintf("/commits?sha=%s&not=%s&page=%d&limit=%d&%s", head, base, page, pageSize, briefly))
	return list.value, list.hasNext(), c.confirmAbsent(ctx, anyBranch, "commit "+head, err)
}
