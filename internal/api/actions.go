package api

import (
	"encoding/json"
	"net/url"
	"time"
)

// ConfirmationRequired is the status of a result that is an [Action] in place of the
// tool's own: the call has changed nothing, and waits for a person.
const ConfirmationRequired = "confirmation_required"

// The statuses of an action.
const (
	ActionPending  = "pending"
	ActionRunning  = "running"
	ActionDone     = "done"
	ActionFailed   = "failed"
	ActionRejected = "rejected"
	ActionExpired  = "expired"
	ActionStale    = "stale"   // what it was pinned to has moved, so it did not run
	ActionUnknown  = "unknown" // it ran, and what came of it cannot be found out
)

// ActionArgs names an action.
type ActionArgs struct {
	ActionID string `json:"action_id" jsonschema:"From the call that answered confirmation_required."`
}

// GetActionArgs is for get_action.
type GetActionArgs struct {
	ActionArgs
	WaitSeconds   *Seconds `json:"wait_seconds,omitempty" jsonschema:"How long to wait for the outcome: 0 to 45, default 25."`
	PreviewOffset Offset   `json:"preview_offset,omitempty" jsonschema:"To read on where a long preview was cut."`
}

// RejectActionArgs is for reject_action.
type RejectActionArgs struct {
	ActionArgs
	Reason string `json:"reason,omitempty" jsonschema:"The requester is told it."`
}

// ListActionsArgs is for list_actions.
type ListActionsArgs struct {
	SurveyArgs
	Status ActionFilter `json:"status,omitempty" jsonschema:"Default: all."`
}

// ActionBrief is a call that waits, or waited, for a person.
type ActionBrief struct {
	Status      string    `json:"status" jsonschema:"pending, running, done, failed, rejected, expired, stale or unknown"`
	ActionID    string    `json:"action_id"`
	Project     string    `json:"project"`
	Tool        string    `json:"tool"`
	Summary     string    `json:"summary"`
	RequestedBy string    `json:"requested_by"`
	RequestedAt time.Time `json:"requested_at"`
	ExpiresAt   time.Time `json:"expires_at"`
	Number      int       `json:"number,omitempty" jsonschema:"The issue or pull request that it is about."`
	URL         string    `json:"url,omitempty"`
	DecidedBy   string    `json:"decided_by,omitempty"`
	Outcome     string    `json:"outcome,omitempty" jsonschema:"When done, the tool's result as JSON; else why not."`
}

// Action is the result of get_action, and of any call that must wait for a person.
type Action struct {
	ActionBrief
	Preview           string `json:"preview"`
	NextPreviewOffset int    `json:"next_preview_offset,omitempty" jsonschema:"Set if the preview was cut."`
	ApprovalURL       string `json:"approval_url,omitempty" jsonschema:"Where an admin decides it."`
	Untrusted         string `json:"untrusted"`
	Next              string `json:"next,omitempty"`
}

// ActionPage is what follows the hub's address in the link to an action on the board.
func ActionPage(id string) string { return "/action?id=" + url.QueryEscape(id) }

// Actions is the result of list_actions.
type Actions struct {
	Actions   List[ActionBrief] `json:"actions"`
	Total     int               `json:"total"`
	Cut       string            `json:"cut,omitempty"`
	Untrusted string            `json:"untrusted"`
}

// Held returns the action that waits for a person, if any tool's result says that one does.
func Held(result json.RawMessage) (actionID string, held bool) {
	var action ActionBrief
	if json.Unmarshal(result, &action) != nil || action.Status != ConfirmationRequired {
		return "", false
	}
	return action.ActionID, true
}
