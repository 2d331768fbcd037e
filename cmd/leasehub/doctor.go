package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/cli/doctor"
)

func doctorCommand(s *settings) *cobra.Command {
	var asJSON, verify bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, the store, each forge, git, the sandbox and the images",
		Long: `Check the config, the store, each forge's token, rights and labels, git, the
sandbox and each project's image, and give the remedy for whatever is wrong. Only a
failure, not a warning, makes the exit code 1.

With --verify, also run each project's verify command on its default branch, in the
sandbox and with the image that the hub would use. That fills the build cache too.

Run it as the hub's user and with the hub's environment. The hub need not be running.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var trial *doctor.Trial
			if verify {
				program, err := os.Executable()
				if err != nil {
					return err
				}
				trial = &doctor.Trial{Program: program, Starting: func(project string) { cmd.PrintErrf("Running the verify command of %s...\n", project) }}
			}
			found := doctor.ExamineWith(cmd.Context(), func() (*config.Config, error) { return s.config(config.Load) }, trial)
			if err := cmd.Context().Err(); err != nil {
				return err // What was cut short has not failed.
			}
			if err := printFindings(cmd, asJSON, found); err != nil {
				return err
			}
			var failures int
			for _, f := range found {
				if f.Status == doctor.Failed {
					failures++
				}
			}
			if failures > 0 {
				return fmt.Errorf("%d of %d checks failed", failures, len(found))
			}
			return nil
		},
	}
	jsonFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&verify, "verify", false, "run each project's verify command on its default branch")
	return cmd
}

func printFindings(cmd *cobra.Command, asJSON bool, found []doctor.Finding) error {
	if asJSON {
		return printJSON(cmd, found)
	}
	rows := [][]string{{"STATUS", "CHECK", "DETAIL"}}
	for _, f := range found {
		rows = append(rows, []string{string(f.Status), strings.TrimPrefix(f.Project+": "+f.Check, ": "), f.Detail})
		if f.Remedy != "" {
			rows = append(rows, []string{"", "", "→ " + f.Remedy})
		}
	}
	err := printTable(cmd.OutOrStdout(), rows)
	for _, f := range found {
		if f.Log != "" {
			fmt.Fprintf(cmd.OutOrStdout(), "\n%s: %s\n", f.Project, f.Log)
		}
	}
	return err
}
