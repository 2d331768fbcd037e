// Package client calls a hub's MCP endpoint. The hub is stateless, so each call is
// one POST and there is no session to lose when the hub restarts.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

// timeout is above the longest that any call waits.
const timeout = 90 * time.Second

// Client is a way to a hub.
type Client struct {
	// Locate returns the hub's address and a token. It is asked at each call,
	// since a hub that restarts may have changed both.
	Locate func() (hubURL, token string, err error)
	// Query goes with each call, to choose toolsets or to confine it to a run.
	Query url.Values
	// HTTP makes the requests. Nil means [http.DefaultClient].
	HTTP *http.Client
	// IdempotencyKey, if set, makes the hub answer a repeated claim with the first one's lease.
	IdempotencyKey string
	// KeepLines leaves the line breaks in a tool's refusal, which may quote a log.
	KeepLines bool
}

// Call calls a tool. The hub's refusal is a *api.Error.
func Call[Out, In any](ctx context.Context, c *Client, tool string, arguments In) (Out, error) {
	var out Out
	result, err := Send[sdk.CallToolResult](ctx, c, "tools/call", sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return out, err
	}
	if refusal, refused := refusalIn(result); refused && c.KeepLines {
		return out, refusal
	}
	err = Decode(result, &out)
	return out, err
}

// Decode reads a tool's result into out, or returns its refusal.
func Decode[Out any](result *sdk.CallToolResult, out *Out) error {
	var said string
	for _, content := range result.Content {
		if content, ok := content.(*sdk.TextContent); ok {
			said = content.Text
		}
	}
	if !result.IsError {
		return json.Unmarshal([]byte(said), out)
	}
	if refusal, refused := refusalIn(result); refused {
		return printable(refusal)
	}
	return errors.New(text.Shorten(text.Line(said), 500))
}

func refusalIn(result *sdk.CallToolResult) (*api.Error, bool) {
	var refusal api.Error
	data, err := json.Marshal(result.Meta[api.ErrorMeta])
	return &refusal, err == nil && json.Unmarshal(data, &refusal) == nil && refusal.Code != ""
}

// printable makes a refusal, which may quote anyone's text, one line that is safe for a terminal.
func printable(e *api.Error) error {
	return api.NewError(api.Code(text.Line(string(e.Code))), text.Line(e.Message), text.Line(e.Next))
}

// Send makes one JSON-RPC request.
func Send[Result, Params any](ctx context.Context, c *Client, method string, params Params) (*Result, error) {
	request, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  Params `json:"params"`
	}{"2.0", 1, method, params})
	if err != nil {
		return nil, err
	}
	body, err := c.post(ctx, request)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Result *Result        `json:"result"`
		Error  *jsonrpc.Error `json:"error"`
	}
	switch err := json.Unmarshal(body, &reply); {
	case err == nil && reply.Error != nil:
		return nil, reply.Error
	case err != nil || reply.Result == nil:
		return nil, api.NewError(api.Unavailable, "the answer is not a hub's", "Check LEASEHUB_URL")
	}
	return reply.Result, nil
}

func (c *Client) post(ctx context.Context, request []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := c.open(ctx, http.MethodPost, "/mcp", c.Query, bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	body, err := io.ReadAll(reply)
	if err != nil {
		return nil, unreachable(err)
	}
	return body, nil
}

// FollowLog streams the last lines of a run's log and then new ones, until none of its tasks runs.
func (c *Client) FollowLog(ctx context.Context, run string, tail int) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, "/api/runs/"+run+"/log", url.Values{"follow": {"true"}, "tail": {strconv.Itoa(tail)}}, nil)
}

// open returns the body of a reply that is no refusal.
func (c *Client) open(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
	hubURL, token, err := c.Locate()
	if err != nil {
		return nil, unreachable(err)
	}
	endpoint, err := url.Parse(hubURL)
	if err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("the hub's address %q is not a URL such as http://127.0.0.1:8080", hubURL)
	}
	given := endpoint.Query()
	for name, values := range query {
		given[name] = append(given[name], values...)
	}
	endpoint.Path, endpoint.RawQuery = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), "/mcp")+path, given.Encode()

	req, err := http.NewRequestWithContext(ctx, method, endpoint.String(), body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if c.IdempotencyKey != "" {
		req.Header.Set("Idempotency-Key", c.IdempotencyKey)
	}
	resp, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if errors.Is(err, context.Canceled) {
		return nil, context.Canceled
	}
	if err != nil {
		return nil, unreachable(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	if refusal, ok := api.ReadError(resp.Header); ok {
		return nil, printable(refusal)
	}
	said, _ := io.ReadAll(io.LimitReader(resp.Body, 2000)) // The status says enough without it.
	err = fmt.Errorf("%s answered %s: %s", endpoint.Redacted(), resp.Status, text.Shorten(text.Line(string(said)), 300))
	if resp.StatusCode >= http.StatusBadGateway {
		return nil, unreachable(err) // A proxy's way to say so.
	}
	return nil, err
}

func unreachable(err error) error {
	return api.NewError(
		api.Unavailable,
		"the hub cannot be reached: "+err.Error(),
		"Start it with `leasehub serve`, or say where it is with --config or LEASEHUB_URL")
}
