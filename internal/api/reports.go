package api

import "time"

// DigestArgs is for get_digest.
type DigestArgs struct {
	SeveralProjectsArgs
	Since string `json:"since,omitempty" jsonschema:"A time ago such as 8h or 7d, a date, or an RFC 3339 time. Default: since this token last asked."`
}

// Digest is the result of get_digest.
type Digest struct {
	Since          time.Time              `json:"since"`
	Until          time.Time              `json:"until"`
	Summary        string                 `json:"summary"`
	NeedsYou       Section[ReportRow]     `json:"needs_you"`
	AwaitingReview Section[ReportRow]     `json:"awaiting_review"`
	Landing        Section[ReportRow]     `json:"landing"`
	Landed         Section[ReportRow]     `json:"landed"`
	Pending        Section[ActionBrief]   `json:"pending_actions"`
	NeedsHuman     Section[ListedIssue]   `json:"needs_human"`
	StuckWrites    Section[StuckWrite]    `json:"stuck_writes"`
	Finished       Section[FinishedIssue] `json:"finished"`
	NeedsQC        Section[ListedIssue]   `json:"needs_qc"`
	Setbacks       Section[Event]         `json:"unfinished_leases"`
	Claims         Section[ClaimInfo]     `json:"claims"`
	Queues         Section[Queue]         `json:"queues"`
	Blocked        Section[ListedIssue]   `json:"blocked"`
	Tier2          Section[Event]         `json:"tier2_actions"`
	Decisions      Section[Event]         `json:"decisions"`
	Pool           Pool                   `json:"pool" jsonschema:"Of delegated workers."`
	Scaling        Section[Event]         `json:"scaling_events"`
	Cost           Cost                   `json:"cost"`
	WithoutCost    int                    `json:"leases_without_cost" jsonschema:"Those that reported no cost, which no budget sees."`
	CostNote       string                 `json:"cost_note"`
	Unhealthy      Section[ForgeHealth]   `json:"unhealthy_forges"`
	Untrusted      string                 `json:"untrusted"`
}

// Section is a part of the digest.
type Section[T any] struct {
	Total int     `json:"total"`
	Items List[T] `json:"items,omitempty"`
	Cut   string  `json:"cut,omitempty"`
}

// StuckWrite is a write that the forge has not taken.
type StuckWrite struct {
	Project     string    `json:"project"`
	IssueNumber int       `json:"issue_number"`
	Since       time.Time `json:"since"`
	Problem     string    `json:"problem"`
	Permanent   bool      `json:"needs_person"`
}

// FinishedIssue is a lease that was completed.
type FinishedIssue struct {
	Project     string    `json:"project"`
	IssueNumber int       `json:"issue_number"`
	Title       string    `json:"title"`
	WorkerID    string    `json:"worker_id"`
	At          time.Time `json:"at"`
	PRNumber    int       `json:"pr_number,omitempty"`
	Summary     string    `json:"summary,omitempty"`
}

// Queue is a project's backlog.
type Queue struct {
	Project string `json:"project"`
	Phase   string `json:"phase"`
	Backlog
}

// CostArgs is for get_cost_summary.
type CostArgs struct {
	SeveralProjectsArgs
	Since string `json:"since,omitempty" jsonschema:"A time ago such as 8h or 7d, a date, or an RFC 3339 time. Default: all that is kept."`
}

// CostSummary is the result of get_cost_summary.
type CostSummary struct {
	Note      string     `json:"note"`
	Since     time.Time  `json:"since,omitzero"`
	Total     Cost       `json:"total"`
	ByProject List[Cost] `json:"by_project"`
	ByIssue   List[Cost] `json:"by_issue"`
	ByWorker  List[Cost] `json:"by_worker"`
	ByModel   List[Cost] `json:"by_model"`
	Cut       string     `json:"cut,omitempty"`
}

// Cost is the sum of the usage of some leases.
type Cost struct {
	Name         string  `json:"name,omitempty"`
	Leases       int     `json:"leases"`
	Reported     int     `json:"leases_with_usage"`
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// SessionLogArgs is for get_session_log.
type SessionLogArgs struct {
	ProjectArgs
	Number Number `json:"number,omitempty" jsonschema:"An issue or a pull request. Default: the whole project."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
}

// SessionLog is the result of get_session_log.
type SessionLog struct {
	Source
	Events     List[Event] `json:"events"`
	NextCursor string      `json:"next_cursor,omitempty" jsonschema:"Set when there are more."`
	Untrusted  string      `json:"untrusted"`
}

// Event says who did what.
type Event struct {
	At          time.Time `json:"at"`
	Project     string    `json:"project"`
	IssueNumber int       `json:"issue_number,omitempty"`
	Run         string    `json:"run,omitempty"`
	Kind        string    `json:"kind"`
	Actor       string    `json:"actor" jsonschema:"A token's name, (hub), or (forge) for someone on the forge."`
	WorkerID    string    `json:"worker_id,omitempty"`
	Detail      string    `json:"detail,omitempty"`
}

// Workers is the result of list_workers.
type Workers struct {
	Workers List[Worker] `json:"workers"`
	Cut     string       `json:"cut,omitempty"`
}

// Worker is an agent that has asked for work.
type Worker struct {
	WorkerID string    `json:"worker_id"`
	Token    string    `json:"token_name"`
	State    string    `json:"state" jsonschema:"busy, idle or offline"`
	Issues   []string  `json:"issues,omitempty"`
	LastSeen time.Time `json:"last_seen"`
}
