package hubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// Client is an MCP client. Its calls take their arguments as JSON with fmt verbs.
type Client struct {
	Session *sdk.ClientSession
	// Name and Secret are its token's.
	Name, Secret string
	// Header goes with every request over HTTP.
	Header http.Header

	t testing.TB
}

// Connect connects to a path of the site's hub.
func (s *Site) Connect(path, secret string) *Client {
	s.Helper()
	header := http.Header{"Authorization": {"Bearer " + secret}}
	transport := withHeader{header, &http.Transport{}}
	s.Cleanup(transport.next.CloseIdleConnections)
	c := Dial(s.TB, &sdk.StreamableClientTransport{Endpoint: s.URL + path, HTTPClient: &http.Client{Transport: transport}})
	c.Secret, c.Header = secret, header
	return c
}

// Ping sends one bare request to /mcp, for the refusals that a client would hide.
func (s *Site) Ping(secret string) (status int, header http.Header, body string) {
	s.Helper()
	req, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.URL+"/mcp", strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`))
	s.OK(err)
	req.Header = http.Header{"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := http.DefaultClient.Do(req)
	s.OK(err)
	defer resp.Body.Close()
	said, err := io.ReadAll(resp.Body)
	s.OK(err)
	return resp.StatusCode, resp.Header, string(said)
}

// Dial connects over any transport.
func Dial(t testing.TB, transport sdk.Transport) *Client {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return &Client{Session: session, t: t}
}

type withHeader struct {
	header http.Header
	next   *http.Transport
}

func (w withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, w.header)
	return w.next.RoundTrip(r)
}

// Result is a tool's result.
type Result struct {
	gjson.Result
	t testing.TB
}

// Parse makes a Result of JSON that has come another way.
func (s *Site) Parse(document string) Result { return Result{gjson.Parse(document), s.TB} }

// Want checks the value at a path, and returns the result for the next check.
func (r Result) Want(path, want string) Result {
	r.t.Helper()
	if got := r.Get(path).String(); got != want {
		r.t.Fatalf("%s = %q, want %q, in %.2000s", path, got, want, r)
	}
	return r
}

// Mentions checks that the value at a path has the words.
func (r Result) Mentions(path, words string) Result {
	r.t.Helper()
	if got := r.Get(path).String(); !strings.Contains(got, words) {
		r.t.Fatalf("%s = %q, want %q in it, in %.2000s", path, got, words, r)
	}
	return r
}

// Try calls a tool. A refusal is an error with the refusal's text.
func (c *Client) Try(tool, arguments string, values ...any) (Result, error) {
	if len(values) > 0 {
		arguments = fmt.Sprintf(arguments, values...)
	}
	result, err := c.Session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return Result{t: c.t}, err
	}
	said := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		return Result{t: c.t}, errors.New(said)
	}
	if result.StructuredContent == nil {
		err = errors.New("the result has no structured content")
	}
	return Result{gjson.Parse(said), c.t}, err
}

// Call calls a tool that must succeed.
func (c *Client) Call(tool, arguments string, values ...any) Result {
	c.t.Helper()
	result, err := c.Try(tool, arguments, values...)
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// Refused calls a tool that must be refused, with a text that begins with the
// code and has the words, given as "code: words".
func (c *Client) Refused(refusal, tool, arguments string, values ...any) {
	c.t.Helper()
	result, err := c.Try(tool, arguments, values...)
	code, words, _ := strings.Cut(refusal, ": ")
	if err == nil || !strings.HasPrefix(err.Error(), code+": ") || !strings.Contains(err.Error(), words) {
		c.t.Fatalf("%s = %.500s, %v; want %s", tool, result, err, refusal)
	}
}

// Await calls a tool until the value at path in its result is want.
func (c *Client) Await(path, want, tool, arguments string, values ...any) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		result := c.Call(tool, arguments, values...)
		if got := result.Get(path).String(); got != want {
			return fmt.Errorf("%s has %s = %q, want %q: %s", tool, path, got, want, result)
		}
		return nil
	})
}

// AwaitPull returns the pull request of a completed issue. A completion waits only some seconds for it.
func (c *Client) AwaitPull(issue int) int {
	c.t.Helper()
	c.Await("undelivered", "", "get_issue", `{"number": %d}`, issue)
	return int(c.Call("get_issue", `{"number": %d}`, issue).Get("pr_number").Int())
}
