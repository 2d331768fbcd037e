// Package hub is a hub's listener and routes, and its start and stop.
package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/app"
	"github.com/leasehub/leasehub/internal/serve/gateway"
	"github.com/leasehub/leasehub/internal/serve/metrics"
	"github.com/leasehub/leasehub/internal/serve/oauth"
	"github.com/leasehub/leasehub/internal/serve/webhook"
	"github.com/leasehub/leasehub/mcp"
	"github.com/leasehub/leasehub/store"
)

const (
	// shutdownTimeout is how long calls under way may take once the hub is told to stop.
	shutdownTimeout = 45 * time.Second
	// readyTimeout is how long a silent database counts as one that may yet answer.
	readyTimeout = 5 * time.Second
)

// Hub is a hub that has its store and its port.
type Hub struct {
	// URL is where programs on this machine reach it.
	URL         string
	Coordinator *coordinator.ForgeWorkCoordinator

	cfg      *config.Config
	log      *slog.Logger
	lock     *flock.Flock
	db       *store.DB
	listener net.Listener
	cert     *certificate // nil without TLS
	app      *app.Whole
	tools    *mcp.Handler
	metrics  *metrics.Metrics
	webhooks *webhook.Handler
}

// OpenStore opens the database that a config names.
func OpenStore(ctx context.Context, cfg *config.Config) (*store.DB, error) {
	if cfg.Database != "" {
		return store.OpenPostgres(ctx, string(cfg.Database))
	}
	if err := refuseIfMoved(cfg); err != nil {
		return nil, err
	}
	return store.OpenSQLite(ctx, filepath.Join(cfg.DataDir, "leasehub.db"))
}

// folderLock is held by whoever must have a data folder to itself.
func folderLock(cfg *config.Config) *flock.Flock {
	return flock.New(filepath.Join(cfg.DataDir, "hub.lock"))
}

// Build is the program that a hub runs in.
type Build struct {
	Version string
	Program string // its path; empty if it cannot supervise tasks
}

// Open prepares a hub, whether or not its forges answer. The caller must Close it.
func Open(ctx context.Context, cfg *config.Config, log *slog.Logger, build Build) (*Hub, error) {
	h := &Hub{cfg: cfg, log: log, lock: folderLock(cfg)}
	if err := h.open(ctx, build); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Hub) open(ctx context.Context, build Build) (err error) {
	if err := mcp.CheckPolicy(h.cfg); err != nil {
		return err
	}
	if err := os.MkdirAll(h.cfg.DataDir, 0o700); err != nil {
		return fmt.Errorf("making data_dir: %w", err)
	}
	if locked, err := h.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another hub is already using %s; stop it, or give this one its own data_dir", h.cfg.DataDir)
	}
	if h.db, err = OpenStore(ctx, h.cfg); err != nil {
		return err
	}
	if err := h.listen(); err != nil {
		return err
	}

	source, err := h.keepSecret("hub.id")
	if err != nil {
		return err
	}
	notifySecret, err := h.keepSecret("notify.secret")
	if err != nil {
		return err
	}
	h.app, err = app.Open(ctx, app.Options{DB: h.db, Config: h.cfg, Log: h.log, Program: build.Program, URL: h.URL}, string(source), notifySecret)
	if err != nil {
		return err
	}
	h.Coordinator = h.app.Coordinator
	h.tools = mcp.HandlerFor(h.app.App, build.Version)
	h.metrics = metrics.New(h.Coordinator, h.app.Queue, h.app.Tokens, h.log)
	h.tools.OnCall(h.metrics.CountCall)
	h.webhooks = webhook.New(h.app.Registry, h.Coordinator, h.log)
	return h.publish(ctx)
}

// Serve serves until ctx ends, and then lets the calls under way finish.
func (h *Hub) Serve(ctx context.Context) error {
	// The background work outlasts ctx, so that it covers those last calls.
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var work sync.WaitGroup
	defer work.Wait()
	defer stopWork()
	work.Go(func() { h.app.Run(working) })
	work.Go(func() { h.webhooks.Run(working) })

	server := &http.Server{
		Handler:           h.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(h.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- h.accept(server) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	h.log.Info("stopping; leases stay valid")
	h.tools.Drain()
	stopping, cancel := context.WithTimeout(working, shutdownTimeout)
	defer cancel()
	if server.Shutdown(stopping) != nil {
		return server.Close()
	}
	return nil
}

func (h *Hub) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/mcp", h.tools)
	mux.Handle("/mcp/{$}", h.tools)
	mux.HandleFunc("GET /api/runs/{id}/log", h.tools.ServeRunLog)
	mux.Handle("/git/", gateway.New(h.app.App))
	mux.Handle("POST /webhooks/{project}", h.webhooks)
	mux.Handle("GET /metrics", h.metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", h.ready)
	var signIn *oauth.Server
	if h.app.Issuer != "" {
		signIn = oauth.New(h.app.Issuer, h.app.Tokens, h.log)
		signIn.AddRoutes(mux)
	}
	mux.Handle("/", h.board(signIn))
	return mux
}

// ready depends on the database and the disk alone: leases work while a forge is down.
func (h *Hub) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	problem := h.app.Disk.Check()
	if err := h.db.Read(ctx, func(tx *store.Tx) error { return tx.Exec(`SELECT 1`) }); err != nil {
		problem = errors.New("the database is unavailable")
	}
	if problem != nil {
		api.AdviseRetry(w, http.StatusServiceUnavailable)
		http.Error(w, problem.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// Close releases the port, the store and the data folder.
func (h *Hub) Close() error {
	var err error
	if h.listener != nil {
		_ = h.listener.Close() // Serve closes it too.
		if err = os.Remove(filepath.Join(h.cfg.DataDir, urlFile)); errors.Is(err, os.ErrNotExist) {
			err = nil
		}
	}
	if h.db != nil {
		err = errors.Join(err, h.db.Close())
	}
	return errors.Join(err, h.lock.Close())
}
