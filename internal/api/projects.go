package api

import "time"

// ListProjectsArgs is for list_projects.
type ListProjectsArgs struct {
	Offset Offset `json:"offset,omitempty" jsonschema:"How many projects to skip."`
}

// Projects is the result of list_projects.
type Projects struct {
	Projects List[Project] `json:"projects"`
	Cut      string        `json:"cut,omitempty"`
}

// Project is how a project stands.
type Project struct {
	Name         string       `json:"name"`
	Owner        string       `json:"owner"`
	Repo         string       `json:"repo"`
	Forge        string       `json:"forge"`
	Phase        string       `json:"phase"`
	Tags         List[string] `json:"tags"`
	Active       bool         `json:"active,omitempty" jsonschema:"Meant when a call of yours names no project."`
	Counts       Backlog      `json:"counts"`
	HeldBack     string       `json:"held_back,omitempty" jsonschema:"The brake on its work, if any."`
	SyncedAt     time.Time    `json:"synced_at,omitzero"`
	Undelivered  int          `json:"undelivered_writes"`
	FailedWrites int          `json:"failed_writes"`
	Problem      string       `json:"problem,omitempty"`
}

// Backlog counts a project's open issues by their readiness.
type Backlog struct {
	Ready     int `json:"ready"`
	NotQueued int `json:"not_queued"`
	Assigned  int `json:"assigned"`
	Blocked   int `json:"blocked"`
	Claimed   int `json:"claimed"`
	Phase     int `json:"phase"`
}

// SetProjectArgs is for set_project.
type SetProjectArgs struct {
	Project string `json:"project" jsonschema:"Name or owner/repo."`
}

// ProjectField returns the project, and whether an empty one means all in reach.
func (a *SetProjectArgs) ProjectField() (project *string, several bool) { return &a.Project, false }

// ActiveProject is the result of set_project.
type ActiveProject struct {
	Status  string `json:"status" jsonschema:"active"`
	Project string `json:"project"`
}

// SetPhaseArgs is for set_project_phase.
type SetPhaseArgs struct {
	ProjectArgs
	Phase  string `json:"phase" jsonschema:"research, planning, design, development, deployed, maintenance or inactive."`
	Reason string `json:"reason,omitempty" jsonschema:"For the person who decides, and for the log."`
}

// PhaseChange is the result of set_project_phase.
type PhaseChange struct {
	Status   string `json:"status" jsonschema:"changed"`
	Project  string `json:"project"`
	OldPhase string `json:"old_phase"`
	Phase    string `json:"phase"`
	Warning  string `json:"warning,omitempty"`
}

// Health is the result of get_provider_health.
type Health struct {
	Providers List[ForgeHealth] `json:"providers"`
	Profiles  []ProfileHealth   `json:"worker_profiles,omitempty"`
	Cut       string            `json:"cut,omitempty"`
}

// ForgeHealth is how a project's forge answers.
type ForgeHealth struct {
	Project        string    `json:"project"`
	Forge          string    `json:"forge"`
	Reachable      bool      `json:"reachable" jsonschema:"The last poll succeeded."`
	LastSync       time.Time `json:"last_sync,omitzero"`
	Problem        string    `json:"problem,omitempty"`
	RateLimitLeft  *int      `json:"rate_limit_left,omitempty" jsonschema:"If the forge tells it."`
	RateLimitReset time.Time `json:"rate_limit_reset,omitzero"`
	OutboxDepth    int       `json:"outbox_depth"`
	OutboxAge      string    `json:"outbox_age,omitempty"`
	FailedWrites   int       `json:"failed_writes"`
	WriteProblem   string    `json:"write_problem,omitempty"`
}

// ProfileHealth is how a worker profile starts.
type ProfileHealth struct {
	Name        string    `json:"name"`
	Failures    int       `json:"failed_starts" jsonschema:"In a row."`
	Problem     string    `json:"problem,omitempty"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
}
