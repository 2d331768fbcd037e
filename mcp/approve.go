package mcp

import (
	"context"
	"fmt"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func approveTools() []*tool {
	return []*tool{
		define(spec{"approve_action",
			"Run a waiting action, once, if what its preview showed still holds.",
			coordinator.Admin, 1, alters}, (*request).approveAction),
		define(spec{"reject_action",
			"End a waiting action without running it.",
			coordinator.Admin, 1, settles}, (*request).rejectAction),
	}
}

func shapeActionBrief(a actions.Action) api.ActionBrief {
	return api.ActionBrief{
		Status: string(a.Status), ActionID: a.ID, Project: a.Project, Tool: a.Tool, Summary: a.Summary, RequestedBy: a.Requester,
		RequestedAt: a.RequestedAt, ExpiresAt: a.ExpiresAt, Number: a.Number, URL: a.URL, DecidedBy: a.DecidedBy, Outcome: a.Outcome,
	}
}

func (r *request) shapeAction(a actions.Action, skip api.Offset) api.Action {
	reply := api.Action{ActionBrief: shapeActionBrief(a), Untrusted: untrusted}
	if r.app.Issuer != "" && a.Status == actions.Pending {
		reply.ApprovalURL = string(r.app.Issuer) + api.ActionPage(a.ID)
	}
	if reply.Preview, reply.NextPreviewOffset = part(a.Preview, skip); reply.NextPreviewOffset != 0 {
		reply.Next = fmt.Sprintf("The preview was cut: call get_action with preview_offset %d.", reply.NextPreviewOffset)
	}
	return reply
}

// shapeConfirmation is the result of any call that must wait for a person.
func (r *request) shapeConfirmation(a actions.Action) api.Action {
	reply, where := r.shapeAction(a, 0), ""
	if reply.ApprovalURL != "" {
		where = "at " + reply.ApprovalURL + " (show your user that link) or "
	}
	reply.Status = api.ConfirmationRequired
	reply.Next = text.Line(fmt.Sprintf(
		"Nothing has changed. An admin decides %swith `leasehub approve %s`; call get_action to follow it, or go on with other work. %s", where, a.ID, reply.Next))
	return reply
}

func (r *request) getAction(ctx context.Context, in api.GetActionArgs) (api.Action, error) {
	ctx, cancel := r.waitContext(ctx)
	defer cancel()
	if in.PreviewOffset != 0 {
		in.WaitSeconds = new(api.Seconds(0))
	}
	action, err := r.app.Actions.Get(ctx, r.caller, in.ActionID, waitTime(in.WaitSeconds))
	return r.shapeAction(action, in.PreviewOffset), err
}

func (r *request) approveAction(ctx context.Context, in api.ActionArgs) (api.ActionBrief, error) {
	action, err := r.app.Actions.Approve(ctx, r.caller, in.ActionID)
	return shapeActionBrief(action), err
}

func (r *request) rejectAction(ctx context.Context, in api.RejectActionArgs) (api.ActionBrief, error) {
	action, err := r.app.Actions.Reject(ctx, r.caller, in.ActionID, in.Reason)
	return shapeActionBrief(action), err
}
