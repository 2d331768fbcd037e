package runner

import (
	"errors"
	"testing"

	"github.com/leasehub/leasehub/internal/api"
)

func TestFinishedWorkStandsOnlyForTheTaskThatItWasDoneFor(t *testing.T) {
	first := api.Claim{Issue: &api.IssueText{Title: "Parse it", Body: "With cargo."}, BranchWork: api.BranchWork{Commit: "abc"}}
	released := unverified(first, turn{ended: outcome{said: "Parsed.\nTwice."}}, errors.New("verify cannot run"))
	first.Earlier = []api.Attempt{{Outcome: "released", Message: released.said}}
	if got, found := finishedTurn(first); !found || got.ended.said != "Parsed.\nTwice." {
		t.Errorf("the same task gave %+v, %v", got, found)
	}

	for name, change := range map[string]func(*api.Claim){
		"an edit":         func(c *api.Claim) { c.Issue = &api.IssueText{Title: "Parse it", Body: "Without cargo."} },
		"a comment":       func(c *api.Claim) { c.Comments = []api.Comment{{Body: "Mind the gap."}} },
		"a lost branch":   func(c *api.Claim) { c.Commit = "" },
		"a later attempt": func(c *api.Claim) { c.Earlier = append(c.Earlier, api.Attempt{Outcome: "expired"}) },
	} {
		next := first
		change(&next)
		if _, found := finishedTurn(next); found {
			t.Errorf("after %s the agent gets no turn", name)
		}
	}
}
