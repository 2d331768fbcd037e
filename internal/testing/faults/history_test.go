//go:build unix

// Package faults tests the hub's promises while things break. Workers call real hub
// processes, faults strike the hubs and the forge, and every call is recorded. The
// history must then fit a small model of a lease, the forge must match the store, and the
// default branch must have just the work that its reviewers approved.
package faults

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

var (
	soak = flag.Bool("soak", false, "run 1,000,000 operations and 2,000 faults in all")
	runs = flag.Int("runs", 1, "how many runs, each with a seed of its own, share the soak; this is one of them")
	seed = flag.Uint64("seed", 1, "decides what the workers do and which faults strike, though not their timing; 0 picks one")
)

// binary is the built program.
var binary string

func TestMain(m *testing.M) {
	if flag.Parse(); *seed == 0 {
		*seed = rand.Uint64()
	}
	testenv.WithProgram(func(path string) {
		binary = path
		m.Run()
	})
}

// size is that of a run on one database. A slow machine only takes longer over it.
type size struct {
	issues     int // numbered from 1, and all queued at first
	later      int // more issues, which are queued one by one, so that work lands all the way through
	heartbeats int // at most, under one lease
	operations int // at least, that are answered and checked
	faults     int // at least
}

func TestLeasesHoldUnderFaults(t *testing.T) {
	asked := size{issues: 24, later: 1, heartbeats: 8, operations: 1000, faults: 10}
	if *soak {
		asked = size{issues: 120, later: 125 / *runs, heartbeats: 80, operations: 500_000 / *runs, faults: 1000 / *runs}
	}
	t.Run("one hub on SQLite", func(t *testing.T) {
		t.Parallel()
		run(newCluster(t, "", 1, asked))
	})
	t.Run("three hubs on PostgreSQL", func(t *testing.T) {
		t.Parallel()
		run(newCluster(t, storetest.PostgresURL(t), 3, asked))
	})
}

const workers = 8

func run(c *cluster) {
	c.Logf("seed %d", *seed)
	h := &history{began: time.Now()}
	struck := storm(c, h)
	leases := awaitCalm(c)
	checked := h.check(c, leases)
	fates := fatesOf(leases)
	comments, pulls := compareForge(c, h, fates)

	outcomes := tally{}
	for _, l := range leases {
		outcomes[l.outcome]++
	}
	c.Logf("operations checked: %v", checked)
	c.Logf("faults: %v", struck)
	c.Logf("leases: %v", outcomes)
	c.Logf("%d verdicts, %d turns at the lock", checkReviews(c, leases), checkLocks(c))
	c.Logf("on the forge: %d comments, %d pull requests, %d landings", comments, pulls, checkLandings(c, fates))
}

// storm runs the workers and the faults until there have been enough of both. It
// leaves every hub running and the forge well.
func storm(c *cluster, h *history) tally {
	ctx, stop := context.WithCancel(c.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for i := range workers {
		w := newWorker(c, h, i)
		running.Go(func() { w.work(ctx) })
	}

	n := &nemesis{cluster: c, rand: rand.New(rand.NewPCG(*seed, workers)), struck: tally{}}
	for queued := 0; n.struck.total() < c.faults; {
		for ; queued*c.faults <= n.struck.total()*c.later && queued < c.later; queued++ {
			testenv.Eventually(c, func() error { return c.repo.Tracker.AddLabel(ctx, c.issues+queued+1, "status:queued") })
		}
		n.strike() // with two faults
		h.awaitProgress(c, c.operations*n.struck.total()/c.faults)
	}
	awaitVariety(c)
	return n.struck
}

// awaitVariety keeps a short run from passing for want of anything to check.
func awaitVariety(c *cluster) {
	testenv.Eventually(c, func() error {
		return c.DB.Read(c.Context(), func(tx *store.Tx) error {
			var outcomes, landings int
			err := tx.QueryRow(`SELECT count(DISTINCT outcome), (SELECT count(*) FROM issues WHERE landed_at <> 0) FROM leases WHERE ended_at <> 0`).Scan(&outcomes, &landings)
			if err == nil && (outcomes < 3 || landings == 0) {
				return errors.New("leases have yet to end in each way, or work to land")
			}
			return err
		})
	})
}
