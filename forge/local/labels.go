package local

import (
	"context"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/store"
)

// ListLabels implements [forge.IssueTracker].
func (t *Tracker) ListLabels(ctx context.Context) ([]string, error) {
	return read(ctx, t, func(tx *store.Tx) ([]string, error) {
		return store.All(tx, store.Column[string], `SELECT name FROM local_labels WHERE project = $1 ORDER BY folded`, t.project)
	})
}

// AddLabel implements [forge.IssueTracker].
func (t *Tracker) AddLabel(ctx context.Context, number int, name string) error {
	_, err := t.change(ctx, number, func(tx *store.Tx, issue *forge.Issue) error { return t.attach(tx, issue, name) })
	return err
}

// RemoveLabel implements [forge.IssueTracker].
func (t *Tracker) RemoveLabel(ctx context.Context, number int, name string) error {
	_, err := t.change(ctx, number, func(_ *store.Tx, issue *forge.Issue) error {
		issue.Labels = slices.DeleteFunc(issue.Labels, func(label string) bool { return strings.EqualFold(label, name) })
		return nil
	})
	return err
}

// attach adds a label to issue, in the letter case of its first use.
func (t *Tracker) attach(tx *store.Tx, issue *forge.Issue, name string) error {
	err := tx.QueryRow(`
		INSERT INTO local_labels (project, folded, name) VALUES ($1, $2, $3)
		ON CONFLICT (project, folded) DO UPDATE SET name = local_labels.name
		RETURNING name`, t.project, strings.ToLower(name), name).Scan(&name)
	if err == nil && !slices.Contains(issue.Labels, name) {
		issue.Labels = append(issue.Labels, name)
	}
	return err
}
