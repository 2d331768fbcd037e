package github

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/leasehub/leasehub/forge"
)

// These tests run on synctest's clock, where waiting takes no time.

func use(t *testing.T, b *Budget, cost cost, sent bool) {
	t.Helper()
	done, err := b.admit(t.Context(), cost)
	if err != nil {
		t.Fatal(err)
	}
	done(sent)
}

func wantLimit(t *testing.T, b *Budget, cost cost, until time.Time) {
	t.Helper()
	asked := time.Now()
	_, err := b.admit(t.Context(), cost)
	if limit, ok := errors.AsType[*forge.RateLimitError](err); !ok || !limit.Until.Equal(until) || time.Since(asked) != 0 {
		t.Fatalf("got %v after %v, want a limit until %v at once", err, time.Since(asked), until)
	}
}

func TestOnlyPacedWritesGoOneAtATimeAndASecondApart(t *testing.T) {
	t.Parallel()
	const each = 5 * time.Second
	for _, test := range []struct {
		paced bool
		cost  cost
		want  time.Duration
	}{
		{true, writes, 3*each + 2*writeGap},
		{true, reads, each},
		{false, createsContent, each},
	} {
		synctest.Test(t, func(t *testing.T) {
			budget, start := NewBudget(test.paced, nil), time.Now()
			var requests sync.WaitGroup
			for range 3 {
				requests.Go(func() {
					if done, err := budget.admit(t.Context(), test.cost); err == nil {
						time.Sleep(each)
						done(true)
					}
				})
			}
			requests.Wait()
			if got := time.Since(start); got != test.want {
				t.Errorf("%+v: three requests ended after %v", test, got)
			}
		})
	}
}

func TestBudgetsOnOneLedgerWriteAsOne(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ledger, start := new(ownLedger), time.Now()
		hubs := []*Budget{NewBudget(true, ledger), NewBudget(true, ledger)}
		for i := range contentPerHour {
			use(t, hubs[i%2], createsContent, true)
		}
		if got := time.Since(start); got != (contentPerHour-1)*writeGap {
			t.Errorf("the writes took %v", got)
		}
		wantLimit(t, hubs[0], createsContent, start.Add(time.Hour))

		if _, err := hubs[0].admit(t.Context(), writes); err != nil {
			t.Fatal(err)
		}
		died := time.Now()
		use(t, hubs[1], writes, true)
		if got := time.Since(died); got != longestTurn {
			t.Errorf("a turn that was never given back lasted %v", got)
		}
	})
}

func TestContentPastTheHourlyLimitFailsWhileOtherWritesGoOn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget, start := NewBudget(true, nil), time.Now()
		use(t, budget, createsContent, false) // what was never sent does not count
		for range contentPerHour {
			use(t, budget, createsContent, true)
		}
		wantLimit(t, budget, createsContent, start.Add(time.Hour))
		use(t, budget, writes, true)

		time.Sleep(time.Until(start.Add(time.Hour)))
		use(t, budget, createsContent, true)
		wantLimit(t, budget, createsContent, start.Add(time.Hour+writeGap))
	})
}

func TestALimitReachesWaitingWritesAndThenEnds(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget, until := NewBudget(true, nil), time.Now().Add(time.Hour)
		done, err := budget.admit(t.Context(), writes)
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			synctest.Wait()
			_ = budget.block(until)
			_ = budget.block(until.Add(-time.Minute)) // a shorter limit does not lift it
			done(true)
		}()
		wantLimit(t, budget, writes, until)
		wantLimit(t, budget, reads, until)

		time.Sleep(time.Hour)
		use(t, budget, writes, true)
	})
}

func TestAWriteThatGivesUpWaitingNeverArrived(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(true, nil)
		giveUp := func() {
			ctx, cancel := context.WithTimeout(t.Context(), writeGap/2)
			defer cancel()
			if _, err := budget.admit(ctx, writes); !errors.Is(err, forge.ErrUnavailable) {
				t.Errorf("got %v, want ErrUnavailable", err)
			}
		}
		done, err := budget.admit(t.Context(), writes)
		if err != nil {
			t.Fatal(err)
		}
		giveUp() // waiting for its turn
		done(true)
		giveUp() // waiting out the gap
		use(t, budget, writes, true)
	})
}

func TestOnlyGitHubDotComIsPacedByDefault(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"":                           "https://api.github.com/",
		"https://GitHub.com/":        "https://api.github.com/",
		"https://ghe.example.com":    "https://ghe.example.com/api/v3/",
		"https://example.com/forge/": "https://example.com/forge/api/v3/",
	} {
		client, err := New(Options{URL: address, Owner: "acme", Repo: "api"})
		if err != nil {
			t.Fatal(err)
		}
		if client.api.String() != want || client.budget.paced != (want == "https://api.github.com/") {
			t.Errorf("%q gives %v, paced %v; want %s", address, client.api, client.budget.paced, want)
		}
	}
}
