// Leasehub is the hub through which many coding agents and people share one
// GitHub or Gitea backlog. Run "leasehub help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/text"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	os.Exit(int(execute(ctx, rootCommand())))
}

// execute runs the command that the arguments name, and reports its failure.
func execute(ctx context.Context, root *cobra.Command) exitCode {
	// Cobra's own errors have no type, but they all come before a command runs.
	var understood bool
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		understood = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, red.paint(os.Stderr, "leasehub:"), strings.TrimSpace(text.Clean(err.Error())))
	if !understood {
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitCodeOf(err)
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
		initCommand(&s), serveCommand(&s), openCommand(&s), connectCommand(&s), mcpCommand(&s), tokenCommand(&s),
		statusCommand(&s), reportCommand(&s), issueCommand(&s), mergeCommand(&s), projectCommand(&s), approveCommand(&s), rejectCommand(&s),
		workCommand(&s), pauseCommand(&s), resumeCommand(&s), imageCommand(&s), runCommand(&s), askCommand(), doctorCommand(&s), backupCommand(&s), moveCommand(&s), versionCommand(),
		proxyCommand(), forwardCommand())
	addCompletion(root)
	return root
}

// group returns a command that only holds others, and refuses a misspelt one.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	parent.AddCommand(commands...)
	return parent
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
