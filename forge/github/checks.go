package github

import (
	"cmp"
	"context"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// checkRuns is a page of them, without the pull requests and repositories that
// go-github's type would decode.
type checkRuns struct {
	Runs []struct {
		Name       string `json:"name"`
		Conclusion string `json:"conclusion"` // null until it has completed
		HTMLURL    string `json:"html_url"`
	} `json:"check_runs"`
}

// Checks implements [forge.PullRequestManager]. It joins the check runs and the
// statuses, and ignores their combined state, which is pending when there are none.
//
// Namesakes from different workflows are all kept, so that one cannot hide the
// failure of another.
func (c *Client) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	if err := object.CheckCommit(commit); err != nil {
		return nil, err
	}
	// A page of either list holds the total, so a 304 never hides a further page.
	var checks []forge.Check
	err := eachPage(ctx, c, request{url: c.path("commits/" + commit + "/check-runs")}, func(page checkRuns) {
		for _, run := range page.Runs {
			checks = append(checks, forge.Check{Name: run.Name, State: checkState(cmp.Or(run.Conclusion, "pending")), URL: run.HTMLURL})
		}
	})
	if err == nil {
		err = eachPage(ctx, c, request{url: c.path("commits/" + commit + "/status")}, func(page gh.CombinedStatus) {
			for _, status := range page.Statuses {
				checks = append(checks, forge.Check{Name: status.GetContext(), State: checkState(status.GetState()), URL: status.GetTargetURL()})
			}
		})
	}
	if err != nil {
		return nil, c.confirmAbsent(ctx, "commit "+commit, err)
	}
	rest.SortChecks(checks)
	return checks, nil
}

// checkState reads a run's conclusion or a status's state.
func checkState(result string) forge.CheckState {
	switch result {
	case "success", "neutral", "skipped":
		return forge.CheckPassed
	case "pending":
		return forge.CheckPending
	}
	return forge.CheckFailed
}
