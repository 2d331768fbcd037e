package publish

import (
	"context"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
)

// Hubs that share a database and have no runs_url each accept commits into a copy of
// their own. One that lacks a branch's commit must not take it for lost.

var errOtherReplica = api.NewError(
	api.Unavailable,
	"the branch's last commit is not in this hub's copy of the repository, and not yet on the forge",
	"Use the hub that took the push, or set runs_url if there is no other")

// onOtherReplica reports whether a branch is left to another hub, which may have its commit.
func (s *Service) onOtherReplica(ctx context.Context, row branches.Branch) bool {
	if s.OnlyPublisher || row.Head == "" {
		return false
	}
	has, _ := s.Copies.Of(row.Project).Has(ctx, row.Head) // A hub with no copy lacks it too.
	return !has
}
