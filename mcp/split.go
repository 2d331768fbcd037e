package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
)

// splitTool does not spell out usage, which the tools beside it do, because every agent reads its schema.
func splitTool() *tool {
	t := define(spec{"split_issue",
		"Split a big issue, ending its lease; managers give number.",
		coordinator.Worker, 1, settles}, (*request).splitIssue)
	t.listedInput = t.input.Schema().CloneSchemas()
	t.listedInput.Properties["usage"] = &jsonschema.Schema{Type: "object"}
	return t
}

func (r *request) splitIssue(ctx context.Context, in api.SplitIssueArgs) (api.Split, error) {
	split, err := r.split(ctx, in)
	if err != nil {
		return api.Split{}, err
	}
	reply := api.Split{Status: api.SplitDone, Project: split.Project, IssueNumber: split.Parent, IssueNumbers: split.Numbers, Queued: split.Queued}
	reply.Next = "The issue comes back to be checked once its parts are closed."
	if !split.Queued {
		reply.Next = "No person has queued the issue, so its parts wait for one. " + reply.Next
	}
	if len(split.Numbers) == 0 {
		reply.Status = api.SplitPending
		reply.Next = "The split is stored, and the hub makes the parts once the forge takes them; the same call again gives their numbers. " + reply.Next
	}
	return reply, nil
}

func (r *request) split(ctx context.Context, in api.SplitIssueArgs) (*coordinator.SplitResult, error) {
	parts := each(in.Parts, func(p api.Part) coordinator.Part { return coordinator.Part(p) })
	switch {
	case in.LeaseID == "" && in.Number == 0:
		return nil, api.NewError(api.InvalidArgument, "it takes a lease_id, or from a manager a number", "Call split_issue with one of them")
	case in.LeaseID == "":
		return r.app.Coordinator.SplitIssue(ctx, r.caller, in.Project, int(in.Number), parts)
	}
	// The gate has applied the policy of in.Project.
	lease, err := r.app.Coordinator.GetLease(ctx, r.caller, in.LeaseID)
	if err != nil {
		return nil, err
	}
	if lease.Project != in.Project || in.Number != 0 && int(in.Number) != lease.IssueNumber {
		return nil, api.NewError(api.InvalidArgument, fmt.Sprintf("the lease is on %s#%d", lease.Project, lease.IssueNumber), "Call split_issue without project and number")
	}
	return r.app.Coordinator.SplitLease(ctx, r.caller, in.LeaseID, parts, coordinator.Usage(in.Usage))
}

func shapeFamily(family coordinator.Family) api.Family {
	return api.Family{Parent: family.Parent, Parts: each(family.Parts, func(p coordinator.PartInfo) api.PartInfo {
		return api.PartInfo{IssueNumber: p.Number, Title: p.Title, State: string(p.State)}
	})}
}

// checkParts begins what the holder of a parent is told to do. It is empty for any other issue.
func checkParts(family coordinator.Family) string {
	if len(family.Parts) == 0 {
		return ""
	}
	parts := each(family.Parts, func(p coordinator.PartInfo) string { return fmt.Sprintf("#%d (%s)", p.Number, p.State) })
	return "This issue was split into " + strings.Join(parts, ", ") + ", and is back to be checked. " +
		"If they have done all that it asks, call complete_issue with no commits, which closes it. Otherwise do the rest. "
}
