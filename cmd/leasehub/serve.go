package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/store"
)

func serveCommand(s *settings) *cobra.Command {
	var listen string
	var logging logFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the hub",
		Long:  "Run the hub until it is interrupted. Leases and undelivered writes outlast it.\nSIGHUP reloads the projects, the policy and the certificate.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			log, err := logging.logger(cmd)
			if err != nil {
				return err
			}
			cfg, err := s.config(config.Load)
			if err != nil {
				return err
			}
			cfg.Listen = cmp.Or(listen, cfg.Listen)
			program, err := os.Executable()
			if err != nil {
				return err
			}
			slog.SetDefault(log) // The OAuth library writes to that one.
			hub.TuneCollector()
			h, err := openOnceUp(cmd.Context(), cfg, log, hub.Build{Version: version(), Program: program})
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, h.Close()) }()

			ctx, cancel := context.WithCancel(cmd.Context())
			var background sync.WaitGroup
			defer background.Wait()
			defer cancel()
			g := greeter{cmd.OutOrStdout(), cfg, s.commandLine()}
			hangup := make(chan os.Signal, 1)
			signal.Notify(hangup, syscall.SIGHUP)
			defer signal.Stop(hangup)
			background.Go(func() { h.ReloadOn(ctx, hangup) })
			link, err := boardLink(ctx, h)
			if err != nil {
				return err
			}
			g.greet(h.URL, link)
			background.Go(func() { g.reportQueues(ctx, h.Coordinator) })
			return h.Serve(ctx)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "the `host:port` to serve on, in place of the config's")
	logging.addTo(cmd)
	return cmd
}

// openOnceUp waits for a PostgreSQL server that is not up yet, as when both start with the
// machine. Any other failure, such as a wrong password, will not pass by itself.
func openOnceUp(ctx context.Context, cfg *config.Config, log *slog.Logger, build hub.Build) (*hub.Hub, error) {
	backoff := loop.Backoff{First: 250 * time.Millisecond, Max: 5 * time.Second}
	for tries := 0; ; tries++ {
		h, err := hub.Open(ctx, cfg, log, build)
		if cfg.Database == "" || !errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrCorrupt) {
			return h, err
		}
		if tries%12 == 0 {
			log.Warn("waiting for the database", "error", err)
		}
		if !loop.Sleep(ctx, backoff.Delay(tries, nil), nil) {
			return nil, err
		}
	}
}

// boardLink is empty under systemd, whose journal would keep it for others to read.
func boardLink(ctx context.Context, h *hub.Hub) (string, error) {
	if os.Getenv("JOURNAL_STREAM") != "" && !isTerminal(os.Stdout) {
		return "", nil
	}
	return h.SignInLink(ctx)
}

// greeter tells the person who started the hub what to do next.
type greeter struct {
	out      io.Writer
	cfg      *config.Config
	leasehub string // how to run another command on the same config
}

func (g greeter) greet(url, link string) {
	fmt.Fprintf(g.out, "Leasehub is ready at %s\n", url)
	if link != "" {
		fmt.Fprintf(g.out, "Open the board, once: %s\n", link)
	}
	fmt.Fprintf(g.out, "A new link to the board: %s open\n", g.leasehub)
	fmt.Fprintf(g.out, "Its data is in %s\n", g.cfg.DataDir)
	if g.cfg.Path == "" {
		fmt.Fprintf(g.out, "There is no server.yaml here, so it serves one local project, %s. For GitHub or Gitea: %s init\n", g.cfg.Projects[0].Name, g.leasehub)
	}
	fmt.Fprintf(g.out, `
Connect an agent in any of these ways:
  a known client   %[2]s connect claude|codex|cursor|gemini|vscode
  over HTTP        %[1]s/mcp, with a bearer token from: %[2]s token create NAME --role worker
  over stdio       run in this folder: %[2]s mcp

`, url, g.leasehub)
}
