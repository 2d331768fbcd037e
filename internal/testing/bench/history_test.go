package bench_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/store"
)

var historyIssues = flag.Int("issues", 1_000_000, "issues in the largest hub, of which one in a hundred is open, and 1,000 at least")

// numbered begins a statement that has the numbers from $2 to $3 as n.
const numbered = `WITH RECURSIVE numbers (n) AS (SELECT CAST($2 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < $3) `

// addHistory renumbers each project of a backlog, to put before its issues so many that have
// landed, each with its lease, events and pull request. They landed 20 minutes apart, so that
// the last day is the same in a short history and a long one, and none so long ago that it is pruned.
func addHistory(s *hubtest.Site, projects, each int) {
	const at = `($4 - min(($3 - n + 1) * 1200000, 20 * 86400000 + $3 - n))`
	const text = `'Retry upload ' || n, 'Uploads that time out are dropped.', '["bug","status:done"]'`
	for p := range projects {
		name := fmt.Sprint("project-", p)
		s.OK(s.DB.Write(s.Context(), func(tx *store.Tx) error {
			for _, statement := range []string{
				`UPDATE local_issues SET number = number + $2 WHERE project = $1`,
				`UPDATE local_backlogs SET issues = issues + $2 WHERE project = $1`,
			} {
				if err := tx.Exec(statement, name, each); err != nil {
					return err
				}
			}
			for _, statement := range []string{
				`INSERT INTO local_issues (project, number, version, title, body, labels, is_open, created_at, updated_at)
					SELECT $1, n, 1, ` + text + `, FALSE, ` + at + `, ` + at,
				`INSERT INTO issues (project, number, forge_id, title, body, labels, status, seen, want, touched, as_target, note, landed_at)
					SELECT $1, n, n, ` + text + `, 'done', '["done"]', '["done"]', TRUE, 'closed', '**Done**', ` + at,
				`INSERT INTO leases (id, project, number, caller_id, caller_name, worker, idempotency_key, attempt, was_queued,
						claimed_at, renewed_at, expires_at, ended_at, outcome, cost_usd)
					SELECT $1 || '-' || n, $1, n, 'fleet', 'fleet', 'agent-' || (n % 40), '', 1, TRUE,
						` + at + ` - 300000, ` + at + `, ` + at + `, ` + at + `, 'completed', 0.5`,
				`INSERT INTO events (at, project, number, run, kind, actor, worker, detail) SELECT ` + at + `, $1, n, '', 'merged', 'forge', '', ''`,
				`INSERT INTO pulls (project, number, pr_number, head, state, due) SELECT $1, n, 0, '' || ` + at + `, 'merged', FALSE`,
			} {
				if err := tx.Exec(numbered+statement+` FROM numbers`, name, 1, each, tx.Now()); err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

// serveHistory starts a hub on SQLite whose issues are spread over 100 projects.
func serveHistory(b *testing.B, issues, open int) *server {
	const projects = 100
	s := newSite(b, "")
	addBacklog(s, projects, open/projects, false)
	if issues > open {
		addHistory(s, projects, (issues-open)/projects)
	}
	h := serve(s)
	if stored := h.count(`SELECT count(*) FROM issues`); stored != issues {
		b.Fatalf("the hub has %d issues, want %d", stored, issues)
	}
	return h
}

// views returns what a manager looks at, by name.
func (h *server) views() map[string]func() {
	manager := h.As(coordinator.Manager)
	commands := h.Connect("/mcp?toolsets=merge", manager.Secret)
	jar, err := cookiejar.New(nil)
	h.OK(err)
	browser := &http.Client{Jar: jar}
	read := func(page *http.Response, err error) {
		h.OK(err)
		defer page.Body.Close()
		content, err := io.ReadAll(page.Body)
		if h.OK(err); !strings.Contains(string(content), "project-99") {
			h.Fatalf("the board answered %s, without the projects", page.Status)
		}
	}
	read(browser.PostForm(h.URL+"/signin", url.Values{"token": {manager.Secret}})) //nolint:bodyclose // read closes it.
	return map[string]func(){
		"report":      func() { commands.Call("get_report", `{}`) },
		"status":      func() { manager.Call("get_digest", `{}`) },
		"list_issues": func() { manager.Call("list_issues", `{"project": "project-50"}`) },
		"board":       func() { read(browser.Get(h.URL + "/")) }, //nolint:bodyclose // Likewise.
	}
}

// BenchmarkAMillionIssues compares the views with those of 10,000 issues, of which 1,000 are
// open, and claims with those among 1,000.
func BenchmarkAMillionIssues(b *testing.B) {
	small, medium := serveHistory(b, 1000, 1000), serveHistory(b, 10_000, 1000)
	large := serveHistory(b, *historyIssues, max(*historyIssues/100, 1000))
	b.ReportMetric(0, "ns/op")

	views := [2]map[string]func(){medium.views(), large.views()}
	for name := range views[0] {
		var times [2][]time.Duration
		for i := range 14 {
			began := time.Now()
			views[i%2][name]()
			times[i%2] = append(times[i%2], time.Since(began))
		}
		b.ReportMetric(median(times[1]).Seconds()*1000, name+"-ms")
		b.ReportMetric(float64(median(times[1]))/float64(median(times[0])), name+"-ratio")
	}
	compareClaims(b, [2]*server{small, large}, "", "claim-")
	b.ReportMetric(large.megabytes("VmRSS"), "MB")
	b.ReportMetric(large.megabytes("VmHWM"), "peak-MB")
}
