// Worker is a small agent that takes issues from a hub over MCP.
//
//	worker [-name NAME] [-drain] [COMMAND [ARGUMENT]...]
//
// It runs the command once for each issue, with the issue on standard input, and
// completes the issue if the command succeeds. With no command it only holds each
// issue for a few seconds, which is enough to see the board move. It shows the
// protocol, and makes no clone: "leasehub work" is what runs coding agents.
//
// It reaches the hub at LEASEHUB_URL with LEASEHUB_TOKEN. With no token it starts
// "leasehub mcp", which finds the hub of the current folder.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	w := worker{url: os.Getenv("LEASEHUB_URL"), token: os.Getenv("LEASEHUB_TOKEN")}
	flag.StringVar(&w.name, "name", fmt.Sprintf("worker-%d", os.Getpid()), "what the board calls this worker")
	flag.BoolVar(&w.drain, "drain", false, "stop once no issue is ready")
	flag.Parse()
	w.command = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := w.run(ctx)
	stop()
	if err != nil {
		log.Fatalf("%s: %v", w.name, err)
	}
}

// connect gives the worker a session, in place of any that it has.
func (w *worker) connect(ctx context.Context) error {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "example-worker"}, nil).Connect(ctx, w.transport(), nil)
	if err != nil {
		return fmt.Errorf("%w; start `leasehub serve` in this folder, or set LEASEHUB_URL and LEASEHUB_TOKEN", err)
	}
	if w.hub != nil {
		_ = w.hub.Close() // It has failed already.
	}
	w.hub = session
	return nil
}

func (w *worker) transport() mcp.Transport {
	if w.token == "" {
		bridge := exec.Command("leasehub", "mcp")
		bridge.Stderr = os.Stderr
		return &mcp.CommandTransport{Command: bridge}
	}
	return &mcp.StreamableClientTransport{
		Endpoint:   cmp.Or(w.url, "http://127.0.0.1:8080") + "/mcp",
		HTTPClient: &http.Client{Transport: bearer(w.token)},
	}
}

// bearer sends a token with each request.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}
