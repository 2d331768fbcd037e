package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/leasehub/leasehub/forge"
)

// Effect says whether a request can change anything.
type Effect int

// The effects of a request.
const (
	Read Effect = iota
	Write
)

// An Attempt follows one request, to tell afterwards whether the forge may have
// acted on it.
type Attempt struct {
	effect    Effect
	connected atomic.Bool
}

// Begin starts an attempt. The request must use the returned context.
func Begin(ctx context.Context, effect Effect) (context.Context, *Attempt) {
	a := &Attempt{effect: effect}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		// net/http takes a second connection for a write only when it knows that
		// the first did not deliver it, so only the last one counts.
		GetConn: func(string) { a.connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { a.connected.Store(true) },
	}), a
}

// Sent reports whether any of the request may have reached the forge.
func (a *Attempt) Sent() bool { return a.connected.Load() }

// Lost gives the error for a request that got no usable reply.
func (a *Attempt) Lost(cause error) error {
	if a.effect == Write && a.Sent() {
		return fmt.Errorf("%w: %w", forge.ErrOutcomeUnknown, cause)
	}
	return fmt.Errorf("%w: %w", forge.ErrUnavailable, cause)
}

// Unreadable gives the error for a success whose body is not what was asked for.
func (a *Attempt) Unreadable(reply *http.Response, cause error) error {
	return a.Lost(fmt.Errorf("unreadable reply from %s: %w", reply.Request.URL.Path, cause))
}

// Failed gives the error for a status that means the same on every forge.
func (a *Attempt) Failed(status int, message string) error {
	cause := fmt.Errorf("status %d: %s", status, message)
	switch {
	case status >= http.StatusInternalServerError:
		return a.Lost(cause)
	case status == http.StatusRequestTimeout:
		return fmt.Errorf("%w: %w", forge.ErrUnavailable, cause)
	default:
		return fmt.Errorf("%w: %w", forge.ErrRejected, cause)
	}
}

// WithStatus notes on err the status of the reply that caused it.
func WithStatus(status int, err error) error { return &statusError{err, status} }

// Status returns what WithStatus noted on err, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	return 0
}

// Refused reports whether the forge answered with the status and said the words.
func Refused(err error, status int, words string) bool {
	return Status(err) == status && strings.Contains(err.Error(), words)
}

type statusError struct {
	error
	status int
}

func (e *statusError) Unwrap() error { return e.error }

// NoReason is how Quote gives a refusal that has no message.
const NoReason = "no reason given"

// Quote makes a server's words fit for an error: one short line without the
// token, which some servers repeat when they refuse it.
func Quote(message, token string) string {
	const limit = 300
	if token != "" {
		message = strings.ReplaceAll(message, token, "[redacted]")
	}
	line := []rune(strings.Join(strings.Fields(message), " "))
	if len(line) > limit {
		return string(line[:limit]) + "…"
	}
	return cmp.Or(string(line), NoReason)
}
