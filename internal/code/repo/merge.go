package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/mergequeue"
	"github.com/leasehub/leasehub/internal/code/pullinfo"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// PlanMerge prepares a merge, pinned to the head commit and the base branch. It refuses a
// draft, conflicts, a standing request for changes and failing checks. In a project with a
// merge queue, a change for the default branch enters that instead.
func (s Service) PlanMerge(ctx context.Context, caller coordinator.Caller, project string, number int, method forge.MergeMethod) (actions.Plan[api.Merged], error) {
	return prepare(ctx, s, caller, project, func(ctx context.Context, p *projects.Project, plan *actions.Plan[api.Merged]) (err error) {
		if p.MergeQueue != nil {
			if *plan, err = s.Queue.PlanEntry(ctx, p, number); !errors.Is(err, mergequeue.ErrOtherBase) {
				return err
			}
		}
		*plan, err = s.planDirectMerge(ctx, p, number, method)
		return err
	})
}

func (s Service) planDirectMerge(ctx context.Context, p *projects.Project, number int, method forge.MergeMethod) (plan actions.Plan[api.Merged], err error) {
	pull, err := pullinfo.Read(ctx, p, number)
	if err != nil {
		return plan, err
	}
	plan.Number, plan.URL, plan.Pin, plan.Applied = number, pull.URL, pull.Pin(), pull.State == forge.PullMerged
	if err := pull.Refusal(); err != nil {
		return plan, err
	}
	if p.MergeQueue != nil { // Its base may have been changed since the queue looked.
		reader, _ := p.Reader() // Read has found it in order.
		if base, err := reader.DefaultBranch(ctx); err != nil || base == pull.Base {
			return plan, cmp.Or(err, pull.NotReady("has just been given another base", "Call merge_pr again"))
		}
	}
	if failed := pull.ChecksIn(forge.CheckFailed); len(failed) > 0 {
		return plan, pull.NotReady("has failing checks: "+pullinfo.Few(failed), "Mend them, then call merge_pr again")
	}
	if method, err = allowedMethod(ctx, p, pull, method); err != nil {
		return plan, err
	}
	manager, _ := p.Pulls() // Read has found it in order.
	paths, err := pull.Paths(ctx, manager)
	if err != nil {
		return plan, err
	}
	plan.Guard = cmp.Or(pull.Guard(s.Policy(p.Name), paths), pull.Unlisted(paths))
	if unreadable := pull.ChecksIn(forge.CheckUnreadable); plan.Guard == "" && len(unreadable) > 0 {
		plan.Guard = "nothing shows how these stand: " + pullinfo.Few(unreadable)
	}
	if plan.Guard == "" && len(pull.ChecksIn(forge.CheckPending)) > 0 {
		plan.Guard = "its checks have not finished"
	}
	if plan.Guard == "" {
		if plan.Guard, err = s.lacksApprovals(ctx, p, number, pull.HeadCommit); err != nil {
			return plan, err
		}
	}
	plan.Summary = fmt.Sprintf("Merge %s#%d into %s: %s", p.FullName(), number, pull.Base, pull.Title)
	plan.Preview = pull.Preview(string(method), paths, func() (io.ReadCloser, error) { return manager.PullRequestDiff(ctx, number) })
	plan.Run = func(ctx context.Context) (api.Merged, error) {
		err := manager.MergePullRequest(ctx, number, pull.HeadCommit, method)
		if errors.Is(err, forge.ErrRejected) {
			err = pull.NotReady("was "+err.Error(), "Mend that, then call merge_pr again")
		}
		if err != nil {
			return api.Merged{}, err
		}
		if branches.Issue(pull.Head) != 0 {
			_ = s.Coordinator.Hint(ctx, p.Name, number) // It is only sooner than the next poll.
		}
		return api.Merged{Status: "merged", Number: number, HeadCommit: pull.HeadCommit, Base: pull.Base}, nil
	}
	return plan, nil
}

// lacksApprovals says so if an issue's pull request does not have those of reviewing agents.
func (s Service) lacksApprovals(ctx context.Context, p *projects.Project, number int, head string) (string, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) (string, error) {
		issue, err := pulls.IssueOf(tx, p.Key, number)
		if issue == 0 {
			return "", err
		}
		request, err := reviews.Load(tx, p.Key, issue)
		if has := request.ApprovalsOf(head); has < p.Review.Approvals {
			return fmt.Sprintf("it has %d of the %d approvals that it needs from reviewing agents", has, p.Review.Approvals), err
		}
		return "", err
	})
}

// allowedMethod lets the default method give way to one that the repository allows. One
// that the caller has chosen is refused, before anyone is asked to approve it.
func allowedMethod(ctx context.Context, p *projects.Project, pull pullinfo.Pull, wanted forge.MergeMethod) (forge.MergeMethod, error) {
	reader, err := p.Rules()
	if err != nil {
		return "", err
	}
	rules, err := reader.MergeRules(ctx, pull.Base)
	if err != nil {
		return "", err
	}
	allowed := pullinfo.Method(rules, wanted)
	if allowed != wanted && wanted != forge.Merge {
		return "", invalid("Leave method out", "%s does not allow the method %s, but %v", p.FullName(), wanted, rules.Methods)
	}
	return allowed, nil
}
