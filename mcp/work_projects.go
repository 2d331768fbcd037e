package mcp

import (
	"cmp"
	"context"
	"fmt"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
)

// readFrom names the project that a read went to, and says so if it was a guess.
func (r *request) readFrom() api.Source {
	reply := api.Source{Project: r.project}
	if r.guessed {
		reply.Notice = fmt.Sprintf("No project was given, so this is from %s, one of several. Pass project to choose; list_projects names them.", r.project)
	}
	return reply
}

func (r *request) listProjects(ctx context.Context, in api.ListProjectsArgs) (reply api.Projects, err error) {
	all, err := r.app.Coordinator.ListProjects(ctx, r.caller)
	reply.Projects, reply.Cut = page(all, in.Offset, r.shapeProject)
	if len(all) == 1 && len(reply.Projects) == 1 {
		reply.Projects[0].Active = true
	}
	return reply, err
}

func (r *request) shapeProject(info coordinator.ProjectInfo) api.Project {
	p := info.Project
	return api.Project{
		Name:         p.Name,
		Owner:        p.Owner,
		Repo:         p.Repo,
		Forge:        string(p.Forge),
		Phase:        string(info.Phase),
		Tags:         p.Tags,
		Active:       p.Name == r.caller.ActiveProject,
		Counts:       api.Backlog(info.Backlog),
		HeldBack:     info.Brake.Detail,
		SyncedAt:     info.SyncedAt,
		Undelivered:  info.Undelivered,
		FailedWrites: info.Failed,
		Problem:      cmp.Or(info.SyncProblem, info.WriteProblem),
	}
}
