package bench_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/store"
)

var (
	sustainFor = flag.Duration("sustain", 2*time.Minute, "how long the sustained rate is held")
	waiting    = flag.Int("waiting", 100_000, "issues in the outbox when the sustained run begins")
	drained    = flag.Int("drained", 128, "claims in each round of the drain to Gitea")
)

// sustain has workers repeat a step without a pause. The step makes each call through timed.
// It returns the calls a second, and the 99th percentile of their times in milliseconds.
func sustain(workers []*hubtest.Client, d time.Duration, step func(w *hubtest.Client, timed func(call func()))) (perSecond, p99 float64) {
	var mu sync.Mutex
	var all []time.Duration
	end := time.Now().Add(d)
	took := together(workers, func(w *hubtest.Client) {
		var times []time.Duration
		for time.Now().Before(end) {
			step(w, func(call func()) {
				began := time.Now()
				call()
				times = append(times, time.Since(began))
			})
		}
		mu.Lock()
		defer mu.Unlock()
		all = append(all, times...)
	})
	slices.Sort(all)
	return float64(len(all)) / took.Seconds(), all[len(all)*99/100].Seconds() * 1000
}

// addWaitingWrites gives each project of a backlog, after its last issue, so many completed ones
// that the forge still shows as queued. It is one transaction, so that the outbox gets no head start.
func addWaitingWrites(h *server, projects, last, each int) {
	h.OK(h.DB.Write(h.Context(), func(tx *store.Tx) error {
		for p := range projects {
			for _, statement := range []string{
				`INSERT INTO local_issues (project, number, version, title, body, labels, is_open, created_at, updated_at)
					SELECT $1, n, 1, 'Retry uploads', '', '["status:queued"]', TRUE, $4, $4`,
				`INSERT INTO issues (project, number, forge_id, title, labels, is_open, created_at, updated_at, status, seen, want, touched, readiness, note, note_pending)
					SELECT $1, n, n, 'Retry uploads', '["status:queued"]', TRUE, $4, $4, 'needs-qc', '["queued"]', '["needs-qc"]', TRUE, 'not_queued', '**Completed**', TRUE`,
				`INSERT INTO outbox (project, number, enqueued_at, due_at, urgency) SELECT $1, n, $4, $4, 1`,
			} {
				if err := tx.Exec(numbered+statement+` FROM numbers`, fmt.Sprint("project-", p), last+1, last+each, tx.Now()); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

func BenchmarkSustainedRateOnSQLite(b *testing.B)     { sustainedRate(b, "") }
func BenchmarkSustainedRateOnPostgreSQL(b *testing.B) { sustainedRate(b, storetest.PostgresURL(b)) }

// sustainedRate measures bursts on an empty outbox, the no-op, and then one long run with a full outbox.
func sustainedRate(b *testing.B, database string) {
	const projects, bursts, mostIssuesASecond = 4, 5, 1200
	each := (bursts*(callsPerTurn/2+fleet) + int(sustainFor.Seconds())*mostIssuesASecond) / projects
	s := newSite(b, database)
	addBacklog(s, projects, each, false)
	h := serve(s)
	workers, idlers := h.workers(fleet), start(newSite(b, ""), exec.Command(os.Args[0], asBaseline)).workers(fleet)

	var burst []float64
	for range bursts {
		burst = append(burst, rate(workers, func(w *hubtest.Client) int {
			w.Call("complete_issue", `{"lease_id": %q, "summary": "Done."}`, claim(w, ""))
			return 2
		}))
		h.awaitCount(0, `SELECT count(*) FROM outbox`)
	}
	baseline, baselineP99 := sustain(idlers, *sustainFor/4, func(w *hubtest.Client, timed func(func())) {
		timed(func() { w.Call("nothing", `{}`) })
	})

	addWaitingWrites(h, projects, each, *waiting/projects)
	own, p99 := sustain(workers, *sustainFor, func(w *hubtest.Client, timed func(func())) {
		var lease string
		timed(func() { lease = claim(w, "") })
		timed(func() { w.Call("complete_issue", `{"lease_id": %q, "summary": "Done."}`, lease) })
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(own, "calls/s")
	b.ReportMetric(p99, "p99-ms")
	b.ReportMetric(baseline, "baseline-calls/s")
	b.ReportMetric(baselineP99, "baseline-p99-ms")
	b.ReportMetric(own/baseline, "ratio")
	b.ReportMetric(median(burst), "burst-calls/s")
	b.ReportMetric(own/median(burst), "of-burst")
	b.ReportMetric(float64(h.count(`SELECT count(*) FROM outbox`)), "waiting-at-end")
}

// BenchmarkOutboxDrainOnGitea delivers claims, turn about with a plain client that makes the same three
// writes for an issue, through a like proxy and without a read: as many at a time as the hub, and one by one.
// The hub's time begins after the claims, and counts for the deliveries that are left by then.
func BenchmarkOutboxDrainOnGitea(b *testing.B) {
	const rounds, sideBySide = 5, 4
	issues := *drained
	s, own, other := newSite(b, ""), queued(b, config.Gitea, rounds*issues), queued(b, config.Gitea, rounds*(issues+issues/sideBySide))
	own.Open(b, "status:claimed")
	other.Open(b, "status:claimed")
	s.List(own.Config)
	h := serve(s)
	worker, plain := h.workers(1)[0], other.Client(b)

	var last atomic.Int64
	plainRate := func(writers int) float64 {
		each := issues / sideBySide
		took := together(make([]int, writers), func(int) {
			for range each {
				number := int(last.Add(1))
				s.OK(plain.AddLabel(b.Context(), number, "status:claimed"))
				s.OK(plain.RemoveLabel(b.Context(), number, "status:queued"))
				_, err := plain.AddComment(b.Context(), number, "Claimed.")
				s.OK(err)
			}
		})
		return float64(writers*each) / took.Seconds()
	}

	var rates, baselines, ratios, serial, serialRatios []float64
	for round := range rounds {
		serial, baselines = append(serial, plainRate(1)), append(baselines, plainRate(sideBySide))
		for range issues {
			claim(worker, "")
		}
		began, left := time.Now(), h.count(`SELECT count(*) FROM outbox`)
		h.awaitCount(0, `SELECT count(*) FROM outbox`)
		rates = append(rates, float64(left)/time.Since(began).Seconds())
		ratios, serialRatios = append(ratios, rates[round]/baselines[round]), append(serialRatios, rates[round]/serial[round])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(rates), "issues/s")
	b.ReportMetric(median(baselines), "baseline-issues/s")
	b.ReportMetric(median(ratios), "ratio")
	b.ReportMetric(median(serial), "serial-issues/s")
	b.ReportMetric(median(serialRatios), "serial-ratio")
}
