package reviews

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/store"
)

// Verdict is what one token has found of one commit.
type Verdict struct {
	Reviewer string // the token's name
	Commit   string
	Approves bool // else it requests changes
	Summary  string
	Comments []forge.LineComment
	At       time.Time
	// Stale says that another head has been offered since, so that it no longer counts.
	Stale bool
}

// AddVerdict stores the verdict that a lease has given on a request.
func (r Request) AddVerdict(tx *store.Tx, leaseID, callerID string, v Verdict) error {
	comments, _ := json.Marshal(v.Comments) // They hold only strings and numbers.
	return tx.Exec(`
		INSERT INTO verdicts (project, number, lease_id, caller_id, reviewer, head, approves, summary, comments, given_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		r.Project, r.Issue, leaseID, Voice(callerID), v.Reviewer, v.Commit, v.Approves, v.Summary, string(comments), v.At)
}

// Approves reports whether a lease has ended in an approval.
func Approves(tx *store.Tx, leaseID string) (bool, error) {
	return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM verdicts WHERE lease_id = $1 AND approves)`, leaseID))
}

// Void makes all verdicts on an issue stale.
func Void(tx *store.Tx, project identity.Key, issue int) error {
	return tx.Exec(`UPDATE verdicts SET stale = TRUE WHERE project = $1 AND number = $2 AND NOT stale`, project, issue)
}

// Latest returns an issue's last verdicts, oldest first.
func Latest(tx *store.Tx, project identity.Key, issue, limit int) ([]Verdict, error) {
	found, err := store.All(tx, func(row store.Row) (v Verdict, err error) {
		var comments []byte
		if err := row.Scan(&v.Reviewer, &v.Commit, &v.Approves, &v.Summary, &comments, &v.At, &v.Stale); err != nil {
			return v, err
		}
		err = json.Unmarshal(comments, &v.Comments)
		return v, err
	}, `SELECT reviewer, head, approves, summary, comments, given_at, stale FROM verdicts WHERE project = $1 AND number = $2 ORDER BY id DESC LIMIT $3`,
		project, issue, limit)
	slices.Reverse(found)
	return found, err
}

// Prune forgets the verdicts from before a time on issues that are closed.
func Prune(tx *store.Tx, before time.Time) error {
	return tx.Exec(`DELETE FROM verdicts WHERE given_at < $1 AND NOT EXISTS (
		SELECT 1 FROM issues i WHERE i.project = verdicts.project AND i.number = verdicts.number AND i.is_open)`, before)
}

// AddAuthor notes that a token has had a hand in an issue's commits.
func AddAuthor(tx *store.Tx, project identity.Key, issue int, callerID string) error {
	return tx.Exec(`INSERT INTO authors (project, number, caller_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, project, issue, Voice(callerID))
}

// ForgetAuthors is for an issue whose work has been merged.
func ForgetAuthors(tx *store.Tx, project identity.Key, issue int) error {
	return tx.Exec(`DELETE FROM authors WHERE project = $1 AND number = $2`, project, issue)
}

// MayReview is the condition that a token, whose id is an expression, has neither
// written the head of the request r nor given a verdict on it.
func MayReview(callerID string) string {
	return `NOT EXISTS (SELECT 1 FROM authors a WHERE a.project = r.project AND a.number = r.number AND a.caller_id = ` + callerID + `)
		AND NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.project = r.project AND v.number = r.number AND NOT v.stale AND v.caller_id = ` + callerID + `)`
}

// HasReviewed reports whether a token has given any verdict.
func HasReviewed(tx *store.Tx, callerID string) (bool, error) {
	return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM verdicts WHERE caller_id = $1)`, Voice(callerID)))
}

// Voice is whom a caller counts as. A token and all its grants are one, or an author could
// grant itself reviewers.
func Voice(callerID string) string {
	person, _ := identity.SplitCallerID(callerID)
	return person
}
