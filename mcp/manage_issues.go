package mcp

import (
	"cmp"
	"context"
	"strconv"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/serve/refusal"
	"github.com/leasehub/leasehub/internal/text"
)

func shapeListedIssue(is coordinator.ListedIssue) api.ListedIssue {
	return api.ListedIssue{
		Project: is.Project, IssueNumber: is.Number, Title: is.Title, Status: is.Status, Readiness: is.Readiness,
		Priority: is.Priority, Labels: is.Labels, WorkerID: is.WorkerID, BlockedBy: is.BlockedBy, LastReason: is.LastReason,
		URL: is.URL,
	}
}

func (r *request) listIssues(ctx context.Context, in api.ListIssuesArgs) (api.Issues, error) {
	after, err := parseCursor(in.Cursor)
	if err != nil {
		return api.Issues{}, err
	}
	if in.Fresh {
		if err := r.app.Coordinator.CatchUp(ctx, r.caller, in.Project); err != nil {
			return api.Issues{}, err
		}
	}
	filter := coordinator.IssueFilter{Status: in.Status, Labels: in.Labels, Query: in.Query, After: after}
	found, err := r.app.Coordinator.ListIssues(ctx, r.caller, in.Project, filter, pageSize+1)
	if err != nil {
		return api.Issues{}, err
	}
	reply := api.Issues{Source: r.readFrom(), Untrusted: untrusted}
	reply.Issues, _ = fit(each(found[:min(len(found), pageSize)], shapeListedIssue))
	if shown := len(reply.Issues); shown < len(found) {
		reply.NextCursor = strconv.Itoa(found[shown-1].Number)
	}
	only := r.caller
	only.Projects = []string{r.project}
	health, err := r.app.Coordinator.ListProjects(ctx, only)
	for _, info := range health {
		reply.Problem = cmp.Or(info.SyncProblem, info.WriteProblem)
	}
	return reply, err
}

func (r *request) queueIssues(ctx context.Context, in api.QueueIssuesArgs) (reply api.Queued, err error) {
	var result *coordinator.QueueResult
	switch {
	case (in.Label == "") == (len(in.Numbers) == 0):
		err = api.NewError(api.InvalidArgument, "it takes either numbers or a label", "Call queue_issues with one of them")
	case in.Label != "":
		result, err = r.app.Coordinator.QueueLabelled(ctx, r.caller, in.Project, in.Label)
	default:
		result, err = r.app.Coordinator.QueueIssues(ctx, r.caller, in.Project, each(in.Numbers, func(n api.Number) int { return int(n) }))
	}
	if err != nil {
		return reply, err
	}
	return api.Queued{Queued: result.Queued, Skipped: result.Skipped, More: result.More}, nil
}

func (r *request) updateIssue(ctx context.Context, in api.UpdateIssueArgs) (api.UpdatedIssue, error) {
	update := coordinator.IssueUpdate{Labels: in.Labels, AddLabels: in.AddLabels, RemoveLabels: in.RemoveLabels}
	update.Title, update.Body = in.Title, in.Body
	if !in.ShortenBody {
		update.BodyPage = maxTextBytes
	}
	if in.State != "" {
		update.Open = new(in.State == "open")
	}
	switch {
	case (in.Number == 0) == (len(in.Numbers) == 0):
		return api.UpdatedIssue{}, api.NewError(api.InvalidArgument, "it takes either number or numbers", "Call update_issue with one of them")
	case len(in.Numbers) > 0:
		results, err := r.app.Coordinator.UpdateIssues(ctx, r.caller, in.Project, each(in.Numbers, func(n api.Number) int { return int(n) }), update)
		return api.UpdatedIssue{Results: each(results, r.shapeUpdateResult)}, err
	}
	issue, err := r.app.Coordinator.UpdateIssue(ctx, r.caller, in.Project, int(in.Number), update)
	if err != nil {
		return api.UpdatedIssue{}, err
	}
	return api.UpdatedIssue{ListedIssue: new(shapeListedIssue(coordinator.ListedIssue{Issue: *issue})), State: state(issue.Open)}, nil
}

func (r *request) shapeUpdateResult(result coordinator.UpdateResult) api.UpdateResult {
	if result.Err != nil {
		return api.UpdateResult{IssueNumber: result.Number, Error: text.Shorten(refusal.Of(r.app.Log, "update_issue", result.Err).Error(), 200)}
	}
	return api.UpdateResult{IssueNumber: result.Number, Updated: true, State: state(result.Issue.Open), Status: result.Issue.Status}
}

func (r *request) revokeLease(ctx context.Context, in api.RevokeLeaseArgs) (actions.Plan[api.LeaseEnd], error) {
	plan, err := r.app.Manage.PlanRevocation(ctx, r.caller, in.Project, int(in.Number), in.Reason)
	return actions.Shape(plan, func(end *coordinator.EndResult) (api.LeaseEnd, error) { return shapeEnd(end, nil) }), err
}
