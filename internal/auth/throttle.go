package auth

import (
	"fmt"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/identity"
)

// Throttle limits each token's requests to this hub, over all transports and all its grants together.
type Throttle struct {
	PerSecond int // 0 for no limit

	buckets sync.Map // by caller id: a *rate.Limiter
}

// Admit reports whether a caller's request may go on, and otherwise has answered it.
func (t *Throttle) Admit(w http.ResponseWriter, caller coordinator.Caller) bool {
	if t.PerSecond == 0 || t.bucket(caller).Allow() {
		return true
	}
	refusal := api.NewError(
		api.Unavailable,
		fmt.Sprintf("this token is past its limit of %d requests a second", t.PerSecond),
		"Call again in a second, or have limits.requests_per_second raised")
	w.Header().Set("Retry-After", "1") // The bucket is full again by then.
	api.WriteError(w, http.StatusTooManyRequests, refusal)
	return false
}

func (t *Throttle) bucket(caller coordinator.Caller) *rate.Limiter {
	callerID, _ := identity.SplitCallerID(caller.ID)
	bucket, known := t.buckets.Load(callerID)
	if !known {
		bucket, _ = t.buckets.LoadOrStore(callerID, rate.NewLimiter(rate.Limit(t.PerSecond), t.PerSecond))
	}
	return bucket.(*rate.Limiter)
}
