package runner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
)

// Work that verify's environment could not judge needs no more of the agent. Its release says so
// in words that the next runner knows, and that one completes it without paying for another turn.

const summaryIs = "\n\nIts summary: "

// finishedBut begins such a release. It has a digest of what people had written, so that it
// stands only while they have changed and added nothing.
func finishedBut(claim api.Claim) string {
	task := sha256.New()
	fmt.Fprintf(task, "%q %q", claim.Issue.Title, claim.Issue.Body)
	for _, c := range claim.Comments {
		fmt.Fprintf(task, " %q", c.Body)
	}
	return fmt.Sprintf("task %.4x is finished, but ", task.Sum(nil))
}

// unverified is the outcome of a turn whose work was pushed, and met a fault of verify's environment.
// If that is this work's alone, no retry mends it, and it is no reason to hold other issues back.
func unverified(claim api.Claim, t turn, fault error) outcome {
	said := finishedBut(claim) + message(fault)
	if t.ended.said != "" {
		said += summaryIs + t.ended.said
	}
	if refusal, ok := errors.AsType[*api.Error](fault); ok && refusal.Next == api.AskForImage {
		return outcome{kind: asked, said: said, question: "The work is pushed, but " + refusal.Message + ". Please reply once that is done."}
	}
	return outcome{kind: notItsFault, said: said}
}

// finishedTurn returns the last turn of the issue's last attempt, if that left the same task unverified.
func finishedTurn(claim api.Claim) (_ turn, found bool) {
	if len(claim.Earlier) == 0 || claim.Commit == "" {
		return turn{}, false
	}
	last := claim.Earlier[len(claim.Earlier)-1]
	if last.Outcome != "released" || !strings.HasPrefix(last.Message, finishedBut(claim)) {
		return turn{}, false
	}
	_, summary, _ := strings.Cut(last.Message, summaryIs)
	return turn{ended: outcome{kind: completed, said: summary}}, true
}
