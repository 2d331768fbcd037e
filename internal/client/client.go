// Package client calls a hub's MCP endpoint. The hub is stateless, so each call is
// one POST and there is no session to lose when the hub restarts.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/text"
)

// timeout is above the longest that any call waits.
const timeout = 90 * time.Second

// Client is a way to a hub.
type Client struct {
	// Locate returns the hub's address and a token. It is asked at each call,
	// since a hub that restarts may have changed both.
	Locate func() (hubURL, token string, err error)
	// Toolsets is what tools/list shows, separated by commas. Empty means the default.
	Toolsets string
}

// Call calls a tool. The hub's refusal is a *coordinator.Error.
func Call[Out, In any](ctx context.Context, c *Client, tool string, arguments In) (Out, error) {
	var out Out
	result, err := Send[sdk.CallToolResult](ctx, c, "tools/call", sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return out, err
	}
	return out, Decode(result, &out)
}

// Decode reads a tool's result into out, or returns its refusal.
func Decode[Out any](result *sdk.CallToolResult, out *Out) error {
	var said string
	for _, content := range result.Content {
		if content, ok := content.(*sdk.TextContent); ok {
			said = content.Text
		}
	}
	if result.IsError {
		return parseRefusal(said)
	}
	return json.Unmarshal([]byte(said), out)
}

// parseRefusal undoes coordinator.Error's formatting.
func parseRefusal(said string) error {
	code, rest, ok := strings.Cut(strings.TrimSuffix(text.Line(said), "."), ": ")
	if at := strings.LastIndex(rest, ". "); ok && at >= 0 && !strings.Contains(code, " ") {
		return &coordinator.Error{Code: coordinator.Code(code), Message: rest[:at], Next: rest[at+2:]}
	}
	return errors.New(text.Shorten(text.Line(said), 500))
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
		return nil, errors.New("the answer is not a hub's: check LEASEHUB_URL")
	}
	return reply.Result, nil
}

func (c *Client) post(ctx context.Context, request []byte) ([]byte, error) {
	hubURL, token, err := c.Locate()
	if err != nil {
		return nil, unreachable(err)
	}
	endpoint, err := url.Parse(hubURL)
	if err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("the hub's address %q is not a URL such as http://127.0.0.1:8080", hubURL)
	}
	endpoint.Path = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), "/mcp") + "/mcp"
	if c.Toolsets != "" {
		endpoint.RawQuery = url.Values{"toolsets": {c.Toolsets}}.Encode()
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := http.DefaultClient.Do(req)
	if errors.Is(err, context.Canceled) {
		return nil, context.Canceled
	}
	if err != nil {
		return nil, unreachable(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, unreachable(err)
	}
	if resp.StatusCode != http.StatusOK {
		if refusal, ok := errors.AsType[*coordinator.Error](parseRefusal(string(body))); ok {
			return nil, refusal
		}
		return nil, fmt.Errorf("%s answered %s: %s", endpoint.Redacted(), resp.Status, text.Shorten(text.Line(string(body)), 300))
	}
	return body, nil
}

func unreachable(err error) error {
	return &coordinator.Error{
		Code:    coordinator.Unavailable,
		Message: "the hub cannot be reached: " + err.Error(),
		Next:    "Start it with `leasehub serve`, or say where it is with --config or LEASEHUB_URL",
	}
}
