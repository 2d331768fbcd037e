package github_test

import (
	"testing"
	"time"

	"github.com/leasehub/leasehub/forge"
)

func scan(t *testing.T, client forge.IssueTracker, cursor string) (seen []forge.Issue, next string) {
	t.Helper()
	next, err := client.Scan(t.Context(), cursor, func(page []forge.Issue) error {
		seen = append(seen, page...)
		return nil
	})
	must(t, err)
	return seen, next
}

func TestAnIdleProjectCostsOnly304s(t *testing.T) {
	r, client := setUp(t)
	server := r.GitHub.Server
	_, cursor := scan(t, client, "")
	wantIdle := func() {
		t.Helper()
		_, cursor = scan(t, client, cursor) // learns the tag of the empty list
		r.Proxy.Reset()
		// A new client stands for a restart.
		for _, client := range []forge.IssueTracker{client, client, r.Client(t)} {
			server.Advance(time.Hour)
			if seen, next := scan(t, client, cursor); len(seen) != 0 || next != cursor {
				t.Errorf("Scan(%q) found %v and returned %q", cursor, seen, next)
			}
		}
		wantStatuses(t, r, 304, 304, 304)
	}
	wantIdle()

	r.Open(t)
	r.GitHub.OpenPullRequest("A pull request")
	server.Advance(time.Minute)
	var seen []forge.Issue
	if seen, cursor = scan(t, client, cursor); len(seen) != 1 {
		t.Errorf("found %v, want the new issue", seen)
	}
	wantIdle()
}

func TestAScanFollowsTheServersClock(t *testing.T) {
	r, client := setUp(t)
	r.GitHub.Server.Advance(-24 * time.Hour)
	_, cursor := scan(t, client, "")
	r.Open(t)
	if seen, _ := scan(t, client, cursor); len(seen) != 1 {
		t.Errorf("found %v, want the new issue", seen)
	}
}

func TestADeepBacklogTakesOneRequestForAHundredIssues(t *testing.T) {
	r, client := setUp(t)
	_, cursor := scan(t, client, "")
	first := r.Open(t)
	for range 1100 {
		r.GitHub.OpenPullRequest("A pull request")
	}
	last := r.Open(t)
	for _, cursor := range []string{"", cursor} {
		r.Proxy.Reset()
		if seen, _ := scan(t, client, cursor); len(seen) != 2 || seen[0].Number != last || seen[1].Number != first {
			t.Errorf("Scan(%q) found %v", cursor, seen)
		}
		if requests := r.Proxy.Requests(); len(requests) != 12 {
			t.Errorf("Scan(%q) made %d requests, want 12", cursor, len(requests))
		}
	}
}

func TestARepeatedFullScanIsFreeAndStillComplete(t *testing.T) {
	r, client := setUp(t)
	for range 101 {
		r.Open(t)
	}
	for _, status := range []int{200, 304} {
		if seen, _ := scan(t, client, ""); len(seen) != 101 {
			t.Errorf("found %d issues, want 101", len(seen))
		}
		wantStatuses(t, r, status, status)
	}
}

func TestARepeatedReadIsFreeButNeverStale(t *testing.T) {
	r, client := setUp(t)
	number := r.Open(t)
	for i, want := range []bool{true, true, false, false} {
		if i == 2 {
			r.Close(t, number)
		}
		if issue, err := client.GetIssue(t.Context(), number); err != nil || issue.Open != want {
			t.Errorf("read %d: got %+v, %v; want open %v", i, issue, err, want)
		}
	}
	wantStatuses(t, r, 200, 304, 200, 304)
}

func TestAListThatGrowsPastACachedFullPageIsReadToItsEnd(t *testing.T) {
	r, client := setUp(t)
	number := r.Open(t)
	for count := 1; count <= 101; count++ {
		must(t, errOf(r.Tracker.AddComment(t.Context(), number, "text")))
		if count < 100 {
			continue
		}
		if comments, err := client.ListComments(t.Context(), number); err != nil || len(comments) != count {
			t.Errorf("got %d comments, %v; want %d", len(comments), err, count)
		}
	}
}
