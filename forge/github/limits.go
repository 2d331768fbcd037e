package github

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge/internal/rest"
)

// quota is what a reply says of the hourly limit.
type quota struct {
	left  int
	reset time.Time // on the server's clock
}

func quotaIn(reply http.Header) (quota, bool) {
	left, leftErr := strconv.Atoi(reply.Get("X-RateLimit-Remaining"))
	reset, resetErr := strconv.ParseInt(reply.Get("X-RateLimit-Reset"), 10, 64)
	return quota{left, time.Unix(reset, 0)}, leftErr == nil && resetErr == nil
}

// limitedUntil tells a rate limit from other refusals, which share its 403, and
// says when it ends by our own clock.
func limitedUntil(resp *http.Response, message string) (time.Time, bool) {
	if resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return time.Time{}, false
	}
	wait, told := rest.RetryAfter(resp.Header)
	switch q, metered := quotaIn(resp.Header); {
	case told:
	case metered && q.left == 0:
		wait = q.reset.Sub(rest.ServerTime(resp.Header))
	case resp.StatusCode == http.StatusTooManyRequests || strings.Contains(strings.ToLower(message), "rate limit"):
		wait = rest.DefaultWait
	default:
		return time.Time{}, false
	}
	return time.Now().Add(max(wait, time.Second)), true
}
