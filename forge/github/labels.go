package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge/internal/rest"
)

// ListLabels implements [forge.IssueTracker].
func (c *Client) ListLabels(ctx context.Context) ([]string, error) {
	labels, err := getAll[*gh.Label](ctx, c, c.path("labels"))
	return labelNames(labels), c.explainRepo(ctx, err)
}

// AddLabel implements [forge.IssueTracker]. GitHub itself ignores letter case
// and creates a missing label.
func (c *Client) AddLabel(ctx context.Context, number int, name string) error {
	if err := rest.CheckText("label", name); err != nil {
		return err
	}
	_, err := call[ignored](ctx, c, request{
		method: http.MethodPost,
		url:    issuePath(c.ref(number)) + "/labels",
		cost:   annotates,
		body:   gh.IssueRequest{Labels: &[]string{name}},
	})
	return c.explain(ctx, number, err)
}

// RemoveLabel implements [forge.IssueTracker].
func (c *Client) RemoveLabel(ctx context.Context, number int, name string) error {
	// With no name, the address is the one that removes every label.
	if strings.TrimSpace(name) == "" {
		return nil
	}
	_, err := call[ignored](ctx, c, request{
		method: http.MethodDelete,
		url:    issuePath(c.ref(number)) + "/labels/" + escapeLabel(name),
		cost:   annotates,
	})
	if rest.Status(err) != http.StatusNotFound {
		return c.explain(ctx, number, err)
	}
	// The label, the issue or the right to write is missing.
	now, readErr := c.GetIssue(ctx, number)
	if slices.ContainsFunc(now.Labels, func(label string) bool { return strings.EqualFold(label, name) }) {
		return err
	}
	return readErr
}

// escapeLabel makes a name one segment of a path, even if it is "." or "..".
func escapeLabel(name string) string {
	return strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}

func labelNames(labels []*gh.Label) []string {
	var names []string
	for _, label := range labels {
		names = append(names, label.GetName())
	}
	return names
}
