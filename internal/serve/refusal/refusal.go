// Package refusal maps errors to replies, so that the tools, the board, git and the
// metrics say the same of one failure.
package refusal

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/store"
)

// Of words any error of a call for its caller. What was not meant for one goes to the log.
func Of(log *slog.Logger, call string, err error) *api.Error {
	if worded, ok := errors.AsType[*api.Error](err); ok {
		return worded
	}
	if errors.Is(err, context.Canceled) {
		return unavailable("the call was cancelled, or the hub is stopping", "Try again shortly")
	}
	log.Error("a call failed", "call", call, "error", err)
	switch {
	case errors.Is(err, store.ErrFull):
		return unavailable(store.ErrFull.Error(), "Try again once whoever runs the hub has freed some space")
	case errors.Is(err, disk.ErrFull), disk.IsNoSpace(err):
		return unavailable(disk.ErrFull.Error(), "Try again once whoever runs the hub has freed some space")
	case errors.Is(err, store.ErrCorrupt):
		return unavailable(store.ErrCorrupt.Error(), "Tell whoever runs the hub to restore a backup")
	case errors.Is(err, store.ErrUnavailable):
		return unavailable("the hub cannot use its database", "Try again shortly")
	}
	return api.NewError(api.Internal, "the hub failed, and its log says why", "Try again, and tell whoever runs the hub if it goes on")
}

func unavailable(message, next string) *api.Error {
	return api.NewError(api.Unavailable, message, next)
}

// Status returns the HTTP status for a code.
func Status(code api.Code) int {
	switch code {
	case api.InvalidArgument:
		return http.StatusBadRequest
	case api.Unauthorized:
		return http.StatusUnauthorized
	case api.Forbidden, api.LeaseLost:
		return http.StatusForbidden
	case api.NotFound, api.Unsupported:
		return http.StatusNotFound
	case api.AlreadyClaimed, api.NotReady, api.Conflict:
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}

// The challenges with which a token is asked for.
const (
	Bearer = `Bearer realm="leasehub"`
	Basic  = `Basic realm="leasehub"`
)

// Send answers in plain text. A caller who lacks a good token gets the challenge.
func Send(w http.ResponseWriter, challenge string, refused *api.Error) {
	if refused.Code == api.Unauthorized {
		w.Header().Set("WWW-Authenticate", challenge)
	}
	api.WriteError(w, Status(refused.Code), refused)
}
