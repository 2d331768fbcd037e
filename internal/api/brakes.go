package api

// ResumeArgs is for resume_work.
type ResumeArgs struct {
	Project string `json:"project,omitempty" jsonschema:"Name or owner/repo. Default: the whole hub."`
}

// ProjectField returns the project, and whether an empty one means all in reach.
func (a *ResumeArgs) ProjectField() (project *string, several bool) { return &a.Project, true }

// PauseArgs is for pause_work.
type PauseArgs struct {
	ResumeArgs
	Reason string `json:"reason,omitempty" jsonschema:"For whoever finds it paused; at most 500 characters."`
}

// Brakes is the result of pause_work and resume_work.
type Brakes struct {
	Brakes List[Brake] `json:"brakes" jsonschema:"Those now in force."`
	Cut    string      `json:"cut,omitempty"`
}

// Brake keeps the hub or a project from handing out work.
type Brake struct {
	Project string `json:"project,omitempty" jsonschema:"None for the whole hub."`
	Reason  string `json:"reason" jsonschema:"paused, budget or open_prs"`
	Detail  string `json:"detail"`
	Cure    string `json:"cure"`
}
