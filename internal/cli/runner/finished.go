package runner

import (
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
)

// Work that verify's environment could not judge needs no more of the agent. Its release says so
// in words that the next runner knows, and that one completes it without paying for another turn.

const (
	finishedBut = "the work is finished, but "
	summaryIs   = "\n\nIts summary: "
)

// unverified is the outcome of a turn whose work was pushed, and met a fault of verify's environment.
func unverified(fault error, t turn) outcome {
	said := finishedBut + message(fault)
	if t.ended.said != "" {
		said += summaryIs + t.ended.said
	}
	return outcome{kind: notItsFault, said: said}
}

// finishedTurn returns the last turn of the last attempt, if that was left
// unverified and nobody has commented since.
func finishedTurn(claim api.Claim) (_ turn, found bool) {
	if len(claim.Earlier) == 0 || claim.Commit == "" {
		return turn{}, false
	}
	last := claim.Earlier[len(claim.Earlier)-1]
	commented := slices.ContainsFunc(claim.Comments, func(c api.Comment) bool { return c.CreatedAt.After(last.EndedAt) })
	if last.Outcome != "released" || !strings.HasPrefix(last.Message, finishedBut) || commented {
		return turn{}, false
	}
	_, summary, _ := strings.Cut(last.Message, summaryIs)
	return turn{ended: outcome{kind: completed, said: summary}}, true
}
