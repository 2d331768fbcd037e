package handin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/publish"
)

// A delivery is what a lease hands in.
type delivery struct {
	commit  string // to be reviewed; empty if there is nothing to review
	head    string // the branch's last accepted commit, which must not change before the end
	leftOut []string
}

// collect publishes the commits of the lease's runs, and finds the one to be reviewed.
func (s *Service) collect(ctx context.Context, h publish.Holder, prNumber int) (d delivery, err error) {
	var pull forge.PullRequest
	if prNumber != 0 {
		if pull, err = s.checkPull(ctx, h, prNumber); err != nil {
			return d, err
		}
	}
	fromRuns, err := s.commitsOfRuns(ctx, h)
	if err != nil {
		return d, err
	}
	needsPull := h.Project.RequirePR && prNumber == 0
	row, err := s.Publish.Load(ctx, h.ProjectKey, h.IssueNumber)
	if err != nil || row.Head == "" && len(fromRuns) == 0 && h.Project.Verify == "" && !needsPull {
		return d, err
	}

	b, err := s.Publish.Fetch(ctx, h.Project, h.IssueNumber)
	if err == nil {
		b, d.leftOut, err = s.publishRuns(ctx, h, b, fromRuns)
	}
	if err == nil {
		b, err = s.resend(ctx, b)
	}
	if err != nil {
		return d, err
	}
	own, err := hasOwnChanges(ctx, b)
	switch d.head = b.Head; {
	case err != nil:
	case pull.Number != 0 && pull.Head != b.Name:
		d.commit = pull.HeadCommit
	case own:
		d.commit = b.Commit()
	case needsPull:
		err = s.refuseEmpty(ctx, h, b)
	}
	return d, err
}

// refuseEmpty applies require_pr to a branch that changes nothing. The parts of an issue may have done all its work.
func (s *Service) refuseEmpty(ctx context.Context, h publish.Holder, b publish.Branch) error {
	if split, err := s.Coordinator.HasParts(ctx, h.LeaseInfo); split || err != nil {
		return err
	}
	return api.NewError(api.NotReady, fmt.Sprintf("%s needs a pull request, and %s changes nothing", h.Project.Name, b.Name),
		"Commit and push your work, or pass pr_number, then call complete_issue again")
}

// resend gives a branch that is stuck, or that someone has deleted on the forge, another
// try, and refuses if it is stuck after that.
func (s *Service) resend(ctx context.Context, b publish.Branch) (publish.Branch, error) {
	if b.Head == "" || b.Unsent && b.State != branches.Stuck || !b.Unsent && b.Tip != "" {
		return b, nil
	}
	b, err := s.Publish.Resend(ctx, b)
	if err == nil && b.State == branches.Stuck {
		err = api.NewError(api.NotReady, "the work cannot go to the forge: "+b.Problem, "Mend that, then call complete_issue again")
	}
	return b, err
}

// hasOwnChanges reports whether a branch has anything to review.
func hasOwnChanges(ctx context.Context, b publish.Branch) (bool, error) {
	if b.Commit() == "" || b.Head == "" && b.Tip == b.Sent { // The latter was merged, perhaps squashed.
		return false, nil
	}
	changes, err := b.Copy.ChangesSince(ctx, b.Base.Commit, b.Commit())
	return len(changes) > 0, err
}

// checkPull refuses a pull request that cannot be this lease's work. While the forge is
// down one is taken on trust, unless it must be verified: package pulls reads it later.
func (s *Service) checkPull(ctx context.Context, h publish.Holder, number int) (pull forge.PullRequest, err error) {
	ctx, cancel := s.Publish.Briefly(ctx, h.ProjectKey)
	defer cancel()
	manager, err := h.Project.Pulls()
	if err == nil {
		pull, err = manager.GetPullRequest(ctx, number)
	}
	refuse := func(code api.Code, why string) (forge.PullRequest, error) {
		return pull, api.NewError(code, fmt.Sprintf(why, h.Project.Name, number), "Call complete_issue with the pull request that has your work, or with none")
	}
	switch {
	case errors.Is(err, forge.ErrGone), errors.Is(err, errors.ErrUnsupported):
		return refuse(api.NotFound, "%s has no pull request #%d")
	case err != nil && h.Project.Verify != "":
		return pull, api.FromForge(err)
	case pull.State == forge.PullClosed:
		return refuse(api.NotReady, "the pull request %s#%d was closed unmerged")
	case pull.State == forge.PullMerged && pull.MergedAt.Before(h.ClaimedAt.Truncate(time.Second)):
		return refuse(api.NotReady, "the pull request %s#%d was merged before this lease began")
	}
	return pull, nil
}
