package github

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestALabelGivesWayToOtherWritesButNotForGood(t *testing.T) {
	t.Parallel()
	for others, want := range map[int]int{3: 3, 30: int(longestGivingWay / writeGap)} {
		synctest.Test(t, func(t *testing.T) {
			budget, start := NewBudget(true, nil), time.Now()
			use(t, budget, writes, true)
			var waited time.Duration
			var requests sync.WaitGroup
			requests.Go(func() {
				use(t, budget, annotates, true)
				waited = time.Since(start)
			})
			synctest.Wait()
			for range others {
				use(t, budget, createsContent, true)
				synctest.Wait()
			}
			requests.Wait()
			if passed := int(waited/writeGap) - 1; passed < want-1 || passed > want {
				t.Errorf("%d of %d writes went before the label, want about %d", passed, others, want)
			}
		})
	}
}

func TestABudgetIsShortOnceOnlyItsReserveIsLeft(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(true, nil)
		check := func(when string, want Shortage) {
			t.Helper()
			if got, err := budget.Shortage(t.Context()); got != want || err != nil {
				t.Errorf("%s: got %+v, %v; want %+v", when, got, err, want)
			}
		}
		for range contentPerHour - contentReserve - 1 {
			use(t, budget, createsContent, true)
		}
		check("with one to spare", Shortage{})
		use(t, budget, createsContent, true)
		budget.quota = quota{left: 2000, reset: time.Now().Add(time.Hour)}
		check("early in the hour", Shortage{Requests: true, Content: true})
		time.Sleep(45 * time.Minute)
		check("late in the hour", Shortage{Content: true})
		time.Sleep(15 * time.Minute)
		check("an hour later", Shortage{})
	})
}
