package mcp

import (
	"cmp"
	"context"
	"strings"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
)

func mergeTools() []*tool {
	const viewer, manager = coordinator.Viewer, coordinator.Manager
	return []*tool{
		define(spec{"get_report",
			"List what has landed, what awaits review and what needs a person, one row an issue, with rounds, time, cost and the command that deals with it.",
			manager, 1, reads}, (*request).getReport),
		define(spec{"list_merges",
			"List each merge queue in order, with the changes that are on their way there and what each waits for.",
			viewer, 1, reads}, (*request).listMerges),
		define(spec{"add_merge",
			"Put a pull request in the merge queue, or give a blocked one another try. This is its approval, except for a fork's head, a CI change or a protected branch.",
			coordinator.Admin, 2, alters}, (*request).addMerge),
		define(spec{"remove_merge",
			"Take a pull request out of the merge queue. It stays out until it is added or reworked.",
			manager, 2, settles}, (*request).removeMerge),
		define(spec{"pause_merges",
			"Stop a project's merge queue from testing and landing. Work still enters it.",
			manager, 2, settles}, (*request).pauseMerges),
		define(spec{"resume_merges",
			"Let a merge queue go on, and give another try to the changes that it has blocked.",
			manager, 2, settles}, (*request).resumeMerges),
	}
}

func (r *request) getReport(ctx context.Context, in api.ReportArgs) (api.Report, error) {
	since, err := parseSince(cmp.Or(strings.TrimSpace(in.Since), "24h"))
	if err != nil {
		return api.Report{}, err
	}
	const rows = 25 // of each list, so that all four fit in one result
	report, err := r.app.Manage.Report(ctx, r.caller, in.Project, since, int(in.Offset), rows)
	reply := api.Report{
		Since: since, Until: report.Until, CostUSD: report.Cost.CostUSD, WithoutCost: report.WithoutCost, CostNote: selfReported, Untrusted: untrusted,
		Landed: report.Landed.Items, Landing: report.Landing.Items, AwaitingReview: report.AwaitingReview.Items, NeedsYou: report.NeedsYou.Items,
		Totals: api.ReportTotals{Landed: report.Landed.Total, Landing: report.Landing.Total, AwaitingReview: report.AwaitingReview.Total, NeedsYou: report.NeedsYou.Total},
	}
	if next := int(in.Offset) + rows; next < max(report.Landed.Total, report.Landing.Total, report.AwaitingReview.Total, report.NeedsYou.Total) {
		reply.NextOffset = next
	}
	return reply, err
}

func (r *request) listMerges(ctx context.Context, in api.SurveyArgs) (api.MergeQueues, error) {
	queues, err := r.app.Queue.List(ctx, r.caller, in.Project)
	for i, q := range queues {
		queues[i].Entries, _ = fitIn(maxListBytes/len(queues), from(q.Entries, in.Offset))
		queues[i].Cut = remainder(len(q.Entries), int(in.Offset)+len(queues[i].Entries))
	}
	return api.MergeQueues{Queues: queues, Untrusted: untrusted}, err
}

func (r *request) addMerge(ctx context.Context, in api.AddMergeArgs) (api.MergeAdded, error) {
	return r.app.Queue.Add(ctx, r.caller, in.Project, int(in.Number), strings.TrimSpace(in.HeadCommit))
}

func (r *request) removeMerge(ctx context.Context, in api.MergeArgs) (api.MergeRemoved, error) {
	return api.MergeRemoved{Status: "removed", Number: int(in.Number)}, r.app.Queue.Remove(ctx, r.caller, in.Project, int(in.Number))
}

func (r *request) pauseMerges(ctx context.Context, in api.PauseMergesArgs) (api.MergesPaused, error) {
	return api.MergesPaused{Project: in.Project, Paused: true}, r.app.Queue.Pause(ctx, r.caller, in.Project, in.Reason)
}

func (r *request) resumeMerges(ctx context.Context, in api.ProjectArgs) (api.MergesPaused, error) {
	return api.MergesPaused{Project: in.Project}, r.app.Queue.Resume(ctx, r.caller, in.Project)
}
