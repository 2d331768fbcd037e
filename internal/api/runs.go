package api

import "time"

// RunBrief is a run in a list.
type RunBrief struct {
	Run          string    `json:"run"`
	State        string    `json:"state" jsonschema:"idle, running, waiting (for an answer), cancelled or deleted; if delegated, queued, starting, running, ready_for_review, promoted, rejected, failed, timed_out or cancelled"`
	Worker       string    `json:"worker,omitempty"`
	Project      string    `json:"project"`
	IssueNumber  int       `json:"issue_number,omitempty"`
	Title        string    `json:"title,omitempty"`
	Owner        string    `json:"owner"`
	Branch       string    `json:"branch"`
	CreatedAt    time.Time `json:"created_at"`
	LastActivity time.Time `json:"last_activity"`
}

// StartRunArgs is for start_run.
type StartRunArgs struct {
	ProjectArgs
	LeaseID     string   `json:"lease_id,omitempty" jsonschema:"Work on this lease's issue and branch. Running tasks then renew it."`
	Title       string   `json:"title,omitempty" jsonschema:"What the run is for, shown to people."`
	Image       string   `json:"image,omitempty" jsonschema:"An image profile, for its dependencies. Default: the project's."`
	Worker      string   `json:"worker,omitempty" jsonschema:"A worker profile of the hub."`
	Task        string   `json:"task,omitempty" jsonschema:"What the worker is to do. With a lease it gets the issue too."`
	Constraints []string `json:"constraints,omitempty"`
	Acceptance  []string `json:"acceptance_criteria,omitempty"`
}

// LeaseField returns the lease, which decides the project if none is named.
func (a *StartRunArgs) LeaseField() *string { return &a.LeaseID }

// StartedRun is the result of start_run.
type StartedRun struct {
	RunBrief
	BaseCommit string `json:"base_commit"`
	Workdir    string `json:"workdir" jsonschema:"Where commands start."`
	Artifacts  string `json:"artifacts" jsonschema:"$LEASEHUB_ARTIFACTS, for plan.md, roster.json and reports/NAME."`
	Warning    string `json:"warning,omitempty"`
}

// ListRunsArgs is for list_runs.
type ListRunsArgs struct {
	SurveyArgs
	Mine    bool `json:"mine,omitempty" jsonschema:"Only this token's."`
	Deleted bool `json:"deleted,omitempty" jsonschema:"Also those whose worktree is gone."`
}

// Runs is the result of list_runs.
type Runs struct {
	Runs  List[RunBrief] `json:"runs"`
	Total int            `json:"total"`
	Cut   string         `json:"cut,omitempty"`
}

// RunStatus is the result of run_status.
type RunStatus struct {
	RunBrief
	Lease      *RunLease       `json:"lease,omitempty"`
	Question   string          `json:"question,omitempty" jsonschema:"Answer it with answer_prompt."`
	Tasks      List[TaskBrief] `json:"tasks" jsonschema:"Those that run, then the latest."`
	Cut        string          `json:"cut,omitempty"`
	Delegation *Delegation     `json:"delegation,omitempty"`
	SavedRef   string          `json:"saved_ref,omitempty"`
	Untrusted  string          `json:"untrusted"`
}

// RunLease is the lease that a run works under.
type RunLease struct {
	State     string    `json:"state" jsonschema:"live, or how it ended"`
	WorkerID  string    `json:"worker_id"`
	ExpiresAt time.Time `json:"expires_at"`
}

// RunLogArgs is for run_log.
type RunLogArgs struct {
	Repo RepoName `json:"repo,omitempty" jsonschema:"owner/name, at most 140 characters. If given, the run must belong to it."`
	RunArgs
	Tail *TailLines `json:"tail,omitempty" jsonschema:"How many lines: 1 to 2000, default 100."`
}

// RunLog is the result of run_log.
type RunLog struct {
	Run       string       `json:"run"`
	Lines     List[string] `json:"lines" jsonschema:"Untrusted: a program printed them."`
	Truncated bool         `json:"truncated" jsonschema:"Something was left out; task_output has all of it."`
	Encoding
}

// Worktree is the result of worktree_info.
type Worktree struct {
	Run        string   `json:"run"`
	Exists     bool     `json:"exists"`
	Path       string   `json:"path,omitempty" jsonschema:"On the hub's machine. Do not run git there yourself."`
	Branch     string   `json:"branch,omitempty"`
	BaseBranch string   `json:"base_branch"`
	BaseCommit string   `json:"base_commit"`
	GitStatus  string   `json:"status" jsonschema:"In git's porcelain format."`
	Commits    []string `json:"commits,omitempty"`
	Diff       string   `json:"diff" jsonschema:"With uncommitted and untracked changes."`
	Truncated  bool     `json:"truncated"`
	Note       string   `json:"note,omitempty"`
	Untrusted  string   `json:"untrusted"`
	Encoding
}

// RunArtifactArgs is for run_artifact.
type RunArtifactArgs struct {
	RunArgs
	Kind   ArtifactKind `json:"kind"`
	Name   string       `json:"name,omitempty" jsonschema:"Of a report. Without it, the reports are listed."`
	Offset ByteOffset   `json:"offset,omitempty" jsonschema:"The next_offset of the part before."`
}

// Artifact is the result of run_artifact.
type Artifact struct {
	Found      bool     `json:"found"`
	Content    string   `json:"content,omitempty"`
	Steps      []Step   `json:"steps,omitempty"`
	Reports    []string `json:"reports,omitempty"`
	Ledger     *Ledger  `json:"ledger,omitempty"`
	Events     []Event  `json:"events,omitempty"`
	NextOffset int64    `json:"next_offset,omitempty" jsonschema:"Set when there is more."`
	Note       string   `json:"note,omitempty"`
	Untrusted  string   `json:"untrusted"`
	Encoding
}

// Step is an entry of a roster.
type Step struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// Ledger is what a run has used.
type Ledger struct {
	Tasks       int     `json:"tasks"`
	TaskSeconds float64 `json:"task_seconds"`
	Reported    Usage   `json:"reported_usage,omitzero" jsonschema:"Self-reported when the run's lease ended."`
}

// CancelledRun is the result of cancel_run.
type CancelledRun struct {
	Status  string `json:"status" jsonschema:"cancelled"`
	Stopped int    `json:"tasks_stopped"`
}

// DeleteRunArgs are the arguments of delete_run.
type DeleteRunArgs struct {
	RunArgs
	Discard bool `json:"discard,omitempty" jsonschema:"For a run that has filled the hub's disk: delete its artifacts, and delete its work unsaved if that does not fit."`
}

// DeletedRun is the result of delete_run and reject_run.
type DeletedRun struct {
	Status     string `json:"status" jsonschema:"deleted or rejected"`
	Run        string `json:"run"`
	SavedRef   string `json:"saved_ref" jsonschema:"Empty if the work was discarded."`
	Repository string `json:"repository" jsonschema:"The path of the repository in the hub's data folder that has that ref."`
}
