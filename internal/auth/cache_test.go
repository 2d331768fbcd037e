package auth

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/leasehub/leasehub/coordinator"
)

func TestCallsShareOneReadOfATokenUntilItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache callerCache
		var reads atomic.Int64
		find := func() {
			caller, err := cache.find("hash", func() (coordinator.Caller, error) {
				reads.Add(1)
				runtime.Gosched() // Others come during the read.
				return coordinator.Caller{Name: "ada"}, nil
			})
			if caller.Name != "ada" || err != nil {
				t.Errorf("found %q, %v", caller.Name, err)
			}
		}
		for period := range int64(2) {
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(find)
			}
			if calls.Wait(); reads.Load() != period+1 {
				t.Errorf("%d reads in %d periods", reads.Load(), period+1)
			}
			waitOutCache()
		}
	})
}

func TestACallDoesNotShareTheFailureOfAnothersRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache callerCache
		_, err := cache.find("hash", func() (coordinator.Caller, error) { return coordinator.Caller{}, context.Canceled })
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the first call got %v", err)
		}
		caller, err := cache.find("hash", func() (coordinator.Caller, error) { return coordinator.Caller{Name: "ada"}, nil })
		if caller.Name != "ada" || err != nil {
			t.Errorf("the second found %q, %v", caller.Name, err)
		}
	})
}
