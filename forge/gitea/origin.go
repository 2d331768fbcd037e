package gitea

import (
	"context"

	"github.com/leasehub/leasehub/forge"
)

// Origin implements [forge.RepoReader].
func (c *Client) Origin(ctx context.Context) (forge.Origin, error) {
	branch, err := c.DefaultBranch(ctx)
	return forge.Origin{URL: c.url + "/" + c.owner + "/" + c.repo + ".git", Header: "Authorization: token " + c.token, DefaultBranch: branch}, err
}
