package main

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/task"
)

func askCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "From inside a run's task, ask a question and print the answer",
		Example: `  answer=$(leasehub ask "Drop the old column too?")`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			signal.Reset() // There is nothing to finish, so the first signal may end it.
			answer, err := task.Ask(strings.Join(args, " "))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), answer)
			}
			return err
		},
	}
}

func superviseCommand() *cobra.Command {
	return &cobra.Command{
		Use:    task.SuperviseCommand,
		Short:  "Supervise the task in this folder; the hub starts it",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Neither a second request to stop nor a dead hub's pipe may cut the evidence short.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGPIPE, syscall.SIGHUP)
			return task.Supervise(cmd.Context(), os.Stdout)
		},
	}
}
