package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
)

type projectArgs struct {
	Project string `json:"project,omitempty" jsonschema:"Name or owner/repo. Needed if you have several."`
}

// projectReply begins the result of a read.
type projectReply struct {
	Project string `json:"project"`
	Notice  string `json:"notice,omitempty"`
}

// readFrom names the project that a read went to, and says so if it had to guess.
func (r *request) readFrom(asked string) projectReply {
	p, err := r.coordinator.ProjectToRead(r.caller, asked)
	if err != nil {
		return projectReply{} // The read itself has failed in the same way.
	}
	reply := projectReply{Project: p.Name}
	if others := len(r.coordinator.ProjectsInReach(r.caller)) - 1; others > 0 && strings.TrimSpace(asked) == "" && p.Name != r.caller.ActiveProject {
		reply.Notice = fmt.Sprintf("No project was given, so this is from %s, one of %d. Pass project to choose; list_projects names them.", p.Name, others+1)
	}
	return reply
}

type backlogReply struct {
	Ready     int `json:"ready"`
	NotQueued int `json:"not_queued"`
	Assigned  int `json:"assigned"`
	Blocked   int `json:"blocked"`
	Claimed   int `json:"claimed"`
	Phase     int `json:"phase"`
}

type listProjectsArgs struct {
	Offset offset `json:"offset,omitempty" jsonschema:"How many projects to skip."`
}

type projectsReply struct {
	Projects list[projectInfoReply] `json:"projects"`
	Cut      string                 `json:"cut,omitempty"`
}

type projectInfoReply struct {
	Name         string       `json:"name"`
	Owner        string       `json:"owner"`
	Repo         string       `json:"repo"`
	Forge        string       `json:"forge"`
	Phase        string       `json:"phase"`
	Tags         list[string] `json:"tags"`
	Active       bool         `json:"active,omitempty" jsonschema:"Meant when a call of yours names no project."`
	Counts       backlogReply `json:"counts"`
	SyncedAt     time.Time    `json:"synced_at,omitzero"`
	Undelivered  int          `json:"undelivered_writes"`
	FailedWrites int          `json:"failed_writes"`
	Problem      string       `json:"problem,omitempty"`
}

func (r *request) listProjects(ctx context.Context, in listProjectsArgs) (reply projectsReply, err error) {
	all, err := r.coordinator.ListProjects(ctx, r.caller)
	reply.Projects, reply.Cut = page(all, in.Offset, func(info coordinator.ProjectInfo) projectInfoReply {
		p := info.Project
		return projectInfoReply{
			Name:         p.Name,
			Owner:        p.Owner,
			Repo:         p.Repo,
			Forge:        string(p.Forge),
			Phase:        string(info.Phase),
			Tags:         p.Tags,
			Active:       len(all) == 1 || p.Name == r.caller.ActiveProject,
			Counts:       backlogReply(info.Backlog),
			SyncedAt:     info.SyncedAt,
			Undelivered:  info.Undelivered,
			FailedWrites: info.Failed,
			Problem:      cmp.Or(info.SyncProblem, info.WriteProblem),
		}
	})
	return reply, err
}
