package fakegithub

import (
	"encoding/json"
	"net/http"
	"slices"
)

// createReview takes only a plain one, as GitHub does from the author of a pull request.
func createReview(c *call, p *pull) reply {
	var req struct {
		Commit      string `json:"commit_id"`
		Body, Event string
		Comments    []LineComment
	}
	if json.Unmarshal(c.body, &req) != nil || req.Event != "COMMENT" || req.Body == "" {
		return invalid("PullRequestReview", "event", "invalid")
	}
	for _, comment := range req.Comments {
		if comment.Line < 1 || !slices.ContainsFunc(p.files, func(f changedFile) bool { return f.path == comment.Path }) {
			return failure(http.StatusUnprocessableEntity, "Line could not be resolved")
		}
	}
	added := p.addReview(Review{Author: c.account.login, State: Commented, Body: req.Body, Comments: req.Comments})
	added.commit = req.Commit
	return respond(http.StatusOK, added.wire())
}

func createStatus(c *call) reply {
	var req struct{ Context, State, Description string }
	commit, ok := c.repo.git().peel(c.PathValue("sha"), "commit")
	if !ok {
		return noCommit(c.PathValue("sha"))
	}
	if json.Unmarshal(c.body, &req) != nil || !slices.Contains([]string{"error", "failure", "pending", "success"}, req.State) || len([]rune(req.Description)) > 140 {
		return invalid("Status", "state", "invalid")
	}
	status := c.repo.putCheck(check{commit: commit, name: req.Context, result: req.State, summary: &req.Description})
	return respond(http.StatusCreated, status.wireStatus())
}
