package api

import "time"

// GetIssueArgs is for get_issue.
type GetIssueArgs struct {
	IssueArgs
	BodyOffset    Offset `json:"body_offset,omitempty" jsonschema:"To read on where a long body was cut."`
	CommentOffset Offset `json:"comment_offset,omitempty" jsonschema:"How many comments to skip."`
}

// Issue is the result of get_issue.
type Issue struct {
	Source
	IssueNumber int `json:"issue_number"`
	IssueText
	Author        string     `json:"author,omitempty"`
	State         string     `json:"state" jsonschema:"open or closed"`
	Status        string     `json:"status"`
	Readiness     string     `json:"readiness" jsonschema:"ready, or why not: closed, claimed, not_queued, assigned, blocked, locked, phase or saving"`
	WhyParked     string     `json:"needs_person,omitempty" jsonschema:"Why it waits for a person."`
	Question      string     `json:"question,omitempty" jsonschema:"What an agent has asked, until it is answered."`
	IgnoredLabels []string   `json:"ignored_labels,omitempty" jsonschema:"Set by someone who may not."`
	Priority      string     `json:"priority"`
	Assignees     []string   `json:"assignees,omitempty"`
	BlockedBy     []string   `json:"blocked_by,omitempty"`
	Claim         *ClaimInfo `json:"claim,omitempty"`
	Earlier       []Attempt  `json:"earlier_attempts,omitempty"`
	Family
	BranchWork
	Overlaps      []Overlap     `json:"overlaps,omitempty"`
	Rounds        int           `json:"rounds,omitempty" jsonschema:"How often the work came back or failed verify."`
	Rework        *Rework       `json:"rework,omitempty"`
	Reviews       []Verdict     `json:"reviews,omitempty" jsonschema:"The last verdicts of agents, oldest first."`
	Merge         string        `json:"merge,omitempty" jsonschema:"How it stands in the merge queue."`
	CostUSD       float64       `json:"cost_usd,omitempty" jsonschema:"For managers."`
	Comments      List[Comment] `json:"comments"`
	CommentsCut   string        `json:"comments_cut,omitempty"`
	WriteProblems []string      `json:"write_problems,omitempty"`
}

// IssueText is what people wrote in an issue.
type IssueText struct {
	Untrusted string       `json:"untrusted"`
	Title     string       `json:"title"`
	Body      string       `json:"body"`
	BodyCut   string       `json:"body_cut,omitempty"`
	Labels    List[string] `json:"labels"`
	URL       string       `json:"url"`
}

// Comment is a comment on an issue.
type Comment struct {
	Author    string    `json:"author"`
	ViaHub    bool      `json:"via_hub,omitempty" jsonschema:"The author is a token of the hub, such as an agent's."`
	CreatedAt time.Time `json:"created_at"`
	Body      string    `json:"body"`
}

// AddCommentArgs is for add_comment.
type AddCommentArgs struct {
	IssueArgs
	Body string `json:"body" jsonschema:"Markdown, at most 20000 characters."`
}

// Commented is the result of add_comment.
type Commented struct {
	Status      string `json:"status" jsonschema:"posted, or pending while the forge has not taken it; do not send it again"`
	IssueNumber int    `json:"issue_number"`
}

// AnswerIssueArgs is for answer_issue.
type AnswerIssueArgs struct {
	IssueArgs
	Answer string `json:"answer" jsonschema:"Markdown, at most 4000 characters."`
}

// IssueAnswered is the result of answer_issue.
type IssueAnswered struct {
	Status      string `json:"status" jsonschema:"queued"`
	IssueNumber int    `json:"issue_number"`
}

// CreateIssueArgs is for create_issue.
type CreateIssueArgs struct {
	ProjectArgs
	Title  string   `json:"title" jsonschema:"At most 250 characters."`
	Body   string   `json:"body,omitempty" jsonschema:"Markdown. A line such as 'Depends on #12' holds the issue back until #12 closes."`
	Labels []string `json:"labels,omitempty" jsonschema:"Workers usually may not set status or priority labels."`
	Queue  bool     `json:"queue,omitempty" jsonschema:"Add the queued label, if you may."`
}

// CreatedIssue is the result of create_issue.
type CreatedIssue struct {
	Status      string       `json:"status" jsonschema:"created"`
	Project     string       `json:"project"`
	IssueNumber int          `json:"issue_number"`
	URL         string       `json:"url"`
	Labels      List[string] `json:"labels"`
	Readiness   string       `json:"readiness"`
}

// ListIssuesArgs is for list_issues.
type ListIssuesArgs struct {
	ProjectArgs
	Status string   `json:"status,omitempty" jsonschema:"ready, blocked, queued, claimed, needs-qc, needs-human, done, none, open, closed, or the value of another status label. Default: open, and with a query closed too."`
	Labels []string `json:"labels,omitempty" jsonschema:"Only issues with all of these labels."`
	Query  string   `json:"query,omitempty" jsonschema:"Only issues with this text in the title or body."`
	Cursor string   `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
	Fresh  bool     `json:"fresh,omitempty" jsonschema:"Ask the forge for new issues first; for managers."`
}

// Issues is the result of list_issues.
type Issues struct {
	Source
	Issues     List[ListedIssue] `json:"issues"`
	NextCursor string            `json:"next_cursor,omitempty" jsonschema:"Set when there are more."`
	Problem    string            `json:"problem,omitempty" jsonschema:"Why the list may be out of date, or the forge behind."`
	Untrusted  string            `json:"untrusted"`
}

// ListedIssue is an issue in a list.
type ListedIssue struct {
	Project     string       `json:"project"`
	IssueNumber int          `json:"issue_number"`
	Title       string       `json:"title"`
	Status      string       `json:"status"`
	Readiness   string       `json:"readiness"`
	Priority    string       `json:"priority"`
	Labels      List[string] `json:"labels"`
	WorkerID    string       `json:"worker_id,omitempty"`
	BlockedBy   []string     `json:"blocked_by,omitempty"`
	LastReason  string       `json:"last_reason,omitempty"`
	URL         string       `json:"url,omitempty"`
}

// QueueIssuesArgs is for queue_issues.
type QueueIssuesArgs struct {
	ProjectArgs
	Numbers []Number `json:"numbers,omitempty" jsonschema:"At most 100 issue numbers."`
	Label   string   `json:"label,omitempty" jsonschema:"In place of numbers."`
}

// Queued is the result of queue_issues.
type Queued struct {
	Queued  List[int] `json:"queued"`
	Skipped []string  `json:"skipped,omitempty"`
	More    bool      `json:"more,omitempty" jsonschema:"Some are left: call again, with the label or with the numbers not yet queued or skipped."`
}

// UpdateIssueArgs is for update_issue.
type UpdateIssueArgs struct {
	ProjectArgs
	Number       Number     `json:"number,omitempty" jsonschema:"The issue number."`
	Numbers      []Number   `json:"numbers,omitempty" jsonschema:"In place of number: at most 100, with a result for each. Not with title or body."`
	Title        *string    `json:"title,omitempty"`
	Body         *string    `json:"body,omitempty"`
	ShortenBody  bool       `json:"shorten_body,omitempty" jsonschema:"Confirms that body is meant to drop whole pages of a long one."`
	State        IssueState `json:"state,omitempty"`
	Labels       []string   `json:"labels,omitzero" jsonschema:"Replaces all labels. The status stays unless this names one."`
	AddLabels    []string   `json:"add_labels,omitempty"`
	RemoveLabels []string   `json:"remove_labels,omitempty"`
}

// IssueNumber returns the issue that the call is filed under, or 0 for several.
func (a UpdateIssueArgs) IssueNumber() int { return int(a.Number) }

// UpdatedIssue is the result of update_issue. With numbers it has only Results.
type UpdatedIssue struct {
	*ListedIssue
	State   string         `json:"state,omitempty"`
	Results []UpdateResult `json:"results,omitempty"`
}

// UpdateResult is what came of the update of one issue among several.
type UpdateResult struct {
	IssueNumber int    `json:"issue_number"`
	Updated     bool   `json:"updated"`
	State       string `json:"state,omitempty"`
	Status      string `json:"status,omitempty"`
	Error       string `json:"error,omitempty" jsonschema:"Why it was not updated, after the code."`
}
