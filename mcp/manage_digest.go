package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/manage"
	"github.com/leasehub/leasehub/internal/run/delegate"
	"github.com/leasehub/leasehub/internal/text"
)

// maxSectionBytes keeps all the sections together within what a client takes.
const maxSectionBytes = 4000

// shapeSection shows what fits of a sample, and names the tool that has the rest.
func shapeSection[From, To any](sample coordinator.Sample[From], shape func(From) To, tool string) api.Section[To] {
	s := api.Section[To]{Total: sample.Total}
	if s.Items, _ = fitIn(maxSectionBytes, each(sample.Items, shape)); len(s.Items) < s.Total {
		s.Cut = fmt.Sprintf("%d more: call %s.", s.Total-len(s.Items), tool)
	}
	return s
}

func (r *request) getDigest(ctx context.Context, in api.DigestArgs) (api.Digest, error) {
	since, err := parseSince(in.Since)
	if err != nil {
		return api.Digest{}, err
	}
	pool, err := r.app.Delegate.Pool(ctx, r.caller)
	if err != nil {
		return api.Digest{}, err
	}
	d, err := r.app.Manage.Digest(ctx, r.caller, in.Project, since)
	if err != nil {
		return api.Digest{}, err
	}
	return shapeDigest(d, pool), nil
}

func shapeDigest(d *manage.Digest, pool delegate.Pool) api.Digest {
	const brief = 200
	briefEvent := func(e events.Event) api.Event {
		e.Detail = text.Shorten(e.Detail, brief)
		return shapeEvent(e)
	}
	briefFinished := func(f coordinator.Finished) api.FinishedIssue {
		f.Summary = text.Shorten(f.Summary, brief)
		return api.FinishedIssue(f)
	}
	briefRow := func(row api.ReportRow) api.ReportRow {
		row.Reason = text.Shorten(row.Reason, brief)
		return row
	}
	queue := func(p coordinator.ProjectInfo) api.Queue {
		return api.Queue{Project: p.Project.Name, Phase: string(p.Phase), Backlog: api.Backlog(p.Backlog)}
	}
	unhealthy := slices.DeleteFunc(slices.Clone(d.Projects), func(p coordinator.ProjectInfo) bool { return p.SyncProblem+p.WriteProblem == "" })
	return api.Digest{
		Since: d.Since,
		Until: d.Until,
		Summary: fmt.Sprintf("To decide: %d pending actions, %d issues that need a person, %d stuck forge writes. %d finished, %d in hand. %d of %d forges are healthy. %d landed, and $%.2f was reported spent.",
			d.Pending.Total, d.NeedsHuman.Total, d.StuckWrites.Total, d.Finished.Total, d.Claims.Total, len(d.Projects)-len(unhealthy), len(d.Projects), d.Report.Landed.Total, d.Cost.CostUSD),
		NeedsYou:       shapeSection(d.Report.NeedsYou, briefRow, "get_report"),
		AwaitingReview: shapeSection(d.Report.AwaitingReview, briefRow, "get_report"),
		Landing:        shapeSection(d.Report.Landing, briefRow, "get_report"),
		Landed:         shapeSection(d.Report.Landed, briefRow, "get_report"),
		Pending:        shapeSection(d.Pending, shapeActionBrief, "list_actions"),
		NeedsHuman:     shapeSection(d.NeedsHuman, shapeListedIssue, "list_issues"),
		StuckWrites:    shapeSection(d.StuckWrites, func(w coordinator.StuckWrite) api.StuckWrite { return api.StuckWrite(w) }, "get_provider_health"),
		Finished:       shapeSection(d.Finished, briefFinished, "get_session_log"),
		NeedsQC:        shapeSection(d.NeedsQC, shapeListedIssue, "list_issues"),
		Setbacks:       shapeSection(d.Setbacks, briefEvent, "get_session_log"),
		Claims:         shapeSection(d.Claims, shapeClaimInfo, "get_claim"),
		Queues:         shapeSection(whole(d.Projects), queue, "list_projects"),
		Blocked:        shapeSection(d.Blocked, shapeListedIssue, "list_issues"),
		Tier2:          shapeSection(d.Tier2, briefEvent, "get_session_log"),
		Decisions:      shapeSection(d.Decisions, briefEvent, "list_actions"),
		Pool:           shapePool(pool),
		Scaling:        shapeSection(d.Scaling, briefEvent, "get_digest with a later since"),
		Cost:           shapeCost(d.Cost),
		WithoutCost:    d.Report.WithoutCost,
		CostNote:       selfReported,
		Unhealthy:      shapeSection(whole(unhealthy), shapeProvider, "get_provider_health"),
		Untrusted:      untrusted,
	}
}

func whole[T any](items []T) coordinator.Sample[T] {
	return coordinator.Sample[T]{Items: items, Total: len(items)}
}
