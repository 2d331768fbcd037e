package api

// The statuses of a [Split].
const (
	SplitDone    = "split"
	SplitPending = "pending" // stored; the hub makes the parts when the forge takes them
)

// SplitIssueArgs is for split_issue. It names the issue by a lease, or for a manager by its number.
type SplitIssueArgs struct {
	LeaseID string `json:"lease_id,omitempty"`
	Project string `json:"project,omitempty"`
	Number  Number `json:"number,omitempty"`
	Parts   []Part `json:"parts"`
	Usage   Usage  `json:"usage,omitzero"`
}

// ProjectField returns the project, and whether an empty one means all in reach.
func (a *SplitIssueArgs) ProjectField() (project *string, several bool) { return &a.Project, false }

// LeaseField returns the lease, which decides the project if none is named.
func (a *SplitIssueArgs) LeaseField() *string { return &a.LeaseID }

// Part is an issue to be made from a larger one.
type Part struct {
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
	After []int  `json:"after,omitempty" jsonschema:"Indexes, from 0."`
}

// Split is the result of split_issue.
type Split struct {
	Status       string    `json:"status" jsonschema:"split, or pending while the forge has not taken every part"`
	Project      string    `json:"project"`
	IssueNumber  int       `json:"issue_number" jsonschema:"The parent."`
	IssueNumbers List[int] `json:"issue_numbers" jsonschema:"The parts, in the order given. Empty while pending."`
	Queued       bool      `json:"queued" jsonschema:"If not, the parts wait for a person."`
	Next         string    `json:"next"`
}

// Family is how an issue stands to those that it was split from and into.
type Family struct {
	Parent int        `json:"parent,omitempty" jsonschema:"The issue that this is a part of."`
	Parts  []PartInfo `json:"parts,omitempty" jsonschema:"The issues that this was split into."`
}

// PartInfo is a part as it stands.
type PartInfo struct {
	IssueNumber int    `json:"issue_number,omitempty" jsonschema:"Missing until the forge has taken it."`
	Title       string `json:"title"`
	State       string `json:"state" jsonschema:"pending, open, completed or dropped"`
}
