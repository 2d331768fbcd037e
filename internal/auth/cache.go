package auth

import (
	"sync"
	"time"

	"github.com/leasehub/leasehub/coordinator"
)

// cacheTTL is how long a token that was found good is not looked up again, which spares a
// busy hub a read for each call. Whoever changes a token waits as long before saying that
// it is done, so nobody can see the old one in use afterwards, in any hub.
const cacheTTL = 50 * time.Millisecond

func waitOutCache() { time.Sleep(cacheTTL) }

// callerCache is the callers that were read since one moment, by the hash of their secrets.
type callerCache struct {
	mu      sync.Mutex
	since   time.Time
	callers map[string]func() (coordinator.Caller, error)
}

// find returns a caller that is still trusted, or else the one that read gives. Calls that
// come during a read share it, but not its failure, which may be that its client has left.
func (r *callerCache) find(hash string, read func() (coordinator.Caller, error)) (coordinator.Caller, error) {
	r.mu.Lock()
	if time.Since(r.since) >= cacheTTL {
		r.since, r.callers = time.Now(), make(map[string]func() (coordinator.Caller, error))
	}
	first, shared := r.callers[hash]
	if !shared {
		first = sync.OnceValues(read)
		r.callers[hash] = first
	}
	r.mu.Unlock()

	caller, err := first()
	if err != nil && shared {
		return read()
	}
	return caller, err
}
