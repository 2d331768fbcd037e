package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/hub"
)

func serveCommand(s *settings) *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the hub",
		Long:  "Run the hub until it is interrupted. Leases and undelivered writes outlast it.\nSIGHUP reloads the projects and the policy.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			cfg, err := s.config(config.Load)
			if err != nil {
				return err
			}
			cfg.Listen = cmp.Or(listen, cfg.Listen)
			program, err := os.Executable()
			if err != nil {
				return err
			}
			h, err := hub.Open(cmd.Context(), cfg, logger(cmd), hub.Build{Version: version(), Program: program})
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
			g.greet(h.URL)
			background.Go(func() { g.reportQueues(ctx, h.Coordinator) })
			return h.Serve(ctx)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "the `host:port` to serve on, in place of the config's")
	return cmd
}

// greeter tells the person who started the hub what to do next.
type greeter struct {
	out      io.Writer
	cfg      *config.Config
	leasehub string // how to run another command on the same config
}

func (g greeter) greet(url string) {
	fmt.Fprintf(g.out, "Leasehub is ready at %s\n", url)
	fmt.Fprintf(g.out, "Its data is in %s\n", g.cfg.DataDir)
	if g.cfg.Path == "" {
		fmt.Fprintf(g.out, "There is no server.yaml here, so it serves one local project, %s. For GitHub or Gitea: %s init\n", g.cfg.Projects[0].Name, g.leasehub)
	}
	fmt.Fprintf(g.out, `
Connect an agent in any of these ways:
  a known client   %[2]s connect claude|codex|cursor|vscode
  over HTTP        %[1]s/mcp, with a bearer token from: %[2]s token create NAME --role worker
  over stdio       run in this folder: %[2]s mcp

`, url, g.leasehub)
}

// reportQueues says how each project stands once its first poll has ended.
func (g greeter) reportQueues(ctx context.Context, c *coordinator.ForgeWorkCoordinator) {
	var reported []string
	for len(reported) < len(g.cfg.Projects) {
		// A failure here is in the hub's log already, and the next round tries again.
		all, _ := c.ListProjects(ctx, coordinator.Caller{Role: coordinator.Viewer})
		for _, info := range all {
			if name := info.Project.Name; info.SyncProblem == "" && !slices.Contains(reported, name) {
				reported = append(reported, name)
				fmt.Fprint(g.out, g.describeQueue(info))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
}

func (g greeter) describeQueue(info coordinator.ProjectInfo) string {
	name, n := info.Project.Name, info.Backlog
	if waiting := n.Assigned + n.Blocked + n.Phase; n.Ready+n.Claimed+waiting > 0 {
		return fmt.Sprintf("%s: %d ready, %d claimed, %d queued but held back, %d not queued.\n", name, n.Ready, n.Claimed, waiting, n.NotQueued)
	}
	project := ""
	if len(g.cfg.Projects) > 1 {
		project = " --project " + name
	}
	var advice strings.Builder
	fmt.Fprintf(&advice, "%s: nothing is queued. In another terminal:\n", name)
	fmt.Fprintf(&advice, "  add an issue     %s issue add%s \"Title\"\n", g.leasehub, project)
	if n.NotQueued > 0 {
		fmt.Fprintf(&advice, "  or queue some of the %d open ones, by the label %s or by\n", n.NotQueued, g.cfg.Labels.Queued)
		fmt.Fprintf(&advice, "                   %[1]s issue queue%[2]s NUMBER...\n                   %[1]s issue queue%[2]s --label LABEL\n", g.leasehub, project)
	}
	return advice.String()
}
