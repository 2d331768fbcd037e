package runner

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAnAnswerOfTheProviderEndsOnlyItsOwnBackoff(t *testing.T) {
	for byProvider, want := range map[bool]time.Duration{true: 5 * time.Second, false: 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			var b backoff
			var pause time.Duration
			for range 3 {
				time.Sleep(time.Minute)
				started := time.Now()
				b.providerAnswered(started)
				pause = b.failed(started, byProvider)
			}
			if pause != want {
				t.Errorf("the third pause, by the provider: %v, is %v, want %v", byProvider, pause, want)
			}
		})
	}
}
