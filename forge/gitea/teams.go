package gitea

import (
	"context"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// In an organisation, whoever may read pull requests can be assigned too. Nor does a member's
// permission tell readers from writers: it is "read" for both. Only their teams' units do.

// team is one that has access to the repository.
type team struct {
	ID    int64                     `json:"id"`
	Units map[string]sdk.AccessMode `json:"units_map"`
}

func (t team) writes() bool {
	for _, mode := range t.Units {
		if writes(mode) {
			return true
		}
	}
	return false
}

func writes(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}

// writersAmong returns those of an organisation's assignable accounts that can write. It
// returns no other than name if that takes a request for each.
func (c *Client) writersAmong(ctx context.Context, assignable []string, name string) ([]string, error) {
	teams, err := get[[]team](ctx, c, "/teams")
	if forge.Permanent(err) || err == nil && !slices.ContainsFunc(teams.value, func(t team) bool { return !t.writes() }) {
		return assignable, nil
	} else if err != nil {
		return nil, err
	}
	if reads, err := c.onlyReads(ctx, teams.value, name); reads || err != nil {
		return nil, err
	}
	return []string{name}, nil
}

// onlyReads reports whether an account is known to be in a team that only reads, and to have no
// other right to write. That takes an owner's token: no other may see who is in each team.
func (c *Client) onlyReads(ctx context.Context, teams []team, name string) (reads bool, err error) {
	for _, t := range teams {
		_, err := call(ctx, c, rest.Read, func(api *sdk.Client) (*sdk.User, *sdk.Response, error) { return api.GetTeamMember(t.ID, name) })
		switch {
		case rest.Status(err) == http.StatusNotFound:
		case err != nil:
			return false, unlessForbidden(err)
		case t.writes():
			return false, nil
		default:
			reads = true
		}
	}
	if !reads {
		return false, nil
	}
	own, err := call(ctx, c, rest.Read, func(api *sdk.Client) (*sdk.CollaboratorPermissionResult, *sdk.Response, error) {
		return api.CollaboratorPermission(c.owner, c.repo, name)
	})
	return err == nil && own != nil && !writes(own.Permission), unlessForbidden(err)
}

func unlessForbidden(err error) error {
	if rest.Status(err) == http.StatusForbidden {
		return nil
	}
	return err
}
