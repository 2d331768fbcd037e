// Package bridge serves a hub's tools and prompts to one MCP client over standard
// input and output, and renews that client's leases for as long as it stays
// connected, since agents forget to.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/cli/client"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/mcp"
)

type bridge struct {
	hub *client.Client
	log *slog.Logger

	connected context.Context // ends when the client goes away
	renewing  sync.Map        // the ids of the leases being renewed
}

// Run serves the client until it disconnects or ctx ends. Its leases
// are then left to expire, so that a client that comes back can go on with them.
func Run(ctx context.Context, hub *client.Client, log *slog.Logger, version string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	b := &bridge{hub: hub, log: log, connected: ctx}
	instructions := mcp.Instructions + "\nThis connection renews your leases by itself, so heartbeats are needed only for their notes and their news."
	if hub.Query.Has("run") {
		instructions = "These tools work on one sandboxed worktree, so leave out their run argument. Edit, build and commit there with run_bash."
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "leasehub", Version: version}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}},
	})
	server.AddReceivingMiddleware(b.forward)
	if err := server.Run(ctx, stdio()); ctx.Err() == nil {
		return err
	}
	return nil
}

func (b *bridge) forward(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		switch req := req.(type) {
		case *sdk.ListToolsRequest:
			return relay(client.Send[sdk.ListToolsResult](ctx, b.hub, method, sdk.ListToolsParams{}))
		case *sdk.ListPromptsRequest:
			return relay(client.Send[sdk.ListPromptsResult](ctx, b.hub, method, sdk.ListPromptsParams{}))
		case *sdk.GetPromptRequest:
			return relay(client.Send[sdk.GetPromptResult](ctx, b.hub, method, sdk.GetPromptParams{Name: req.Params.Name, Arguments: req.Params.Arguments}))
		case *sdk.CallToolRequest:
			return b.call(ctx, req.Params)
		}
		return next(ctx, method, req)
	}
}

// relay passes the hub's reply on, and words any other failure as the protocol's.
func relay(result sdk.Result, err error) (sdk.Result, error) {
	if protocol, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, protocol
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	return result, nil
}

func (b *bridge) call(ctx context.Context, params *sdk.CallToolParamsRaw) (*sdk.CallToolResult, error) {
	result, err := client.Send[sdk.CallToolResult](ctx, b.hub, "tools/call", sdk.CallToolParamsRaw{Name: params.Name, Arguments: params.Arguments})
	if protocol, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, protocol
	}
	if err != nil {
		result = &sdk.CallToolResult{}
		result.SetError(err) // As a result, so that the model reads it.
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			result.Meta = sdk.Meta{api.ErrorMeta: refusal}
		}
	}
	// A lease is the client's if it was just granted, or if the client renews it. A claim
	// names it as a heartbeat's arguments do.
	var lease api.LeaseArgs
	if client.Decode(result, &lease) == nil && (params.Name != "heartbeat_issue" || json.Unmarshal(params.Arguments, &lease) == nil) && lease.LeaseID != "" {
		if _, already := b.renewing.LoadOrStore(lease.LeaseID, true); !already {
			go b.renew(lease)
		}
	}
	return result, nil
}

// renew keeps a lease alive until it ends or the client goes away.
func (b *bridge) renew(lease api.LeaseArgs) {
	defer b.renewing.Delete(lease.LeaseID)
	const shortest, longest, retry = 50 * time.Millisecond, time.Minute, 5 * time.Second
	hub := *b.hub
	hub.Query = url.Values{api.KeepAliveQuery: {"true"}}
	for pause := time.Second; ; {
		beat, err := client.Call[api.Heartbeat](b.connected, &hub, "heartbeat_issue", api.HeartbeatArgs{LeaseArgs: lease})
		switch {
		case err == nil:
			pause = min(max(time.Duration(beat.ExpiresIn*float64(time.Second))/4, shortest), longest)
		case b.connected.Err() != nil, errors.Is(err, api.LeaseLost), errors.Is(err, api.NotFound), errors.Is(err, api.Unauthorized):
			return
		default:
			b.log.Warn("cannot renew a lease; retrying", "error", err)
			pause = min(pause, retry)
		}
		if !loop.Sleep(b.connected, pause, nil) {
			return
		}
	}
}
