package bench_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/mergequeue"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// queueRun is a merge queue with its changes waiting, of which every twentieth fails.
type queueRun struct {
	*apptest.Hub
	ci      *forgetest.CI
	changes int
}

func newQueueRun(b *testing.B, kind config.Forge, parallel, changes int) queueRun {
	h := apptest.New(b, kind, func(cfg *config.Config) {
		cfg.Projects[0].MergeQueue = &config.MergeQueue{Checks: []string{"ci"}, Parallel: parallel}
		cfg.Projects[0].Policy.Tiers = map[string]config.Tier{"merge_pr": config.TierReport}
	})
	h.OK(h.Queue.Pause(b.Context(), h.Manager, "", ""))
	h.Go(h.Run)
	for i := range changes {
		content := "work"
		if i%20 == 10 {
			content = "BUG"
		}
		holder := h.Claim()
		h.Push(holder, fmt.Sprint(i, ".txt"), content)
		_, err := h.HandIn.Complete(b.Context(), h.Worker, holder.LeaseID, coordinator.Completion{}, time.Now())
		h.OK(err)
	}
	r := queueRun{Hub: h, changes: changes}
	testenv.Eventually(b, func() error {
		if depth := r.depth(b); depth < changes {
			return fmt.Errorf("%d changes are in the queue", depth)
		}
		return nil
	})
	r.ci = h.Forge.StartCI(b, forgetest.CIOptions{Delay: 15 * time.Second, Branches: branches.InQueue, Judge: func(c forgetest.Commit) error {
		if slices.Contains(slices.Collect(maps.Values(c.Files)), "BUG") {
			return errors.New("it has a bug")
		}
		return nil
	}})
	return r
}

func (r queueRun) depth(b *testing.B) int {
	key := r.Project().Key
	all, err := store.Get(b.Context(), r.DB, func(tx *store.Tx) (map[projects.Key]mergequeue.Summary, error) { return mergequeue.Summaries(tx, key) })
	r.OK(err)
	return all[key].Depth
}

// drain empties the queue, reports its figures under a name, and returns the landings an hour.
func (r queueRun) drain(b *testing.B, name string) float64 {
	r.Forge.Proxy.Reset()
	began := time.Now()
	r.OK(r.Queue.Resume(b.Context(), r.Manager, ""))
	for r.depth(b) > 0 {
		time.Sleep(250 * time.Millisecond)
	}
	took, landings := time.Since(began), float64(len(r.Forge.History(b, "main"))-1)
	if want := r.changes - r.changes/20; int(landings) != want {
		b.Errorf("%v changes have landed, want %d", landings, want)
	}
	b.ReportMetric(landings/took.Hours(), name+"-landings/h")
	b.ReportMetric(float64(len(r.ci.Runs()))/landings, name+"-CI-runs/landing")
	b.ReportMetric(float64(len(r.Forge.Proxy.Requests()))/landings, name+"-requests/landing")
	spent := tallyRequests(r.Forge.Proxy.Requests())
	b.ReportMetric(float64(spent.charged)/landings, name+"-charged/landing")
	b.Logf("%s: %v", name, spent.byRoute)
	return landings / took.Hours()
}

// BenchmarkLandings drains a queue that judges eight candidates at once, beside one that judges one.
func BenchmarkLandings(b *testing.B) {
	for _, kind := range []config.Forge{config.GitHub, config.Gitea} {
		b.Run(string(kind), func(b *testing.B) {
			for b.Loop() {
				stacked, single := newQueueRun(b, kind, 8, 40), newQueueRun(b, kind, 1, 20)
				var baseline float64
				var draining sync.WaitGroup
				draining.Go(func() { baseline = single.drain(b, "single") })
				rate := stacked.drain(b, "stacked")
				draining.Wait()
				b.ReportMetric(rate/baseline, "ratio")
			}
		})
	}
}
