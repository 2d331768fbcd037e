package fakegithub

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"
)

const (
	hourlyQuota      = 5000
	contentPerMinute = 80
	contentPerHour   = 500
)

// limits are off until a test sets them, as on Enterprise Server.
type limits struct {
	left  int
	reset time.Time // the zero value means no quota

	throttle       reply
	throttledUntil time.Time

	countsContent bool
	created       []time.Time
}

// LimitAsGitHub switches on the limits of github.com: the hourly quota, and those on new
// comments, issues, pull requests and reviews.
func (s *Server) LimitAsGitHub() {
	s.SetQuota(hourlyQuota, time.Hour)
	s.locked(func() { s.limits.countsContent = true })
}

// refuseContent counts a request that creates content, unless it is one too many.
func (l *limits) refuseContent(now time.Time, r *http.Request) (reply, bool) {
	if !l.countsContent || r.Method != http.MethodPost || !slices.Contains([]string{"comments", "issues", "pulls", "reviews"}, path.Base(r.URL.Path)) {
		return reply{}, false
	}
	for window, most := range map[time.Duration]int{time.Minute: contentPerMinute, time.Hour: contentPerHour} {
		if n := len(l.created); n >= most && now.Sub(l.created[n-most]) < window {
			return secondaryLimit(http.StatusForbidden), true
		}
	}
	l.created = append(l.created, now)
	return reply{}, false
}

func secondaryLimit(status int) reply {
	return respond(status, errorJSON{
		Message:          "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
		DocumentationURL: docsURL + "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
	})
}

// SetQuota switches the primary rate limit on, with so many requests left until
// it is renewed after the given time. A 304 costs none.
func (s *Server) SetQuota(left int, renewIn time.Duration) {
	s.locked(func() { s.limits.left, s.limits.reset = left, s.now().Add(renewIn) })
}

// Throttle applies a secondary rate limit with the given status, 403 or 429.
// With a zero retryAfter it lasts a minute and the reply does not say so.
func (s *Server) Throttle(status int, retryAfter time.Duration) {
	refusal := secondaryLimit(status)
	refusal.retryAfter = int(retryAfter.Seconds())
	if retryAfter == 0 {
		retryAfter = time.Minute
	}
	s.locked(func() { s.limits.throttle, s.limits.throttledUntil = refusal, s.now().Add(retryAfter) })
}

func (l *limits) refuse(now time.Time) (reply, bool) {
	if !l.reset.IsZero() && !now.Before(l.reset) {
		l.left, l.reset = hourlyQuota, now.Add(time.Hour)
	}
	switch {
	case now.Before(l.throttledUntil):
		return l.throttle, true
	case !l.reset.IsZero() && l.left == 0:
		return failure(http.StatusForbidden, "API rate limit exceeded for user ID 1."), true
	}
	return reply{}, false
}

// charge counts a reply against the quota and reports what is left.
func (l *limits) charge(status int, header http.Header) {
	if l.reset.IsZero() {
		return
	}
	if status != http.StatusNotModified {
		l.left = max(0, l.left-1)
	}
	header.Set("X-RateLimit-Limit", strconv.Itoa(hourlyQuota))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(l.left))
	header.Set("X-RateLimit-Used", strconv.Itoa(hourlyQuota-l.left))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(l.reset.Unix(), 10))
	header.Set("X-RateLimit-Resource", "core")
}
