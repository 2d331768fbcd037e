package github

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// Scan implements [forge.IssueTracker].
//
// A scan that finds changes moves the cursor on. One that finds none keeps the
// cursor's time and adds the ETag of that empty list, so that from then on every
// scan gets a 304 and returns the same cursor until something changes. With the
// ETag in the cursor, a 304 can never stand for a page that the caller failed
// to take in, and an idle project stays free across restarts.
func (c *Client) Scan(ctx context.Context, cursor string, visit func([]forge.Issue) error) (string, error) {
	first := request{url: c.path("issues?state=open&sort=created&direction=desc&" + perPage)}
	since, etag, _ := strings.Cut(cursor, " ")
	if cursor != "" {
		from, err := rest.ParseSince(since)
		if err != nil {
			return "", err
		}
		// Latest first, so that an issue which changes meanwhile moves to the pages
		// behind us and pushes no other there.
		first.url = c.path("issues?state=all&sort=updated&direction=desc&" + perPage + "&since=" + from.UTC().Format(time.RFC3339))
		if etag != "" {
			first.header = http.Header{"If-None-Match": {etag}}
		}
	}

	began := time.Now()
	page, err := getPage[issue](ctx, c, first)
	switch {
	case err != nil:
		return "", c.explainRepo(ctx, err)
	case page.notModified:
		return cursor, nil
	case cursor != "" && len(page.value) == 0 && nextPage(page.header) == "":
		return strings.TrimSpace(since + " " + page.header.Get("ETag")), nil
	}
	next := rest.ResumeFrom(page.header, time.Since(began)).Format(time.RFC3339)

	for {
		if issues := withoutPulls(page.value); len(issues) > 0 {
			if err := visit(issues); err != nil {
				return "", err
			}
		}
		url := nextPage(page.header)
		if url == "" {
			return next, nil
		}
		if page, err = getPage[issue](ctx, c, request{url: url}); err != nil {
			return "", c.explainRepo(ctx, err)
		}
	}
}

func withoutPulls(page []issue) []forge.Issue {
	issues := make([]forge.Issue, 0, len(page))
	for _, item := range page {
		if item.PullRequest == nil {
			issues = append(issues, item.toIssue())
		}
	}
	return issues
}
