// Package bench_test measures the built program over MCP, with durable commits. Each
// benchmark measures its own baseline, and reports the ratio. Run it with make bench.
package bench_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

// asBaseline is the argument with which the test binary serves a tool that does nothing.
const asBaseline = "serve-baseline"

var binary string

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == asBaseline {
		serveBaseline()
	}
	if flag.Parse(); flag.Lookup("test.bench").Value.String() == "" {
		return
	}
	testenv.WithProgram(func(path string) {
		binary = path
		m.Run()
	})
}

// serveBaseline has the hub's SDK, transport options and garbage collector, and no token check.
func serveBaseline() {
	hub.TuneCollector()
	server := sdk.NewServer(&sdk.Implementation{Name: "baseline"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "nothing"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, struct{}, error) {
		return nil, struct{}{}, nil
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		fmt.Println("Leasehub is ready at http://" + listener.Addr().String())
		err = http.Serve(listener, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
	}
	panic(err)
}

// A server is a running program, and a worker's token for it.
type server struct {
	*hubtest.Site
	process *os.Process
	token   string
}

// newSite has the hub's defaults, but for limits that would end a long measurement.
func newSite(b *testing.B, database string) *hubtest.Site {
	s := hubtest.New(b, database)
	s.Settings = "lease: {max_attempts: 100000}\n"
	return s
}

func start(s *hubtest.Site, cmd *exec.Cmd) *server {
	s.Helper()
	cmd.Stderr = s.Output()
	stdout, err := cmd.StdoutPipe()
	s.OK(err)
	s.OK(cmd.Start())
	s.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	lines := bufio.NewScanner(stdout)
	if !lines.Scan() {
		s.Fatal("the server did not start")
	}
	s.URL = strings.TrimPrefix(lines.Text(), "Leasehub is ready at ")
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	_, token := s.Token(coordinator.Worker)
	return &server{s, cmd.Process, token}
}

// serve starts a site's hub, and waits for its first sync and the ready queue that it builds then.
func serve(s *hubtest.Site) *server {
	s.Helper()
	h := start(s, exec.Command(binary, "serve", "--config", s.ConfigPath, "--log-level", "warn"))
	cfg, err := config.Load(s.ConfigPath)
	s.OK(err)
	h.awaitCount(len(cfg.Projects), `SELECT count(*) FROM mirrors WHERE synced_at > 0 AND admits <> ''`)
	return h
}

func (h *server) count(query string) int {
	n, err := store.Get(h.Context(), h.DB, func(tx *store.Tx) (int, error) { return store.Column[int](tx.QueryRow(query)) })
	h.OK(err)
	return n
}

func (h *server) awaitCount(want int, query string) {
	for deadline := time.Now().Add(10 * time.Minute); h.count(query) != want; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("%s is still %d, want %d", query, h.count(query), want)
		}
	}
}

func (h *server) workers(n int) []*hubtest.Client {
	workers := make([]*hubtest.Client, n)
	for i := range workers {
		workers[i] = h.Connect("/mcp", h.token)
	}
	return workers
}

// together runs work for each worker at once, and returns how long the last took.
func together[T any](workers []T, work func(T)) time.Duration {
	began := time.Now()
	var all sync.WaitGroup
	for _, w := range workers {
		all.Go(func() { work(w) })
	}
	all.Wait()
	return time.Since(began)
}

// addBacklog lists local projects that have queued issues. One in ten has the label
// "tenth", and if blocked is set all the others depend on such a one.
func addBacklog(s *hubtest.Site, projects, each int, blocked bool) {
	for p := range projects {
		name := fmt.Sprint("project-", p)
		s.List(config.ProjectConfig{Name: name, Owner: "local", Repo: name, Forge: config.Local})
		// As the local forge would store them, but without a commit for each.
		s.OK(s.DB.Write(s.Context(), func(tx *store.Tx) error {
			err := tx.Exec(`INSERT INTO local_backlogs (project, issues, version) VALUES ($1, $2, 1)`, name, each)
			for n := 1; n <= each && err == nil; n++ {
				labels, body := []string{"status:queued", "bug"}, strings.Repeat("Uploads that time out are dropped. ", 12)
				if tenth := (n + 9) / 10 * 10; n == tenth {
					labels = append(labels, "tenth")
				} else if blocked {
					body += fmt.Sprint("\nDepends on #", tenth)
				}
				err = tx.Exec(`
					INSERT INTO local_issues (project, number, version, title, body, is_open, labels, created_at, updated_at)
					VALUES ($1, $2, 1, $3, $4, TRUE, $5, $6, $6)`, name, n, fmt.Sprint("Retry upload ", n), body, labels, tx.Now())
			}
			return err
		}))
	}
}

func median[T time.Duration | float64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// procField reads a number from the server's folder in /proc, which only Linux has.
func (h *server) procField(file string, pick func(fields []string) string) float64 {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", h.process.Pid, file))
	h.OK(err)
	value, err := strconv.ParseFloat(pick(strings.Fields(string(content))), 64)
	h.OK(err)
	return value
}

func (h *server) megabytes(name string) float64 {
	return h.procField("status", func(fields []string) string { return fields[slices.Index(fields, name+":")+1] }) * 1024 / 1e6
}

func (h *server) processorTime() time.Duration {
	const user, system, tick = 13, 14, 10 * time.Millisecond
	ticks := func(field int) float64 {
		return h.procField("stat", func(fields []string) string { return fields[field] })
	}
	return time.Duration(ticks(user)+ticks(system)) * tick
}
