package bench_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

var budgetHours = flag.Int("hours", 2, "hours on the fake clock for which a fleet spends GitHub's budget")

// The fleet finishes 600 issues an hour, which is more than GitHub takes pull requests.
const agents, timePerIssue = 50, 5 * time.Minute

// BenchmarkIssuesLandedWithinGitHubsLimits runs a coordinator on a fake clock, against a stand-in that
// refuses what github.com would. The branches are on the forge beforehand, and each pull request is
// merged with the hub's credential once it is open, without a merge queue.
func BenchmarkIssuesLandedWithinGitHubsLimits(b *testing.B) {
	for _, statusComment := range []bool{false, true} {
		b.Run(fmt.Sprint("status_comment=", statusComment), func(b *testing.B) {
			repo := forgetest.NewWithFiles(b, config.GitHub, nil)
			repo.GitHub.Server.StopClock(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)) // Where a fake clock begins.
			heads := queueWithBranches(b, repo, agents*(*budgetHours*int(time.Hour/timePerIssue)+1))
			repo.Pace()
			repo.Config.NoStatusComment = !statusComment
			repo.GitHub.Server.LimitAsGitHub()

			var landed, charged, refused int
			onFakeClock(b, func(t *testing.T) {
				f := startBudgetFleet(t, repo, heads)
				for hour := 1; hour <= *budgetHours; hour++ {
					repo.Proxy.Reset()
					time.Sleep(time.Hour)
					before, spent := landed, tallyRequests(repo.Proxy.Requests())
					landed = f.count(`SELECT count(*) FROM issues WHERE landed_at <> 0`)
					charged, refused = charged+spent.charged, refused+spent.refused
					b.ReportMetric(float64(landed-before), fmt.Sprint("landed-in-hour-", hour))
					b.Logf("hour %d: %v", hour, spent.byRoute)
				}
				b.ReportMetric(float64(f.count(`SELECT count(*) FROM outbox`)), "issues-lagging")
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(charged)/float64(landed), "charged/landing")
			b.ReportMetric(float64(refused), "refused")
		})
	}
}

// requestTally counts the requests that GitHub charges to the hourly limit, and those that it has refused.
type requestTally struct {
	charged, refused int
	byRoute          map[string]int
}

var varyingPart = regexp.MustCompile(`^.*/repos/[^/]+/[^/]+|/[0-9a-f]{40}|/(issue-|queue/.*)?\d+[^/]*`)

func tallyRequests(requests []forgetest.Request) requestTally {
	tally := requestTally{byRoute: make(map[string]int)}
	for _, r := range requests {
		switch {
		case r.Status == http.StatusForbidden:
			tally.refused++
		case r.Status != http.StatusNotModified && strings.Contains(r.Path, "/repos/"):
			tally.charged++
			route, _, _ := strings.Cut(r.Path, "?")
			tally.byRoute[r.Method+" "+varyingPart.ReplaceAllString(route, "/")]++
		}
	}
	return tally
}

// onFakeClock makes the test that synctest asks for, as it takes no benchmark.
func onFakeClock(b *testing.B, run func(*testing.T)) {
	test := testing.InternalTest{Name: b.Name(), F: func(t *testing.T) { synctest.Test(t, run) }}
	if !testing.RunTests(func(string, string) (bool, error) { return true, nil }, []testing.InternalTest{test}) {
		b.FailNow()
	}
}

// queueWithBranches opens issues, and gives each a branch that adds a file. It returns their heads by number.
func queueWithBranches(b *testing.B, repo *forgetest.Repo, issues int) map[int]string {
	var script bytes.Buffer
	var numbers []int
	for range issues {
		n := repo.Open(b, "status:queued")
		numbers = append(numbers, n)
		fmt.Fprintf(&script, "commit refs/heads/%s\nmark :%d\ncommitter Agent <agent@example.com> 0 +0000\ndata 4\nWork\nfrom refs/heads/main^0\n", branches.Name(n), n)
		fmt.Fprintf(&script, "M 100644 inline %d/%d.txt\ndata 4\nwork\n\nget-mark :%[2]d\n", n/32, n)
	}
	out, err := repo.GitHub.Git().Feed(b.Context(), &script, "fast-import", "--quiet")
	if err != nil {
		b.Fatal(err)
	}
	heads := make(map[int]string)
	for i, head := range strings.Fields(string(out)) {
		heads[numbers[i]] = head
	}
	return heads
}

type budgetFleet struct {
	t       *testing.T
	db      *store.DB
	hub     *coordinator.ForgeWorkCoordinator
	project *projects.Project
	heads   map[int]string
}

func startBudgetFleet(t *testing.T, repo *forgetest.Repo, heads map[int]string) *budgetFleet {
	f := &budgetFleet{t: t, db: storetest.SQLite(t), heads: heads}
	ctx, registry := t.Context(), projects.NewRegistry(f.db, "")
	err := registry.Register(ctx, repo.Config)
	if err == nil {
		f.project, err = registry.Get(repo.Config.Name)
	}
	if err != nil {
		t.Fatal(err)
	}
	f.hub = coordinator.New(f.db, registry, config.Defaults(), slog.New(slog.DiscardHandler))

	var running sync.WaitGroup
	t.Cleanup(func() {
		running.Wait()
		time.Sleep(time.Hour) // The timers of the requests that were cut short must end before the clock does.
	})
	running.Go(func() { f.hub.Run(ctx) })
	running.Go(func() { f.merge(ctx) })
	running.Go(func() {
		for loop.Sleep(ctx, time.Second/4, nil) {
			repo.GitHub.Server.StopClock(time.Now())
		}
	})
	for i := range agents {
		running.Go(func() {
			loop.Sleep(ctx, time.Second+time.Duration(i)*timePerIssue/agents, nil)
			for ctx.Err() == nil {
				if err := f.work(ctx); err != nil && ctx.Err() == nil {
					t.Error(err)
					return
				}
			}
		})
	}
	return f
}

func (f *budgetFleet) work(ctx context.Context) error {
	agent := coordinator.Caller{ID: "1", Name: "fleet", Role: coordinator.Worker}
	claim, err := f.hub.RequestWork(ctx, agent, coordinator.WorkRequestOptions{})
	if err != nil {
		return err
	}
	loop.Sleep(ctx, timePerIssue, nil)
	_, err = f.hub.CompleteIssue(ctx, agent, claim.LeaseID, coordinator.Completion{Summary: "Done.", Commit: f.heads[claim.Issue.Number]})
	return err
}

// merge merges the pull requests in the order in which they were opened, and tries a failed one again.
func (f *budgetFleet) merge(ctx context.Context) {
	manager, _ := f.project.Pulls() // A project on GitHub has them.
	for last := 0; ctx.Err() == nil; {
		var prNumber, issue int
		err := f.db.Read(ctx, func(tx *store.Tx) error {
			return tx.QueryRow(`SELECT pr_number, number FROM pulls WHERE project = $1 AND pr_number > $2 ORDER BY pr_number LIMIT 1`,
				f.project.Key, last).Scan(&prNumber, &issue)
		})
		if err == nil {
			err = manager.MergePullRequest(ctx, prNumber, f.heads[issue], forge.Squash)
		}
		if err == nil {
			last = prNumber
		} else {
			loop.Sleep(ctx, time.Second, nil)
		}
	}
}

func (f *budgetFleet) count(query string) int {
	n, err := store.Get(f.t.Context(), f.db, func(tx *store.Tx) (int, error) { return store.Column[int](tx.QueryRow(query)) })
	if err != nil {
		f.t.Fatal(err)
	}
	return n
}
