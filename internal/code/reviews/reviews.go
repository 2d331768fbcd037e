// Package reviews is the tables of agents' reviews: which commits are to be reviewed, the
// verdicts on them, and the tokens that wrote them.
//
// Like branches it is a leaf that works in its caller's transaction. The merge queue says
// which head is to be reviewed, and the coordinator leases that and takes the verdict. An
// issue's rows change only while the issue is locked.
package reviews

import (
	"time"

	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/store"
)

// Check is the commit status by which the reviews show on the forge.
const Check = "leasehub/review"

// State is how the review of a head stands.
type State string

// The states.
const (
	Open     State = "open"     // it needs another verdict
	Draft    State = "draft"    // its pull request is not ready for one
	Outdated State = "outdated" // the forge has shown another head, which is yet to be offered
	Approved State = "approved" // it has all its approvals
	Refused  State = "refused"  // changes were requested, and the project leaves that to a person
)

// Request is the head of an issue that is in review. The zero value stands for none.
type Request struct {
	Project    identity.Key
	Issue      int
	PRNumber   int // 0 on a local project
	Head       string
	BaseBranch string
	State      State
	// Approvals counts those that stand, of the Needed.
	Approvals, Needed int
	// Failures counts the leases that have ended unfinished since the last verdict.
	Failures  int
	OfferedAt time.Time
}

// ApprovalsOf returns how many approvals stand for a commit.
func (r Request) ApprovalsOf(commit string) int {
	if r.Head != commit || r.State == Refused {
		return 0
	}
	return r.Approvals
}

const selectRequests = `
	SELECT project, number, pr_number, head, base_branch, state, needed, failures, offered_at,
		(SELECT count(*) FROM verdicts v WHERE v.project = r.project AND v.number = r.number AND v.approves AND NOT v.stale)
	FROM review_requests r `

func scanRequest(row store.Row) (r Request, err error) {
	err = row.Scan(&r.Project, &r.Issue, &r.PRNumber, &r.Head, &r.BaseBranch, &r.State, &r.Needed, &r.Failures, &r.OfferedAt, &r.Approvals)
	return r, err
}

// Load returns an issue's request, or the zero Request.
func Load(tx *store.Tx, project identity.Key, issue int) (Request, error) {
	found, err := store.All(tx, scanRequest, selectRequests+`WHERE project = $1 AND number = $2`, project, issue)
	if len(found) == 0 {
		return Request{}, err
	}
	return found[0], err
}

// List returns a project's requests, by issue.
func List(tx *store.Tx, project identity.Key) (map[int]Request, error) {
	found, err := store.All(tx, scanRequest, selectRequests+`WHERE project = $1`, project)
	byIssue := make(map[int]Request, len(found))
	for _, r := range found {
		byIssue[r.Issue] = r
	}
	return byIssue, err
}

// Save stores a request.
func (r Request) Save(tx *store.Tx) error {
	return tx.Exec(`
		INSERT INTO review_requests (project, number, pr_number, head, base_branch, state, needed, failures, offered_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (project, number) DO UPDATE SET pr_number = $3, head = $4, base_branch = $5, state = $6, needed = $7, failures = $8, offered_at = $9`,
		r.Project, r.Issue, r.PRNumber, r.Head, r.BaseBranch, r.State, r.Needed, r.Failures, r.OfferedAt)
}

// Withdraw drops the request of an issue that has left review.
func Withdraw(tx *store.Tx, project identity.Key, issue int) error {
	return tx.Exec(`DELETE FROM review_requests WHERE project = $1 AND number = $2`, project, issue)
}

// Diff is the start of what a head changes. It is kept in the store, so that a hub
// without a copy of the repository can hand the review out.
type Diff struct {
	Text string
	Cut  bool
}

// SaveDiff gives a stored request its diff.
func (r Request) SaveDiff(tx *store.Tx, d Diff) error {
	return tx.Exec(`UPDATE review_requests SET diff = $3, diff_cut = $4 WHERE project = $1 AND number = $2`, r.Project, r.Issue, d.Text, d.Cut)
}

// LoadDiff returns the diff of a stored request.
func (r Request) LoadDiff(tx *store.Tx) (d Diff, err error) {
	err = tx.QueryRow(`SELECT diff, diff_cut FROM review_requests WHERE project = $1 AND number = $2`, r.Project, r.Issue).Scan(&d.Text, &d.Cut)
	return d, err
}

// FromOpen begins a query on the open requests r and their issues i.
const FromOpen = ` FROM review_requests r CROSS JOIN issues i WHERE i.project = r.project AND i.number = r.number AND r.state = '` + string(Open) + `'`
