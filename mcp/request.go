package mcp

import (
	"context"
	"encoding/json"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/serve/refusal"
)

// request is one authenticated HTTP request. The tools' handlers are its methods.
type request struct {
	*Handler
	caller         coordinator.Caller
	address        string // the hub's, as the caller knows it
	toolsets       []string
	onlyRun        string // the run that the connection is confined to, if any
	idempotencyKey string
	keepsAlive     bool            // its heartbeats are a program's, which must not take the agent's news
	connected      context.Context // ends when the client goes away

	// The gate sets these for a call that is about one project.
	project string
	guessed bool // neither the call nor the token chose it among several
}

// The SDK hands a tool nothing of the HTTP request but its context's values.
type requestKey struct{}

func requestFrom(ctx context.Context) *request { return ctx.Value(requestKey{}).(*request) }

// answer calls a tool and shapes the outcome. A client may show its model only the
// structured content of a result, or only the text of an error, so each is whole.
func (r *request) answer(ctx context.Context, t *tool, arguments json.RawMessage) *sdk.CallToolResult {
	result, err := r.reportedCall(ctx, t, arguments)
	if err != nil {
		refused := refusal.Of(r.app.Log, t.name, err)
		return &sdk.CallToolResult{IsError: true, Meta: sdk.Meta{api.ErrorMeta: refused}, Content: []sdk.Content{&sdk.TextContent{Text: refused.Error()}}}
	}
	return &sdk.CallToolResult{StructuredContent: result, Content: []sdk.Content{&sdk.TextContent{Text: string(result)}}}
}

// waitContext returns a context for waiting, which ends when the client leaves or
// the hub drains. Without it an issue would be leased to a client that has gone.
func (r *request) waitContext(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stopClient, stopHub := context.AfterFunc(r.connected, cancel), context.AfterFunc(r.draining, cancel)
	return ctx, func() {
		stopClient()
		stopHub()
		cancel()
	}
}

// refuseHTTP answers a request that did not get as far as a tool.
func (h *Handler) refuseHTTP(w http.ResponseWriter, operation string, err error) {
	refusal.Send(w, refusal.Bearer, refusal.Of(h.app.Log, operation, err))
}
