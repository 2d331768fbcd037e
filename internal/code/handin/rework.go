package handin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/store"
)

// checkReworked refuses work that is no different from what was turned down. Commit is
// empty for work that the hub has not seen, which lies in a pull request of the holder's own.
func (s *Service) checkReworked(ctx context.Context, h publish.Holder, commit string, prNumber int) error {
	earlier, err := s.Coordinator.TurnedDown(ctx, h.LeaseInfo)
	if err != nil || earlier.Head == "" {
		return err
	}
	if commit == "" {
		if commit, err = s.headOfPull(ctx, h, prNumber); err != nil {
			return err
		}
	}
	if commit != earlier.Head && !s.changesNothing(ctx, h, earlier, commit) {
		return nil
	}
	return api.NewError(api.NotReady, fmt.Sprintf("the work has not changed since it came back because %s", earlier.Detail),
		"Push a commit that deals with that and call complete_issue again, or call release_issue and say why it needs no change")
}

// headOfPull returns the head of a pull request, or else of the issue's own. Like
// checkPull it takes the work on trust, and returns nothing, while the forge is down.
func (s *Service) headOfPull(ctx context.Context, h publish.Holder, number int) (string, error) {
	known, err := store.Get(ctx, s.Pulls.DB, func(tx *store.Tx) (pulls.Pull, error) { return pulls.Load(tx, h.ProjectKey, h.IssueNumber) })
	reviews, none := h.Project.Reviews()
	if number = cmp.Or(number, known.Number); number == 0 || none != nil {
		return "", err
	}
	ctx, cancel := s.Publish.Briefly(ctx, h.ProjectKey)
	defer cancel()
	pull, _ := reviews.PeekPullRequest(ctx, number)
	return pull.HeadCommit, err
}

// changesNothing reports whether a new commit is known to have the same files as the one that
// was turned down. Resolving a conflict in the branch's favour can leave them so, and is a change.
func (s *Service) changesNothing(ctx context.Context, h publish.Holder, earlier pulls.Rework, commit string) bool {
	if commit == "" {
		return false
	}
	repo := s.Publish.Copies.Of(h.ProjectKey)
	if changes, unknown := repo.Changes(ctx, earlier.Head, commit); unknown != nil || len(changes) > 0 {
		return false
	}
	merged, _ := repo.Contains(ctx, commit, earlier.Base.Commit)
	return earlier.Reason != pulls.Conflict || !merged
}
