package rest

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/leasehub/leasehub/forge"
)

const (
	// overlap covers the time between a forge stamping a change and showing it.
	overlap = 2 * time.Second

	// DefaultWait is how long to stay away when a rate limit names no time.
	DefaultWait = time.Minute
)

// ServerTime returns the server's clock when it replied, or ours if it did not say.
func ServerTime(reply http.Header) time.Time {
	if date, err := http.ParseTime(reply.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

// ResumeFrom returns the time from which the next scan must ask for changes,
// given this scan's first reply and how long that took to come.
//
// It is the scan's start by the server's clock. The latest change seen would not
// do: a change to a page already read can be older than one on a later page.
func ResumeFrom(first http.Header, took time.Duration) time.Time {
	return ServerTime(first).Add(-took.Truncate(time.Second) - overlap).UTC().Truncate(time.Second)
}

// ParseSince reads the time in a scan's cursor.
func ParseSince(text string) (time.Time, error) {
	since, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w: %q is not a cursor of this forge; scan with an empty one", forge.ErrRejected, text)
	}
	return since, nil
}

// RetryAfter reads the header of that name, in either of its forms.
func RetryAfter(reply http.Header) (wait time.Duration, ok bool) {
	value := reply.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(ServerTime(reply)), true
	}
	return 0, false
}
