package runner

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/cli/client"
	"github.com/leasehub/leasehub/internal/loop"
)

var hubBackoff = loop.Backoff{First: 250 * time.Millisecond, Max: 5 * time.Second}

// hub is a client that outlasts the hub's restarts.
type hub struct {
	client *client.Client
	log    func(string)
	// A hub that has never answered is more likely a wrong address than a restart.
	answered, down atomic.Bool
}

func newHub(c *client.Client, log func(string)) *hub {
	own := *c
	own.KeepLines = true
	return &hub{client: &own, log: log}
}

// call calls a tool that is safe to repeat, until the hub answers or ctx ends.
func call[Out, In any](ctx context.Context, h *hub, tool string, arguments In) (Out, error) {
	return retry(ctx, h, func(ctx context.Context) (Out, error) { return client.Call[Out](ctx, h.client, tool, arguments) })
}

func retry[Out any](ctx context.Context, h *hub, try func(context.Context) (Out, error)) (Out, error) {
	for failures := 0; ; failures++ {
		out, err := try(ctx)
		switch {
		case ctx.Err() != nil && err != nil:
			return out, ctx.Err()
		case !passes(err):
			if h.answered.Store(true); h.down.Swap(false) {
				h.log("the hub answers again")
			}
			return out, err
		case !h.answered.Load():
			return out, err
		case !h.down.Swap(true):
			h.log("the agents go on while the hub is waited for: " + message(err))
		}
		if !loop.Sleep(ctx, hubBackoff.Delay(failures, nil), nil) {
			return out, ctx.Err()
		}
	}
}

// passes reports whether an error may be gone at the next try.
func passes(err error) bool {
	if _, misunderstood := errors.AsType[*jsonrpc.Error](err); misunderstood {
		return false // As by a hub of an older release.
	}
	code, refused := errors.AsType[api.Code](err)
	return err != nil && (!refused || code == api.Unavailable || code == api.ForgeUnavailable || code == api.Internal)
}

// isLost reports whether an error says that the lease is no longer the runner's.
func isLost(err error) bool {
	return errors.Is(err, api.LeaseLost) || errors.Is(err, api.Unauthorized)
}

// message leaves out a refusal's advice, which is for a caller of tools.
func message(err error) string {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Message
	}
	return err.Error()
}
