package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

type issue struct {
	repo             *Repo
	id               int64
	number           int
	title, body      string
	author           string
	created, updated time.Time
	closed           *time.Time
	stateReason      string
	labels           []label
	assignees        []string
	comments         []*comment
	blockers         []*issue
	parent           *issue
	timeline         []event
	edited           editJSON

	isPull  bool
	deleted bool
	movedTo *issue
}

func (r *Repo) open(title, author string) *issue {
	now := r.Server.now()
	i := &issue{repo: r, id: r.Server.newID(), number: len(r.issues) + 1, title: title, author: author, created: now, updated: now}
	r.issues = append(r.issues, i)
	return i
}

func (i *issue) touch()     { i.updated = i.repo.Server.now() }
func (i *issue) gone() bool { return i.deleted || i.movedTo != nil }

func (i *issue) close() {
	i.touch()
	i.closed = cmp.Or(i.closed, new(i.updated))
}

func (i *issue) state() string {
	if i.closed != nil {
		return "closed"
	}
	return "open"
}

func (i *issue) apiURL() string  { return fmt.Sprintf("%s/issues/%d", i.repo.apiURL(), i.number) }
func (i *issue) htmlURL() string { return fmt.Sprintf("%s/issues/%d", i.repo.htmlURL(), i.number) }

var issuesOff = failure(http.StatusGone, "Issues are disabled for this repo")

// onIssue resolves the issue or pull request in the path.
func onIssue(next func(*call, *issue) reply) handler {
	return func(c *call) reply {
		number := integer(c.PathValue("number"))
		if number < 1 || number > int64(len(c.repo.issues)) {
			return notFound
		}
		switch i := c.repo.issues[number-1]; {
		case c.repo.issuesOff && !i.isPull:
			return issuesOff
		case i.deleted:
			return failure(http.StatusGone, "This issue was deleted")
		case i.movedTo != nil:
			return redirect(c, i.movedTo.apiURL()+strings.TrimPrefix(c.pathInRepo(), "/issues/"+c.PathValue("number")))
		default:
			return next(c, i)
		}
	}
}

func getIssue(_ *call, i *issue) reply { return respond(http.StatusOK, i.wire()) }

// listIssues lists pull requests too.
func listIssues(c *call) reply {
	query := c.URL.Query()
	since, err := time.Parse(time.RFC3339, query.Get("since"))
	if err != nil && query.Has("since") {
		return invalid("Issue", "since", "invalid")
	}
	state := cmp.Or(query.Get("state"), "open")
	found := slices.DeleteFunc(slices.Clone(c.repo.issues), func(i *issue) bool {
		return i.gone() || (c.repo.issuesOff && !i.isPull) || (state != "all" && state != i.state()) || i.updated.Before(since)
	})

	// rank orders the list and serves as its cursor.
	rank := func(i *issue) int64 {
		rank := int64(i.number)
		if query.Get("sort") == "updated" {
			rank += i.updated.Unix() << 24
		}
		if query.Get("direction") != "asc" {
			return -rank
		}
		return rank
	}
	slices.SortFunc(found, func(a, b *issue) int { return cmp.Compare(rank(a), rank(b)) })
	return pageByCursor(c, found, rank)
}

type issueRequest struct {
	Title  *string  `json:"title"`
	Body   *string  `json:"body"`
	State  string   `json:"state"`
	Labels []string `json:"labels"`
}

func createIssue(c *call) reply {
	var req issueRequest
	switch {
	case c.repo.issuesOff:
		return issuesOff
	case json.Unmarshal(c.body, &req) != nil:
		return malformed
	case req.Title == nil || strings.TrimSpace(*req.Title) == "":
		return invalid("Issue", "title", "missing_field")
	case !validLabels(req.Labels):
		return invalid("Label", "name", "invalid")
	}
	i := c.repo.open(*req.Title, c.account.login)
	if req.Body != nil {
		i.body = *req.Body
	}
	i.attach(c.account.login, req.Labels)
	return respond(http.StatusCreated, i.wire())
}

func editIssue(c *call, i *issue) reply {
	var req issueRequest
	if json.Unmarshal(c.body, &req) != nil {
		return malformed
	}
	if req.Title != nil && strings.TrimSpace(*req.Title) == "" {
		return invalid("Issue", "title", "missing_field")
	}
	i.edit(c.account.login, req)
	return respond(http.StatusOK, i.wire())
}

func listBlockers(c *call, i *issue) reply {
	if c.repo.Server.withoutDependencies {
		return notFound
	}
	return pageByNumber(c, i.liveBlockers(), (*issue).wire)
}

func (i *issue) liveBlockers() []*issue {
	return slices.DeleteFunc(slices.Clone(i.blockers), (*issue).gone)
}
