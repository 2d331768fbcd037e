package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/disk"
)

// DownTimeout is all that a caller waits for a forge that is known to be down. One that is
// up again has mostly answered by then.
const DownTimeout = 500 * time.Millisecond

var (
	errStillFetching = fmt.Errorf("%w: the hub is still fetching the repository", forge.ErrUnavailable)
	errFetchTooLarge = fmt.Errorf("%w: what is new in the repository does not fit", disk.ErrFull)
)

// fetchState is how a copy's fetches have fared.
type fetchState struct {
	mu       sync.Mutex
	lastAt   time.Time // when the last one began
	lastErr  error
	goodAt   time.Time // when the last one that succeeded began
	timedOut bool      // a caller has given up since then
	ahead    bool      // one runs that nobody waits for

	shortage disk.Shortage // of the last one that did not fit; it is guarded by the copy's remote
}

func (s *fetchState) last() (time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastAt, s.lastErr
}

func (s *fetchState) record(began time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastAt, s.lastErr = began, err; err == nil {
		s.goodAt, s.timedOut = began, false
	}
}

// Fetch brings the copy's branches and tags up to date with the forge. If ctx ends
// first, the fetch goes on without its caller. Calls that wait together share one.
// An error is one of package forge's.
func (c *Copy) Fetch(ctx context.Context, source Source) error {
	return await(ctx, c.startFetch(source, time.Now()))
}

// startFetch fetches, unless by its turn one has begun after a time, and sends the outcome.
func (c *Copy) startFetch(source Source, since time.Time) <-chan error {
	asked, detached, fetched := time.Now(), c.detach(), make(chan error, 1)
	go func() {
		c.remote.Lock()
		defer c.remote.Unlock()
		began, err := c.fetches.last()
		if !began.After(since) || err != nil && !began.After(asked) {
			began = time.Now()
			err = c.fetch(detached, source)
			c.fetches.record(began, err)
		}
		fetched <- err
	}()
	return fetched
}

func await(ctx context.Context, fetched <-chan error) error {
	select {
	case err := <-fetched:
		return err
	case <-ctx.Done():
		return errStillFetching
	}
}

// FetchWithin is Fetch for a caller who can wait only so long, and can do with the last
// fetch. If there has been one and the forge is down, it waits no longer than DownTimeout.
func (c *Copy) FetchWithin(ctx context.Context, source Source, timeout time.Duration) error {
	return c.Refresh(ctx, source, 0, timeout)
}

// Refresh is FetchWithin for a caller who can do with a copy of a certain age. Once half of
// that has passed it fetches in the background, so that steady callers never wait.
func (c *Copy) Refresh(ctx context.Context, source Source, maxAge, timeout time.Duration) error {
	state := &c.fetches
	state.mu.Lock()
	age := time.Since(state.goodAt)
	if age < maxAge && age > maxAge/2 && !state.ahead {
		state.ahead = true
		fetched := c.startFetch(source, time.Now())
		go func() {
			<-fetched // Whoever finds the copy too old is told of a failure.
			state.set(&state.ahead, false)
		}()
	}
	if state.mu.Unlock(); age < maxAge {
		return nil
	}

	if _, never := c.Head(); never == nil && c.Down(source) {
		timeout = min(timeout, DownTimeout)
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := await(waiting, c.startFetch(source, time.Now().Add(-maxAge)))
	if errors.Is(err, errStillFetching) && ctx.Err() == nil {
		state.set(&state.timedOut, true)
	}
	return err
}

func (s *fetchState) set(flag *bool, value bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*flag = value
}

// Down reports whether the forge is known not to answer: a fetch has outlasted its caller, or
// the source has a method Down that says so.
func (c *Copy) Down(source Source) bool {
	if watched, ok := source.(interface{ Down() bool }); ok && watched.Down() {
		return true
	}
	c.fetches.mu.Lock()
	defer c.fetches.mu.Unlock()
	return c.fetches.timedOut
}

// Failing is Down, and true as well if the last fetch has failed, however quickly.
func (c *Copy) Failing(source Source) bool {
	_, err := c.fetches.last()
	return err != nil || c.Down(source)
}

func (c *Copy) fetch(ctx context.Context, source Source) error {
	if c.disk.Lasts(c.fetches.shortage) {
		return unavailable(errFetchTooLarge)
	}
	c.fetches.shortage = disk.Shortage{}
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	from, err := source.Origin(ctx)
	if err := cmp.Or(err, unavailable(ctx.Err())); err != nil {
		return err
	}
	commands := [][]string{{"fetch", "--quiet", "--prune", "--update-shallow", "--no-write-fetch-head", "--", from.URL, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}}
	head, never := c.Head()
	if head.Name != from.DefaultBranch {
		commands = append(commands, []string{"symbolic-ref", "HEAD", "refs/heads/" + from.DefaultBranch})
	}
	commands = append(commands, []string{"pack-refs", "--all"})
	settings := []string{"http.extraHeader=" + from.Header}
	if never != nil {
		settings = append(settings, "fetch.unpackLimit=1") // Loose objects would be compressed anew for every clone.
	}
	if err = c.write(ctx, c.repo(settings...), commands...); errors.Is(err, disk.ErrFull) {
		c.fetches.shortage, err = c.disk.NoteShortage(), errFetchTooLarge
	}
	return unavailable(err)
}
