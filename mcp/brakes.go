package mcp

import (
	"context"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
)

// brakeTools are at tier 1 because they log themselves, also when they are about no one project.
func brakeTools() []*tool {
	return []*tool{
		define(spec{"pause_work",
			"Stop the hub, or one project, from handing out work. Live leases and the merge queue go on.",
			coordinator.Manager, 1, settles}, (*request).pauseWork),
		define(spec{"resume_work",
			"Undo pause_work for the hub, or for one project.",
			coordinator.Manager, 1, settles}, (*request).resumeWork),
	}
}

func (r *request) pauseWork(ctx context.Context, in api.PauseArgs) (api.Brakes, error) {
	if err := r.app.Coordinator.Pause(ctx, r.caller, in.Project, in.Reason); err != nil {
		return api.Brakes{}, err
	}
	return r.brakesOn(ctx, in.Project)
}

func (r *request) resumeWork(ctx context.Context, in api.ResumeArgs) (api.Brakes, error) {
	if err := r.app.Coordinator.Resume(ctx, r.caller, in.Project); err != nil {
		return api.Brakes{}, err
	}
	return r.brakesOn(ctx, in.Project)
}

func (r *request) brakesOn(ctx context.Context, project string) (reply api.Brakes, err error) {
	all, err := r.app.Coordinator.Brakes(ctx, r.caller, project)
	reply.Brakes, _ = fitIn(maxListBytes, each(all, func(b coordinator.Brake) api.Brake {
		return api.Brake{Project: b.Project, Reason: string(b.Reason), Detail: b.Detail, Cure: b.Cure}
	}))
	if len(reply.Brakes) < len(all) {
		reply.Cut = "There are more: list_projects has each project's."
	}
	return reply, err
}
