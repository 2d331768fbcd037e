//go:build unix

package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

// The tools that workers call.
const (
	requestWork = "request_work"
	claimIssue  = "claim_issue"
	heartbeat   = "heartbeat_issue"
	writeFile   = "write_file"
	complete    = "complete_issue"
	release     = "release_issue"
	getClaim    = "get_claim"
	addComment  = "add_comment"
)

// expiry is no tool, but takes the place of one where a lease ran out.
const expiry = "expiry"

// endings has the outcome that each way to end a lease gives it.
var endings = map[string]string{complete: completed, release: released, expiry: expired}

// The answers, and the ways in which a lease ends.
const (
	noReply        = "no reply"
	noWork         = "no_work"
	claimed        = "claimed"
	renewed        = "renewed"
	written        = "written"
	completed      = "completed"
	released       = "released"
	expired        = "expired"
	alreadyClaimed = "already_claimed"
	notReady       = "not_ready"
	leaseLost      = "lease_lost"
)

// heldBy is the answer of get_claim.
func heldBy(lease string) string { return "held by " + cmp.Or(lease, "nobody") }

// operation is a call and what came of it.
type operation struct {
	tool   string
	lease  string // its name
	issue  int    // 0 for a request_work that was told of none
	review bool   // the lease is for one

	answer           string
	expires          time.Time // if the answer says
	called, returned time.Time // not returned, if it may have happened at any time since
}

func (op operation) claims() bool { return op.tool == requestWork || op.tool == claimIssue }

// settled reports whether the answer says what became of the call. If not, the call
// may have happened at any time since it was made, or never.
func (op operation) settled() bool {
	return !slices.Contains([]string{noReply, "unavailable", "forge_unavailable", "outcome_unknown", "conflict"}, op.answer)
}

func (op operation) String() string {
	return strings.Join(strings.Fields(fmt.Sprintf("%s %s: %s", op.tool, op.lease, op.answer)), " ")
}

// issue is the model's state. It is a value: no step changes the one it is given.
type issue struct {
	holder string            // the live lease, if any
	ended  map[string]string // the outcome of each lease before
	done   bool              // completed, and not turned down since
}

// apply is the specification: what a call answers, and what it leaves.
func (is issue) apply(op operation) (answer string, next issue) {
	holds := is.holder != "" && is.holder == op.lease
	outcome := endings[op.tool]
	switch {
	case op.tool == getClaim:
		return heldBy(is.holder), is
	case outcome != "" && holds:
		return outcome, is.end(outcome, op.review && turnsDown(op.lease))
	case outcome != "" && is.ended[op.lease] == outcome:
		return outcome, is
	case op.tool == heartbeat && holds:
		return renewed, is
	case op.tool == writeFile && holds:
		return written, is
	case !op.claims() || is.ended[op.lease] != "":
		return leaseLost, is
	case is.done != op.review: // Only completed work is reviewed.
		return notReady, is
	case is.holder == "" && locked(op.issue) && op.answer == notReady: // See checkLocks.
		return notReady, is
	case is.holder != "" && !holds:
		return alreadyClaimed, is
	}
	return claimed, issue{holder: op.lease, ended: is.ended, done: is.done}
}

func (is issue) end(outcome string, turnsDown bool) issue {
	next := issue{ended: map[string]string{is.holder: outcome}, done: is.done}
	maps.Copy(next.ended, is.ended)
	if outcome == completed {
		next.done = !turnsDown
	}
	return next
}

// model is that of one issue, since no call touches two.
var model = porcupine.Model{
	Init: func() any { return issue{} },
	Step: func(state, input, _ any) (bool, any) {
		op := input.(operation)
		answer, next := state.(issue).apply(op)
		return answer == op.answer, next
	},
	Equal: func(x, y any) bool {
		a, b := x.(issue), y.(issue)
		return a.holder == b.holder && a.done == b.done && maps.Equal(a.ended, b.ended)
	},
	DescribeOperation: func(op, _ any) string { return op.(operation).String() },
	DescribeState:     func(state any) string { return heldBy(state.(issue).holder) },
}
