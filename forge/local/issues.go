package local

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/store"
)

const (
	pageSize     = 100
	selectIssues = `SELECT number, title, body, is_open, labels, created_at, updated_at,
		(SELECT count(*) FROM local_comments c WHERE c.project = i.project AND c.number = i.number) FROM local_issues i `
)

func scanIssue(row store.Row) (forge.Issue, error) {
	var is forge.Issue
	err := row.Scan(&is.Number, &is.Title, &is.Body, &is.Open, &is.Labels, &is.CreatedAt, &is.UpdatedAt, &is.Comments)
	is.ID = int64(is.Number)
	return is, err
}

// Scan implements [forge.IssueTracker]. The cursor is a version of the backlog.
func (t *Tracker) Scan(ctx context.Context, cursor string, visit func([]forge.Issue) error) (string, error) {
	since, _ := strconv.ParseInt(cursor, 10, 64) // No cursor starts at the beginning.
	began, err := read(ctx, t, func(tx *store.Tx) (int64, error) {
		return store.Column[int64](tx.QueryRow(`SELECT coalesce(max(version), 0) FROM local_backlogs WHERE project = $1`, t.project))
	})
	var numbers []int
	if err == nil && began != since {
		numbers, err = read(ctx, t, func(tx *store.Tx) ([]int, error) {
			if cursor == "" {
				return store.All(tx, store.Column[int], `SELECT number FROM local_issues WHERE project = $1 AND is_open`, t.project)
			}
			return store.All(tx, store.Column[int], `SELECT number FROM local_issues WHERE project = $1 AND version > $2`, t.project, since)
		})
	}
	if err != nil {
		return "", err
	}
	slices.Sort(numbers) // With an ORDER BY, the database would walk the whole backlog.
	for chunk := range slices.Chunk(numbers, pageSize) {
		page, err := read(ctx, t, func(tx *store.Tx) ([]forge.Issue, error) {
			args := store.Args{t.project}
			query := selectIssues + `WHERE project = $1 AND number IN ` + store.In(&args, chunk) + ` ORDER BY number`
			return store.All(tx, scanIssue, query, args...)
		})
		if err == nil {
			err = visit(page)
		}
		if err != nil {
			return "", err
		}
	}
	return strconv.FormatInt(began, 10), nil
}

// GetIssue implements [forge.IssueTracker].
func (t *Tracker) GetIssue(ctx context.Context, number int) (forge.Issue, error) {
	return read(ctx, t, func(tx *store.Tx) (forge.Issue, error) { return t.load(tx, number) })
}

func (t *Tracker) load(tx *store.Tx, number int) (forge.Issue, error) {
	issue, err := scanIssue(tx.QueryRow(selectIssues+`WHERE project = $1 AND number = $2`, t.project, number))
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("issue %d: %w", number, forge.ErrGone)
	}
	return issue, err
}

// CreateIssue implements [forge.IssueTracker].
func (t *Tracker) CreateIssue(ctx context.Context, draft forge.NewIssue) (forge.Issue, error) {
	return write(ctx, t, func(tx *store.Tx, version int64) (forge.Issue, error) {
		issue := forge.Issue{Title: draft.Title, Body: draft.Body, Open: true, CreatedAt: tx.Now()}
		err := tx.QueryRow(`UPDATE local_backlogs SET issues = issues + 1 WHERE project = $1 RETURNING issues`, t.project).Scan(&issue.Number)
		if err != nil {
			return issue, err
		}
		for _, name := range draft.Labels {
			if err := t.attach(tx, &issue, name); err != nil {
				return issue, err
			}
		}
		return t.save(tx, issue, version)
	})
}

// EditIssue implements [forge.IssueTracker].
func (t *Tracker) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) (forge.Issue, error) {
	return t.change(ctx, number, func(_ *store.Tx, issue *forge.Issue) error {
		if edit.Title != nil {
			issue.Title = *edit.Title
		}
		if edit.Body != nil {
			issue.Body = *edit.Body
		}
		if edit.Open != nil {
			issue.Open = *edit.Open
		}
		return nil
	})
}

// change saves what edit makes of an issue.
func (t *Tracker) change(ctx context.Context, number int, edit func(*store.Tx, *forge.Issue) error) (forge.Issue, error) {
	return write(ctx, t, func(tx *store.Tx, version int64) (forge.Issue, error) {
		issue, err := t.load(tx, number)
		if err != nil {
			return issue, err
		}
		if err := edit(tx, &issue); err != nil {
			return issue, err
		}
		return t.save(tx, issue, version)
	})
}

func (t *Tracker) save(tx *store.Tx, issue forge.Issue, version int64) (forge.Issue, error) {
	if strings.TrimSpace(issue.Title) == "" {
		return issue, fmt.Errorf("an issue needs a title: %w", forge.ErrRejected)
	}
	updated := tx.Now()
	if !updated.After(issue.UpdatedAt) {
		updated = issue.UpdatedAt.Add(time.Millisecond) // This transaction waited for a later one.
	}
	err := tx.Exec(`
		INSERT INTO local_issues (project, number, version, title, body, is_open, labels, created_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (project, number) DO UPDATE
		SET version = $3, title = $4, body = $5, is_open = $6, labels = $7, updated_at = $9`,
		t.project, issue.Number, version, issue.Title, issue.Body, issue.Open, issue.Labels, issue.CreatedAt, updated)
	if err != nil {
		return issue, err
	}
	return t.load(tx, issue.Number)
}

// Blockers implements [forge.IssueTracker]. A local issue names its dependencies in its body.
func (t *Tracker) Blockers(ctx context.Context, number int) ([]forge.IssueRef, error) {
	_, err := t.GetIssue(ctx, number)
	return nil, err
}

// IsOpen implements [forge.IssueTracker]. The repository local/NAME is the
// backlog of the project NAME.
func (t *Tracker) IsOpen(ctx context.Context, ref forge.IssueRef) (bool, error) {
	issue, err := t.ReadRef(ctx, ref)
	return issue.Open, err
}

// ReadRef implements [forge.RefReader].
func (t *Tracker) ReadRef(ctx context.Context, ref forge.IssueRef) (forge.Issue, error) {
	if !strings.EqualFold(ref.Owner, "local") {
		return forge.Issue{}, fmt.Errorf("%v is not in a local project: %w", ref, forge.ErrForbidden)
	}
	return New(t.db, ref.Repo).GetIssue(ctx, ref.Number)
}
