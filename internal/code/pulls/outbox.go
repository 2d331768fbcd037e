package pulls

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Submission is completed work, for review.
type Submission struct {
	Project *projects.Project
	Issue   int
	Title   string // the issue's
	Worker  string
	Summary string
	// PRNumber is a pull request that exists. Without one, Commit gets its own from the
	// issue's branch, unless Merged says that a local project's folder has it already.
	PRNumber int
	Commit   string
	Verified bool
	Merged   bool
}

// Submit makes a locked issue wait on the review of its work, if it has any.
func Submit(tx *store.Tx, work Submission) error {
	key := work.Project.Key
	if work.PRNumber == 0 && work.Commit == "" {
		return nil
	}
	if err := tx.Exec(`UPDATE pulls SET feedback = '[]' WHERE project = $1 AND number = $2`, key, work.Issue); err != nil {
		return err
	}
	if work.Merged || work.PRNumber != 0 && work.Project.Forge != config.Local {
		return link(tx, key, work.Issue, work.PRNumber, work.Commit)
	}
	if work.Commit == "" {
		return nil
	}
	err := tx.Exec(`
		INSERT INTO pull_outbox (project, number, head, title, body, enqueued_at, due_at) VALUES ($1, $2, $3, $4, $5, $6, $6)
		ON CONFLICT (project, number) DO UPDATE SET head = $3, title = $4, body = $5, due_at = $6, tries = 0, problem = '', permanent = FALSE`,
		key, work.Issue, work.Commit, text.Defuse(text.Shorten(work.Title, 200)), work.body(), tx.Now())
	if err != nil {
		return err
	}
	return branches.Change(tx, key, work.Issue, func(b *branches.Branch) error {
		if b.Unsent && b.State != branches.Held {
			b.Enqueue(tx.Now()) // Its holder is about to be told how it fares.
		}
		return nil
	})
}

func (work Submission) body() string {
	body := fmt.Sprintf("Closes #%d.\n\nCompleted by %s.", work.Issue, text.Code(work.Worker))
	if work.Verified {
		body += " " + DescribeVerified(work.Commit)
	}
	if summary := strings.TrimSpace(text.Clean(work.Summary)); summary != "" {
		body += "\n\n" + text.Defuse(summary)
	}
	return body
}

// DescribeVerified is how the forge is told that a commit has passed.
func DescribeVerified(commit string) string {
	return "The project's verify command passed on " + commit + "."
}

// A request is a row of the outbox: a pull request that is yet to be opened.
type request struct {
	project     projects.Key
	issue       int
	head        string
	title, body string
	tries       int
	problem     string
	permanent   bool
}

const selectRequests = `SELECT project, number, head, title, body, tries, problem, permanent FROM pull_outbox o `

func scanRequest(row store.Row) (r request, err error) {
	err = row.Scan(&r.project, &r.issue, &r.head, &r.title, &r.body, &r.tries, &r.problem, &r.permanent)
	return r, err
}

// branchDelivered holds for the requests whose commits the forge has.
const branchDelivered = `NOT EXISTS (SELECT 1 FROM (` + branches.SelectUndelivered + `) b WHERE b.project = o.project AND b.number = o.number)`

// SelectUndelivered is [branches.SelectUndelivered] with the pull requests that are yet to
// be opened. An issue has one row at most.
const SelectUndelivered = branches.SelectUndelivered + `
	UNION ALL SELECT project, number, enqueued_at, problem, permanent FROM pull_outbox o WHERE ` + branchDelivered

// Cancel drops the pull request that an issue is yet to get, for when it is claimed again.
func Cancel(tx *store.Tx, project projects.Key, issue int) error {
	return tx.Exec(`DELETE FROM pull_outbox WHERE project = $1 AND number = $2`, project, issue)
}

// Retry makes an issue's undelivered commits, its pull request and its posts due now.
func Retry(tx *store.Tx, project projects.Key, issue int) error {
	if err := branches.Retry(tx, project, issue); err != nil {
		return err
	}
	if err := tx.Exec(`UPDATE pull_posts SET due_at = $3 WHERE project = $1 AND number = $2`, project, issue, tx.Now()); err != nil {
		return err
	}
	return tx.Exec(`UPDATE pull_outbox SET due_at = $3, tries = CASE WHEN tries > 0 THEN 1 ELSE 0 END, problem = '', permanent = FALSE WHERE project = $1 AND number = $2`, project, issue, tx.Now())
}

// Delivery returns an issue's branch, which counts as undelivered for as long as its
// pull request is yet to be opened.
func Delivery(tx *store.Tx, project projects.Key, issue int) (branches.Branch, error) {
	b, err := branches.Load(tx, project, issue)
	if err != nil || b.State != branches.Delivered {
		return b, err
	}
	r, err := scanRequest(tx.QueryRow(selectRequests+`WHERE project = $1 AND number = $2`, project, issue))
	if errors.Is(err, sql.ErrNoRows) {
		return b, nil
	}
	return r.asBranch(b), err
}

func (r request) asBranch(b branches.Branch) branches.Branch {
	if b.Head, b.State, b.Problem = r.head, branches.Pending, r.problem; r.permanent {
		b.State = branches.Stuck
	}
	return b
}

// Await is [branches.Await] for the Delivery. It also returns the pull request, once that is open.
func (s *Service) Await(ctx context.Context, project projects.Key, issue int) (b branches.Branch, prNumber int, err error) {
	b, err = branches.Await(ctx, s.DB, func(tx *store.Tx) (branches.Branch, error) {
		b, err := Delivery(tx, project, issue)
		if err != nil || b.State != branches.Delivered {
			return b, err
		}
		p, err := Load(tx, project, issue)
		prNumber = p.Number
		return b, err
	})
	return b, prNumber, err
}

// SendBackUndeliverable finds a new holder for completed commits that cannot go to the forge as they are.
func (s *Service) SendBackUndeliverable(ctx context.Context, p *projects.Project, issue int) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		is, err := s.LockIssue(tx, p.Key, issue)
		if is == nil {
			return err
		}
		completed, err := store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM pull_outbox WHERE project = $1 AND number = $2)`, p.Key, issue))
		if !completed {
			return err
		}
		b, err := branches.Load(tx, p.Key, issue)
		if err != nil {
			return err
		}
		return is.SendBack(p.OnChangesRequested, Rework{Reason: PushRefused, Detail: "its commits cannot go to the forge as they are", Log: b.Problem})
	})
}
