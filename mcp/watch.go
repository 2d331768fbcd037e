package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/text"
)

// A viewer may call all of these, so that the answer for what it may not see can
// be the answer for what does not exist.
func watchTools() []*tool {
	const viewer = coordinator.Viewer
	return []*tool{
		define(spec{"list_runs",
			"List runs, newest first. A run is a sandboxed worktree with its tasks and artifacts.",
			viewer, 1, reads}, (*request).listRuns),
		define(spec{"run_status",
			"Show a run's state, lease, tasks and last activity, and any question that waits for an answer.",
			viewer, 1, reads}, (*request).runStatus),
		withFiles(define(spec{"run_log",
			"Read the last lines that a run's tasks printed.",
			viewer, 1, reads}, (*request).runLog)),
		withFiles(define(spec{"run_artifact",
			"Read a run's plan, its roster of steps, a named report, its ledger of usage or its history.",
			viewer, 1, reads}, (*request).runArtifact)),
		withFiles(define(spec{"worktree_info",
			"Show a run's checkout: path, branch, status, recent commits, and the diff against the default branch.",
			viewer, 1, reads}, (*request).worktreeInfo)),
	}
}

func shapeRun(s runs.Summary) api.RunBrief {
	return api.RunBrief{
		Run: s.ID, State: s.State, Worker: s.Worker, Project: s.Project, IssueNumber: s.IssueNumber, Title: s.Title, Owner: s.Owner,
		Branch: s.Branch, CreatedAt: s.CreatedAt, LastActivity: s.ActiveAt,
	}
}

func (r *request) listRuns(ctx context.Context, in api.ListRunsArgs) (api.Runs, error) {
	found, err := r.app.Runs.List(ctx, r.caller, runs.Filter{
		Project: in.Project, Run: r.onlyRun, Mine: in.Mine, WithDeleted: in.Deleted, Skip: int(in.Offset), Limit: pageSize,
	})
	shown, _ := fit(each(found.Items, shapeRun))
	return api.Runs{Runs: shown, Total: found.Total, Cut: remainder(found.Total, int(in.Offset)+len(shown))}, err
}

func (r *request) runStatus(ctx context.Context, in api.RunArgs) (api.RunStatus, error) {
	s, err := r.app.Runs.Status(ctx, r.caller, string(in.Run))
	reply := api.RunStatus{RunBrief: shapeRun(s.Summary), Question: s.Question, Tasks: each(s.Tasks.Items, shapeTask), SavedRef: s.SavedRef, Untrusted: untrusted}
	if s.Lease != nil {
		reply.Lease = &api.RunLease{State: s.Lease.State, WorkerID: s.Lease.WorkerID, ExpiresAt: s.Lease.ExpiresAt}
	}
	if s.Stage != "" {
		if d, closed := r.app.Delegate.Get(ctx, r.caller, s.ID); closed == nil {
			reply.Delegation = shapeDelegation(d)
		}
	}
	if more := s.Tasks.Total - len(s.Tasks.Items); more > 0 {
		reply.Cut = fmt.Sprintf("%d earlier tasks: call run_artifact with kind history.", more)
	}
	return reply, err
}

const defaultTail = 100

func (r *request) runLog(ctx context.Context, in api.RunLogArgs) (api.RunLog, error) {
	tail := cmp.Or(in.Tail, new(api.TailLines(defaultTail)))
	log, err := r.app.Runs.Tail(ctx, r.caller, string(in.Repo), string(in.Run), int(*tail))
	if err != nil {
		return api.RunLog{}, err
	}
	if in.Tail == nil {
		slices.Reverse(log.Lines)
		last, cut := fit(log.Lines)
		slices.Reverse(last)
		log.Lines, log.Truncated = last, log.Truncated || cut
	}
	return api.RunLog{Run: log.RunID, Lines: log.Lines, Truncated: log.Truncated, Encoding: api.Encoding{NotUTF8: log.NotUTF8}}, nil
}

func (r *request) worktreeInfo(ctx context.Context, in api.RunArgs) (api.Worktree, error) {
	w, err := r.app.Runs.Worktree(ctx, r.caller, string(in.Run))
	reply := api.Worktree{
		Run: w.ID, Exists: w.Path != "", Path: w.Path, Branch: w.Info.Branch, BaseBranch: w.BaseBranch, BaseCommit: w.BaseCommit,
		GitStatus: w.Status.Text, Commits: w.Commits, Diff: w.Diff.Text, Truncated: w.Status.Cut || w.Diff.Cut, Untrusted: untrusted,
	}
	reply.NotUTF8 = text.Spell(&reply.GitStatus, &reply.Diff)
	switch {
	case w.SavedRef != "":
		reply.Note = "The run has no worktree any more. Its work is at " + w.SavedRef + " in the hub's copy of the repository."
	case !reply.Exists:
		reply.Note = "The run has no worktree any more."
	case w.Problem != "":
		reply.Note = "A part is missing: " + w.Problem
	case reply.Truncated:
		reply.Note = "It was cut: see the rest with git, through run_bash."
	}
	return reply, err
}
