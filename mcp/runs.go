package mcp

import (
	"cmp"
	"context"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/delegate"
	"github.com/leasehub/leasehub/internal/run/runs"
)

func runsTools() []*tool {
	const worker = coordinator.Worker
	return []*tool{
		define(spec{"start_run",
			"Make a run: a checkout of the project on its own branch, for sandboxed commands. With worker and task, a worker does the task there: follow it with wait_runs.",
			worker, 2, adds}, (*request).startRun),
		define(spec{"run_bash",
			"Run a bash command in the worktree and wait for it. If it outlasts the wait it goes on, and you get its task.",
			worker, 2, alters}, (*request).runBash),
		define(spec{"answer_prompt",
			"Answer the question that a task asked with `leasehub ask`.",
			worker, 2, adds}, (*request).answerPrompt),
		define(spec{"cancel_run",
			"Stop all tasks of a run, and let no more start. The worktree stays.",
			worker, 2, alters}, (*request).cancelRun),
		definePlanned(spec{"delete_run",
			"Save a run's work to a ref in the hub's copy of the repository, then remove its worktree. The log and artifacts stay.",
			worker, 3, alters}, (*request).deleteRun),
		define(spec{"task_run",
			"Start a bash command in the worktree and return at once. It outlives a restart of the hub.",
			worker, 2, alters}, (*request).taskRun),
		define(spec{"task_wait",
			"Wait until a task ends or asks a question.",
			worker, 1, reads}, (*request).taskWait),
		define(spec{"task_output",
			"Read what a task has printed, from a byte offset.",
			worker, 1, reads}, (*request).taskOutput),
		define(spec{"task_autopsy",
			"Say how an ended task died: D-01 succeeded, D-02 failed, D-03 stopped, D-06 evidence tampered with, D-08 crashed.",
			worker, 1, reads}, (*request).taskAutopsy),
		define(spec{"task_kill",
			"Stop a task and every process that it started.",
			worker, 2, alters}, (*request).taskKill),
		define(spec{"task_adopt",
			"Judge a task by its evidence alone: its lock, whether that very process lives, and its exit file.",
			worker, 1, reads}, (*request).taskAdopt),
	}
}

func (r *request) startRun(ctx context.Context, in api.StartRunArgs) (_ api.StartedRun, err error) {
	var run *runs.Started
	opts := runs.Options{Project: in.Project, LeaseID: in.LeaseID, Title: in.Title, Image: in.Image, Worker: in.Worker}
	if in.Worker == "" && in.Task == "" && len(in.Constraints)+len(in.Acceptance) == 0 {
		run, err = r.app.Runs.Start(ctx, r.caller, opts)
	} else {
		run, err = r.app.Delegate.Start(ctx, r.caller, opts, delegate.Assignment{Task: in.Task, Constraints: in.Constraints, Acceptance: in.Acceptance})
	}
	if err != nil {
		return api.StartedRun{}, err
	}
	reply := api.StartedRun{
		RunBrief: shapeRun(runs.Summary{Run: run.Run, State: cmp.Or(string(run.Stage), "idle")}), BaseCommit: run.BaseCommit,
		Workdir: run.Workdir, Artifacts: run.Artifacts,
	}
	if run.Stale != "" {
		reply.Warning = "The checkout is from the hub's last copy, and may be behind: " + run.Stale
	}
	return reply, nil
}

func (r *request) answerPrompt(ctx context.Context, in api.AnswerArgs) (api.Answered, error) {
	t, err := r.app.Runs.Answer(ctx, r.caller, string(in.Run), in.Answer)
	return api.Answered{Status: "answered", Task: t.ID, Question: t.Question}, err
}

func (r *request) cancelRun(ctx context.Context, in api.RunArgs) (api.CancelledRun, error) {
	stopped, err := r.app.Runs.Cancel(ctx, r.caller, string(in.Run))
	return api.CancelledRun{Status: "cancelled", Stopped: stopped}, err
}

func (r *request) deleteRun(ctx context.Context, in api.DeleteRunArgs) (actions.Plan[api.DeletedRun], error) {
	plan, err := r.app.Runs.PlanDelete(ctx, r.caller, string(in.Run), in.Discard)
	return actions.Shape(plan, func(d runs.Deleted) (api.DeletedRun, error) {
		return api.DeletedRun{Status: "deleted", Run: d.RunID, SavedRef: d.SavedRef, Repository: d.CopyPath}, nil
	}), err
}
