package fakegithub

import (
	"encoding/json"
	"net/http"
	"slices"
)

// addSubIssue takes the id of the sub-issue, not its number.
func addSubIssue(c *call, parent *issue) reply {
	var req struct {
		ID int64 `json:"sub_issue_id"`
	}
	if json.Unmarshal(c.body, &req) != nil {
		return malformed
	}
	at := slices.IndexFunc(c.repo.issues, func(i *issue) bool { return i.id == req.ID && !i.gone() && !i.isPull })
	if at < 0 {
		return notFound
	}
	sub := c.repo.issues[at]
	if sub.parent != nil || sub == parent {
		return invalid("Issue", "sub_issue_id", "invalid")
	}
	sub.parent = parent
	return respond(http.StatusCreated, parent.wire())
}

// SubIssues returns the numbers of an issue's sub-issues.
func (r *Repo) SubIssues(number int) (numbers []int) {
	r.Server.locked(func() {
		for _, i := range r.issues {
			if i.parent != nil && i.parent.number == number {
				numbers = append(numbers, i.number)
			}
		}
	})
	return numbers
}
