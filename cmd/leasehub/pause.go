package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func pauseCommand(s *settings) *cobra.Command {
	var in api.PauseArgs
	cmd := &cobra.Command{
		Use:     "pause [PROJECT]",
		Short:   "Stop handing out work, in one project or in all; live leases go on",
		Example: `  leasehub pause api --reason "release freeze"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Project, err = projectToPause(args); err != nil {
				return err
			}
			if _, err := callHub[api.Brakes](cmd, s, "pause_work", in); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is paused, and hands out no work until `%s`.\n", pauseSubject(in.Project), strings.TrimSpace("leasehub resume "+in.Project))
			fmt.Fprintf(cmd.OutOrStdout(), "Live leases go on, and so does any merge queue: `leasehub merge pause --project %s` stops that too.\n", cmp.Or(in.Project, "PROJECT"))
			return nil
		},
	}
	cmd.Flags().StringVarP(&in.Reason, "reason", "r", "", "why, for whoever finds it paused")
	return cmd
}

func resumeCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "resume [PROJECT]",
		Short: "Hand out work again after a pause",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := projectToPause(args)
			if err != nil {
				return err
			}
			left, err := callHub[api.Brakes](cmd, s, "resume_work", api.ResumeArgs{Project: project})
			if err == nil {
				printResumed(cmd.OutOrStdout(), project, left.Brakes)
			}
			return err
		},
	}
}

// projectToPause refuses an empty name, which an unset variable in a script would turn into the whole hub.
func projectToPause(args []string) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	if project := text.Line(args[0]); project != "" {
		return project, nil
	}
	return "", exitUsage.errorf("the project's name is empty; leave it out to mean the whole hub")
}

func pauseSubject(project string) string { return cmp.Or(project, "The hub") }

func printResumed(out io.Writer, project string, left []api.Brake) {
	if !slices.ContainsFunc(left, func(b api.Brake) bool { return project != "" || b.Project == "" }) {
		fmt.Fprintf(out, "%s hands out work.\n", pauseSubject(project))
	}
	for _, b := range left {
		fmt.Fprintln(out, text.Line(fmt.Sprintf("Still held back: %s; %s.", b.Detail, b.Cure)))
	}
}
