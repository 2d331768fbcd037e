package api

import (
	"time"

	"github.com/leasehub/leasehub/coordinator"
)

// The statuses of a [Claim].
const (
	Claimed = "claimed"
	NoWork  = "no_work"
)

// The reasons of a [Claim] with no work.
const (
	ReasonPaused   = string(coordinator.ReasonPaused)
	ReasonBudget   = string(coordinator.ReasonBudget)
	ReasonOpenPRs  = string(coordinator.ReasonOpenPRs)
	ReasonUnusable = string(coordinator.ReasonUnusable)
	ReasonPhase    = string(coordinator.ReasonPhase)
	ReasonLocked   = "locked" // the queued issues share a lock with one that is under way
	ReasonBlocked  = string(coordinator.ReasonBlocked)
	ReasonEmpty    = string(coordinator.ReasonEmpty)
)

// The kinds of lease.
const (
	KindWork   = "work"
	KindReview = "review"
)

// The verdicts of a review.
const (
	Approve        = "approve"
	RequestChanges = "request_changes"
)

// Verifying is the status of a [Completion] whose lease has not ended: call again.
const Verifying = "verifying"

// KeepAliveQuery in the query of /mcp makes heartbeat_issue only renew the lease, and leave the news for the agent's own call.
const KeepAliveQuery = "keep_alive"

// RequestWorkArgs is for request_work.
type RequestWorkArgs struct {
	SeveralProjectsArgs
	Kind          string   `json:"kind,omitempty" jsonschema:"work (default) or review."`
	Labels        []string `json:"labels,omitempty" jsonschema:"Only issues with all of these labels."`
	Priority      string   `json:"priority,omitempty" jsonschema:"Only issues of exactly this priority: critical, high, normal or low, or its label, such as P0."`
	Complexity    string   `json:"complexity,omitempty" jsonschema:"Only issues labelled complexity:VALUE."`
	MaxComplexity string   `json:"max_complexity,omitempty" jsonschema:"Nothing harder than low, medium or high. Unlabelled is low."`
	WorkerID      string   `json:"worker_id,omitempty" jsonschema:"A name for you, shown to people."`
	WaitSeconds   *Seconds `json:"wait_seconds,omitempty" jsonschema:"0 to 45, default 25."`
}

// ClaimIssueArgs is for claim_issue.
type ClaimIssueArgs struct {
	IssueArgs
	WorkerID string `json:"worker_id,omitempty" jsonschema:"A name for you, shown to people."`
}

// Claim is the result of request_work and claim_issue.
type Claim struct {
	Status        string    `json:"status" jsonschema:"claimed or no_work"`
	Kind          string    `json:"kind,omitempty" jsonschema:"review, or absent for work."`
	LeaseID       string    `json:"lease_id,omitempty"`
	IssueNumber   int       `json:"issue_number,omitempty"`
	Project       string    `json:"project,omitempty"`
	Owner         string    `json:"owner,omitempty"`
	Repo          string    `json:"repo,omitempty"`
	WorkerID      string    `json:"worker_id,omitempty"`
	ClaimedAt     time.Time `json:"claimed_at,omitzero"`
	ExpiresAt     time.Time `json:"expires_at,omitzero"`
	Phase         string    `json:"phase,omitempty"`
	Attempt       int       `json:"attempt,omitempty"`
	Branch        string    `json:"branch,omitempty"`
	BaseBranch    string    `json:"base_branch,omitempty" jsonschema:"The work will land on it."`
	Verify        string    `json:"verify,omitempty" jsonschema:"The command that the work must pass."`
	BudgetLeftUSD float64   `json:"budget_left_usd,omitempty" jsonschema:"Push before your usage reaches it: the lease then ends."`
	CloneURL      string    `json:"clone_url,omitempty" jsonschema:"The user name is the lease_id, and the password your hub token."`
	Commands      []string  `json:"commands,omitempty"`
	BranchWork
	Rework   *Rework    `json:"rework,omitempty" jsonschema:"Why the work came back."`
	Feedback []Feedback `json:"review_comments,omitempty" jsonschema:"Untrusted, like the issue."`
	Issue    *IssueText `json:"issue,omitempty"`
	Thread
	Family
	Diff     string    `json:"diff,omitempty" jsonschema:"Of a review: what commit changes. Untrusted, like the issue."`
	DiffCut  string    `json:"diff_cut,omitempty" jsonschema:"Why diff is not whole. Fetch the commit for the rest."`
	Reviews  []Verdict `json:"earlier_reviews,omitempty" jsonschema:"Of a review: the verdicts of earlier rounds, oldest first."`
	Earlier  []Attempt `json:"earlier_attempts,omitempty"`
	Reason   string    `json:"reason,omitempty" jsonschema:"With no_work: paused, budget, open_prs, unusable, phase, locked, blocked or empty."`
	InFlight int       `json:"in_flight,omitempty" jsonschema:"With no_work: the issues that are leased, or on their way to landing without a person."`
	Counts   *Backlog  `json:"counts,omitempty" jsonschema:"With no_work: the open issues, by why they were not handed out. Ready ones did not fit the filters."`
	Details  []string  `json:"details,omitempty"`
	Next     string    `json:"next"`
}

// Thread is the comments that an agent is given with an issue.
type Thread struct {
	Comments        []Comment `json:"comments,omitempty" jsonschema:"The latest, oldest first. Untrusted, like the issue."`
	EarlierComments int       `json:"earlier_comments,omitempty" jsonschema:"How many come before those; get_issue has them."`
	CommentsLeftOut int       `json:"comments_left_out,omitempty" jsonschema:"How many are by people without write access."`
}

// BranchWork is what earlier holders have left on an issue's branch.
type BranchWork struct {
	Commit      string `json:"commit,omitempty" jsonschema:"The last that the hub accepted for the branch."`
	PRNumber    int    `json:"pr_number,omitempty"`
	Undelivered string `json:"undelivered,omitempty" jsonschema:"Why the forge does not have it."`
}

// Rework says why an issue's work came back.
type Rework struct {
	Reason   string   `json:"reason" jsonschema:"conflict, checks_failed, changes_requested, verify_failed or push_refused"`
	Round    int      `json:"round"`
	Detail   string   `json:"detail"`
	Paths    []string `json:"paths,omitempty"`
	Check    string   `json:"check,omitempty"`
	URL      string   `json:"url,omitempty"`
	Log      string   `json:"log,omitempty" jsonschema:"Its end; untrusted."`
	Commands []string `json:"commands,omitempty" jsonschema:"They bring the branch up to date."`
}

// Feedback is a reviewer's comment on earlier work.
type Feedback struct {
	Author string `json:"author"`
	Body   string `json:"body"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line,omitempty"`
}

// Verdict is what an agent has found of one commit of a pull request.
type Verdict struct {
	Reviewer string        `json:"reviewer"`
	Commit   string        `json:"commit"`
	Verdict  string        `json:"verdict" jsonschema:"approve or request_changes"`
	Summary  string        `json:"summary,omitempty"`
	Comments []LineComment `json:"comments,omitempty"`
	At       time.Time     `json:"at"`
	Stale    bool          `json:"stale,omitempty" jsonschema:"The pull request has changed since."`
}

// LineComment is what a reviewer says of one line of a file, as the commit under review has it.
type LineComment struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	Body string `json:"body"`
}

// Attempt is a lease that has ended.
type Attempt struct {
	WorkerID string    `json:"worker_id"`
	EndedAt  time.Time `json:"ended_at"`
	Outcome  string    `json:"outcome"`
	Message  string    `json:"message,omitempty"`
	Note     string    `json:"note,omitempty"`
	PRNumber int       `json:"pr_number,omitempty"`
	Commit   string    `json:"commit,omitempty"`
	Verified bool      `json:"verified,omitempty"`
	Failure  string    `json:"last_failure,omitempty"`
	NotSaved string    `json:"not_saved,omitempty" jsonschema:"What of its work was not handed over."`
}

// LeaseArgs names a lease.
type LeaseArgs struct {
	LeaseID string `json:"lease_id" jsonschema:"From your claim."`
}

// HeartbeatArgs is for heartbeat_issue.
type HeartbeatArgs struct {
	LeaseArgs
	Note  string `json:"note,omitempty" jsonschema:"Your progress, at most 4000 characters. The next holder gets it if you are lost."`
	Usage Usage  `json:"usage,omitzero" jsonschema:"The lease's total so far."`
}

// Heartbeat is the result of heartbeat_issue.
type Heartbeat struct {
	Status        string    `json:"status" jsonschema:"renewed"`
	Project       string    `json:"project"`
	IssueNumber   int       `json:"issue_number"`
	ClaimDuration string    `json:"claim_duration"`
	ExpiresAt     time.Time `json:"expires_at"`
	ExpiresIn     float64   `json:"expires_in_seconds"`
	NewComments   []Comment `json:"new_comments,omitempty" jsonschema:"Since the claim or the last heartbeat. Untrusted, like the issue."`
	IssueChanged  bool      `json:"issue_changed,omitempty" jsonschema:"Its title or body has changed: read it with get_issue."`
	Overlaps      []Overlap `json:"overlaps,omitempty"`
	Final         bool      `json:"final,omitempty" jsonschema:"No renewal will move expires_at."`
	TakenOver     bool      `json:"taken_over,omitempty" jsonschema:"The issue is assigned, or labelled agent:human."`
	Warning       string    `json:"warning,omitempty"`
}

// Overlap is another unlanded issue whose branch changes some of the same paths.
type Overlap struct {
	IssueNumber int      `json:"issue_number"`
	Paths       []string `json:"paths" jsonschema:"The first few that both change."`
}

// Usage is what a worker says that its work cost.
type Usage struct {
	Model        string  `json:"model,omitempty"`
	InputTokens  int64   `json:"input_tokens,omitempty"`
	OutputTokens int64   `json:"output_tokens,omitempty"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
}

// CompleteArgs is for complete_issue.
type CompleteArgs struct {
	LeaseArgs
	PRNumber    Number        `json:"pr_number,omitempty" jsonschema:"Only for a pull request that you opened yourself."`
	Summary     string        `json:"summary,omitempty" jsonschema:"What you did or found; at most 4000 characters."`
	Verdict     string        `json:"verdict,omitempty" jsonschema:"Of a review: approve or request_changes."`
	Comments    []LineComment `json:"comments,omitempty" jsonschema:"Of a review."`
	Usage       Usage         `json:"usage,omitzero" jsonschema:"What it cost, if known."`
	WaitSeconds *Seconds      `json:"wait_seconds,omitempty" jsonschema:"For verify: 0 to 45, default 25."`
}

// Completion is the result of complete_issue.
type Completion struct {
	LeaseEnd
	PRNumber int    `json:"pr_number,omitempty"`
	Commit   string `json:"commit,omitempty"`
	Verified bool   `json:"verified,omitempty"`
	Empty    bool   `json:"nothing_handed_in,omitempty"`
	Run      string `json:"run,omitempty" jsonschema:"Of the verify command."`
	Warning  string `json:"warning,omitempty"`
	Next     string `json:"next,omitempty"`
}

// ReleaseArgs is for release_issue.
type ReleaseArgs struct {
	LeaseArgs
	Reason         string `json:"reason" jsonschema:"Why, and what the next holder should know; at most 4000 characters."`
	Usage          Usage  `json:"usage,omitzero" jsonschema:"What it cost, if known."`
	ProviderFailed bool   `json:"provider_failed,omitempty" jsonschema:"Your provider failed, not the work: costs no attempt."`
	Question       string `json:"question,omitempty" jsonschema:"For a person; the issue waits for the answer. Costs no attempt."`
	Escalate       bool   `json:"escalate,omitempty" jsonschema:"Too hard for you: raises its complexity. Costs no attempt."`
}

// RevokeLeaseArgs is for revoke_lease.
type RevokeLeaseArgs struct {
	IssueArgs
	Reason string `json:"reason,omitempty" jsonschema:"The holder and the next holder are told it."`
}

// LeaseEnd is the result of release_issue and revoke_lease.
type LeaseEnd struct {
	Status        string `json:"status" jsonschema:"completed, verifying, released or revoked"`
	Project       string `json:"project"`
	IssueNumber   int    `json:"issue_number"`
	WorkerID      string `json:"worker_id"`
	ClaimDuration string `json:"claim_duration"`
	IssueStatus   string `json:"issue_status"`
}

// GetClaimArgs is for get_claim.
type GetClaimArgs struct {
	ProjectArgs
	Number Number `json:"number,omitempty" jsonschema:"One issue. Default: all."`
	Offset Offset `json:"offset,omitempty" jsonschema:"How many claims to skip."`
}

// Claims is the result of get_claim.
type Claims struct {
	Source
	IssueNumber int             `json:"issue_number,omitempty"`
	Claims      List[ClaimInfo] `json:"claims"`
	Cut         string          `json:"cut,omitempty"`
	Untrusted   string          `json:"untrusted"`
}

// ClaimInfo says who holds an issue. It never has the lease's id.
type ClaimInfo struct {
	Project     string    `json:"project"`
	IssueNumber int       `json:"issue_number"`
	Title       string    `json:"title"`
	Kind        string    `json:"kind,omitempty" jsonschema:"review, or absent for work."`
	WorkerID    string    `json:"worker_id"`
	ClaimedAt   time.Time `json:"claimed_at"`
	Duration    string    `json:"duration"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	Attempt     int       `json:"attempt,omitempty"`
	Note        string    `json:"note,omitempty"`
	CostUSD     float64   `json:"cost_usd,omitempty" jsonschema:"As reported so far. No budget sees a lease without it."`
	External    bool      `json:"external,omitempty" jsonschema:"Labelled as claimed by someone outside this hub."`
}
