// Leasehub is the hub through which many coding agents and people share one
// GitHub or Gitea backlog. Run "leasehub help" for its commands.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/text"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "leasehub:", text.Clean(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var s settings
	root := &cobra.Command{
		Use:           "leasehub",
		Short:         "Share one GitHub or Gitea backlog among many coding agents and people",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVarP(&s.configPath, "config", "c", "", "the config `file` (default ./server.yaml, else one local project for this folder)")
	root.AddCommand(
		initCommand(&s), serveCommand(&s), connectCommand(&s), mcpCommand(&s), tokenCommand(&s),
		statusCommand(&s), issueCommand(&s), projectCommand(&s), approveCommand(&s), rejectCommand(&s),
		runCommand(&s), askCommand(), superviseCommand(), backupCommand(&s), versionCommand())
	return root
}

// group returns a command that only holds others, and refuses a misspelt one.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}
