package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/serve/refusal"
	"github.com/leasehub/leasehub/projects"
)

// Call calls a tool for a caller whom the program has authenticated itself. It passes
// the same gate as a call over HTTP, and a refusal is a [*coordinator.Error].
func (h *Handler) Call(ctx context.Context, caller coordinator.Caller, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	t := toolNamed(tool)
	if t == nil {
		return nil, api.NewError(api.NotFound, "there is no tool "+tool, "See docs/tools.md")
	}
	r := request{Handler: h, caller: caller, connected: ctx}
	return r.reportedCall(ctx, t, arguments)
}

// A CallReport is told of a tool call that has ended. The code is empty unless the
// call was refused. It must be quick and safe for concurrent use.
type CallReport func(tool string, took time.Duration, code coordinator.Code)

// OnCall has report told of every tool call. Set it before the handler is used.
func (h *Handler) OnCall(report CallReport) { h.onCall = report }

// reportedCall is call with its error worded for the caller.
func (r *request) reportedCall(ctx context.Context, t *tool, arguments json.RawMessage) (json.RawMessage, error) {
	began := time.Now()
	result, err := r.call(ctx, t, arguments)
	var code api.Code
	if err != nil {
		refused := refusal.Of(r.app.Log, t.name, err)
		result, code, err = nil, refused.Code, refused
	}
	if r.onCall != nil {
		r.onCall(t.name, time.Since(began), code)
	}
	return result, err
}

// call is the gate, and the only way from a client to a tool's handler.
func (r *request) call(ctx context.Context, t *tool, arguments json.RawMessage) (result json.RawMessage, err error) {
	defer recoverTo(&err)
	call, tier, err := r.prepare(ctx, t, arguments)
	if err != nil {
		return nil, err
	}
	if tier == config.TierConfirm {
		action, err := r.app.Actions.Request(ctx, r.caller, call, r.PolicyFor(call.Project).ConfirmWithin)
		if err != nil {
			return nil, err
		}
		return api.Encode(r.shapeConfirmation(action))
	}
	if result, err = call.Run(ctx); err == nil && tier == config.TierReport {
		r.app.Actions.Report(ctx, r.caller, about(call, result))
	}
	return result, err
}

// preparerOf returns the way by which an approved action comes back through the gate's checks.
func (h *Handler) preparerOf(t *tool) actions.Preparer {
	return func(ctx context.Context, caller coordinator.Caller, arguments json.RawMessage) (call actions.Call, err error) {
		defer recoverTo(&err)
		r := request{Handler: h, caller: caller, connected: context.WithoutCancel(ctx)}
		call, _, err = r.prepare(ctx, t, arguments)
		return call, err
	}
}

// recoverTo turns a panic, which the SDK would let end the process, into an error.
func recoverTo(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

// prepare checks the role, the arguments, the project and the policy, and plans
// the call. It changes nothing. The receiver is a copy, since a batch of calls
// shares one request.
func (r request) prepare(ctx context.Context, t *tool, arguments json.RawMessage) (call actions.Call, tier config.Tier, err error) {
	if err := r.caller.Require(t.role); err != nil {
		return call, 0, err
	}
	if err := r.checkConfinement(t); err != nil {
		return call, 0, err
	}
	if arguments, err = t.checkArguments(arguments, r.onlyRun); err != nil {
		return call, 0, err
	}
	inv, err := t.decode(arguments)
	if err != nil { // They fit the schema, so a number is too large for its type.
		return call, 0, api.NewError(api.InvalidArgument, err.Error(), "Call "+t.signature())
	}
	concerned, err := r.resolve(ctx, t, inv)
	if err != nil {
		return call, 0, err
	}
	allowed, tier, err := r.app.Policy().TierOf(t.name, t.tier, concerned)
	if err != nil {
		return call, 0, err
	}
	if t.needsFiles && r.app.WrongReplica != nil {
		return call, 0, r.app.WrongReplica
	}
	if len(allowed) < len(concerned) {
		r.caller.Projects = allowed
	}

	call = actions.Call{Tool: t.name, Project: allowed[0]}
	if p, err := r.app.Registry.Get(call.Project); err == nil && t.canWait {
		call.Location = p.Location()
	}
	if call.Plan, err = inv.plan(ctx, &r); err != nil {
		return call, 0, err
	}
	if call.Guard != "" {
		tier = config.TierConfirm
	} else if call.DryRun {
		tier = config.TierRun
	}
	if tier == config.TierRun {
		return call, tier, nil
	}
	if call.Arguments, err = inv.arguments(); err == nil && call.Summary == "" {
		var indented bytes.Buffer
		err = json.Indent(&indented, call.Arguments, "", "  ")
		call.Summary, call.Preview = "Call "+t.name+" with "+string(call.Arguments), indented.String()
	}
	return call, tier, err
}

// resolve names the projects that a call may touch. If that is to be one, it
// writes it into the arguments, so that they mean the same whenever they are used.
func (r *request) resolve(ctx context.Context, t *tool, inv invocation) ([]string, error) {
	if inv.run != nil {
		run, err := r.app.Runs.Find(ctx, r.caller, *inv.run)
		if err == nil && r.onlyRun != "" && run.ID != r.onlyRun {
			err = runs.ErrNoSuchRun
		}
		return []string{run.Project}, err
	}
	var asked string
	if inv.project != nil {
		asked = strings.TrimSpace(*inv.project)
	}
	if inv.lease != nil && *inv.lease != "" && asked == "" {
		lease, err := r.app.Coordinator.GetLease(ctx, r.caller, *inv.lease)
		if err != nil {
			return nil, err
		}
		asked = lease.Project
	}
	if inv.several {
		list, err := r.app.Coordinator.ProjectsToSurvey(r.caller, t.role, asked)
		if errors.Is(err, api.NotFound) && inv.project == nil {
			// The token's last project has left, and the holder of a lease in it is to be told so.
			return []string{""}, nil
		}
		return projects.Names(list), err
	}
	p, err := r.app.Coordinator.ProjectToWrite(r.caller, t.role, asked)
	if r.guessed = err != nil && asked == "" && t.effect == reads; r.guessed {
		p, err = r.app.Coordinator.ProjectToRead(r.caller, "")
	}
	if err != nil {
		return nil, err
	}
	r.project, *inv.project = p.Name, p.Name
	return []string{p.Name}, nil
}

// about files a call under the project and the issue that its result names, which
// for a call on a lease are known only afterwards.
func about(call actions.Call, result json.RawMessage) actions.Call {
	subject := struct {
		Project *string `json:"project"`
		Number  *int    `json:"issue_number"`
	}{&call.Project, &call.Number}
	_ = json.Unmarshal(result, &subject) // The hub has just encoded it.
	return call
}
