package fakegithub

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// ReviewState is where a review stands.
type ReviewState string

// The states.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	Dismissed        ReviewState = "DISMISSED"
	Pending          ReviewState = "PENDING"
)

// Stranger is the one login that has no tie to any repository.
const Stranger = "stranger"

// Review is what a person says of a pull request's changes.
type Review struct {
	Author   string
	State    ReviewState
	Body     string
	Comments []LineComment
}

// LineComment is the part of a review that is about one line.
type LineComment struct {
	Path string
	Line int
	Body string
}

type review struct {
	Review
	pull    *pull
	id      int64
	commit  string
	created time.Time
}

type lineComment struct {
	LineComment
	review *review
	id     int64
}

// Review adds a review to a pull request. A pending one shows to every token, where
// GitHub shows it only to its author's.
func (r *Repo) Review(number int, said Review) {
	r.Server.locked(func() { r.pull(number).addReview(said) })
}

func (p *pull) addReview(said Review) *review {
	r := p.repo
	added := &review{Review: said, pull: p, id: r.Server.newID(), commit: p.headCommit, created: r.Server.now()}
	p.reviews = append(p.reviews, added)
	for _, comment := range said.Comments {
		p.lineComments = append(p.lineComments, lineComment{comment, added, r.Server.newID()})
	}
	if said.State != Pending {
		p.touch()
	}
	return added
}

// DismissReviews dismisses every request for changes to a pull request.
func (r *Repo) DismissReviews(number int) {
	r.change(number, func(*issue) {
		for _, review := range r.pull(number).reviews {
			if review.State == ChangesRequested {
				review.State = Dismissed
			}
		}
	})
}

func (r *Repo) pull(number int) *pull {
	return r.pulls[slices.IndexFunc(r.pulls, func(p *pull) bool { return p.number == number })]
}

func listReviews(c *call, p *pull) reply { return pageByNumber(c, p.reviews, (*review).wire) }

func listLineComments(c *call, p *pull) reply {
	return pageByNumber(c, p.lineComments, lineComment.wire)
}

type permissionJSON struct {
	Permission string `json:"permission"`
	RoleName   string `json:"role_name"`
	User       null   `json:"user"`
}

func getPermission(c *call) reply {
	switch login := c.PathValue("login"); {
	case login == Stranger:
		return respond(http.StatusOK, permissionJSON{Permission: "read", RoleName: "read"})
	case login == Triager:
		return respond(http.StatusOK, permissionJSON{Permission: "read", RoleName: "triage"})
	case strings.HasSuffix(login, "[bot]"):
		return respond(http.StatusOK, permissionJSON{Permission: "none"})
	}
	return respond(http.StatusOK, permissionJSON{Permission: "write", RoleName: "write"})
}

func association(login string) string {
	if login == Stranger || login == PrivateMember || strings.HasSuffix(login, "[bot]") {
		return "NONE"
	}
	return "MEMBER"
}
