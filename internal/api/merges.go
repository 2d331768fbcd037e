package api

import (
	"fmt"
	"time"
)

// MergeState is how a change stands on its way to the default branch.
type MergeState string

// The states. Those from MergeQueued to MergeHandedOver are in the queue.
const (
	MergeWaiting          MergeState = "waiting"           // for reviewers, or for the hub to look at it
	MergeAwaitingApproval MergeState = "awaiting_approval" // for an admin, who decides on an action
	MergeQueued           MergeState = "queued"
	MergeTesting          MergeState = "testing"     // its candidate is being judged, or has passed and waits its turn
	MergeHeld             MergeState = "held"        // it fails, but so does the default branch
	MergeMerging          MergeState = "merging"     // the forge has been asked to merge it
	MergeHandedOver       MergeState = "handed_over" // to the forge's own queue
	MergeBlocked          MergeState = "blocked"     // it needs a person
	MergeLanded           MergeState = "landed"
)

// InQueue reports whether the state is one of the queue's own.
func (s MergeState) InQueue() bool {
	return s == MergeQueued || s == MergeTesting || s == MergeHeld || s == MergeMerging || s == MergeHandedOver
}

// MergeEntry is a change in a merge queue, or on its way there.
type MergeEntry struct {
	Project     string     `json:"project"`
	PRNumber    int        `json:"pr_number,omitempty" jsonschema:"A local project has none."`
	IssueNumber int        `json:"issue_number,omitempty"`
	Title       string     `json:"title"`
	URL         string     `json:"url,omitempty"`
	State       MergeState `json:"state" jsonschema:"waiting, awaiting_approval, queued, testing, held, merging, handed_over or blocked"`
	Position    int        `json:"position,omitempty" jsonschema:"From 1, once it is in the queue."`
	Reason      string     `json:"reason" jsonschema:"What it waits for."`
	Removed     bool       `json:"removed,omitempty" jsonschema:"It is blocked because a person took it out."`
	HeadCommit  string     `json:"head_commit,omitempty"`
	Candidate   string     `json:"candidate,omitempty" jsonschema:"The commit that is being judged."`
	Checks      []Check    `json:"checks,omitempty" jsonschema:"Of the candidate, as last read."`
	ActionID    string     `json:"action_id,omitempty" jsonschema:"The approval that it waits for."`
	EnteredAt   time.Time  `json:"entered_at,omitzero"`
}

// Describe says how it stands, in a clause.
func (e MergeEntry) Describe() string {
	if e.Position == 0 {
		return e.Reason
	}
	return fmt.Sprintf("number %d in the merge queue: %s", e.Position, e.Reason)
}

// MergeQueue is one project's queue.
type MergeQueue struct {
	Project string           `json:"project"`
	Paused  bool             `json:"paused"`
	Problem string           `json:"problem,omitempty" jsonschema:"Why it is paused, or why nothing lands."`
	Entries List[MergeEntry] `json:"entries" jsonschema:"Those in the queue in order, then the others."`
	Cut     string           `json:"cut,omitempty"`
}

// MergeQueues is the result of list_merges. It has the projects that have a queue.
type MergeQueues struct {
	Queues    List[MergeQueue] `json:"queues"`
	Untrusted string           `json:"untrusted"`
}

// AddMergeArgs is for add_merge.
type AddMergeArgs struct {
	MergeArgs
	HeadCommit string `json:"head_commit,omitempty" jsonschema:"Refuse unless this is still its head."`
}

// MergeArgs names a change in a merge queue.
type MergeArgs struct {
	ProjectArgs
	Number Number `json:"number" jsonschema:"The pull request's number, or on a local project the issue's."`
}

// MergeAdded is the result of add_merge.
type MergeAdded struct {
	Status     string `json:"status" jsonschema:"queued, or awaiting_approval for a change that an admin must read first"`
	Number     int    `json:"pr_number"`
	HeadCommit string `json:"head_commit"`
	ActionID   string `json:"action_id,omitempty"`
}

// MergeRemoved is the result of remove_merge.
type MergeRemoved struct {
	Status string `json:"status" jsonschema:"removed"`
	Number int    `json:"pr_number"`
}

// PauseMergesArgs is for pause_merges.
type PauseMergesArgs struct {
	ProjectArgs
	Reason string `json:"reason,omitempty"`
}

// MergesPaused is the result of pause_merges and resume_merges.
type MergesPaused struct {
	Project string `json:"project"`
	Paused  bool   `json:"paused"`
}

// ReportArgs is for get_report.
type ReportArgs struct {
	SeveralProjectsArgs
	Since string `json:"since,omitempty" jsonschema:"A time ago such as 8h or 7d, a date, or an RFC 3339 time. Default: 24h."`
	// Offset is the same for every list, so that one loop reads them all.
	Offset Offset `json:"offset,omitempty" jsonschema:"How many rows of each list to skip."`
}

// Report is the result of get_report. An issue has one row at most.
type Report struct {
	Since          time.Time       `json:"since"`
	Until          time.Time       `json:"until"`
	Landed         List[ReportRow] `json:"landed"`
	Landing        List[ReportRow] `json:"landing" jsonschema:"In a merge queue, and in need of nobody."`
	AwaitingReview List[ReportRow] `json:"awaiting_review"`
	NeedsYou       List[ReportRow] `json:"needs_you"`
	Totals         ReportTotals    `json:"totals"`
	CostUSD        float64         `json:"cost_usd" jsonschema:"What workers reported for the leases that ended in the period or are live."`
	WithoutCost    int             `json:"leases_without_cost" jsonschema:"Those of them that reported no cost, which no budget sees."`
	CostNote       string          `json:"cost_note"`
	NextOffset     int             `json:"next_offset,omitempty" jsonschema:"Set when a list has more."`
	Untrusted      string          `json:"untrusted"`
}

// ReportTotals counts the rows of each list, on all pages.
type ReportTotals struct {
	Landed         int `json:"landed"`
	Landing        int `json:"landing"`
	AwaitingReview int `json:"awaiting_review"`
	NeedsYou       int `json:"needs_you"`
}

// ReportRow is an issue, or with no issue_number a pull request, an action, a whole queue or a brake.
// A brake on the whole hub has no project.
type ReportRow struct {
	Project     string  `json:"project"`
	IssueNumber int     `json:"issue_number,omitempty"`
	PRNumber    int     `json:"pr_number,omitempty"`
	Title       string  `json:"title"`
	Reason      string  `json:"reason"`
	Rounds      int     `json:"rounds" jsonschema:"How often the work came back."`
	Time        string  `json:"time,omitempty" jsonschema:"From its first claim until it landed, or until now."`
	CostUSD     float64 `json:"cost_usd" jsonschema:"Of all its leases."`
	Command     string  `json:"command,omitempty" jsonschema:"What deals with it."`
	ActionID    string  `json:"action_id,omitempty"`
	URL         string  `json:"url,omitempty"`
}
