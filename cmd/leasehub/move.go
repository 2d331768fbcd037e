package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/store"
)

func moveCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "move-database URL",
		Short: "Copy a stopped hub's SQLite database to an empty PostgreSQL one",
		Long: `Copy a stopped hub's SQLite database to the empty PostgreSQL one at a postgres:// URL.
It copies all or nothing. The SQLite file stays, marked as moved. PGPASSWORD keeps
the password off the command line.

Then set database to that URL in server.yaml, and start the hub.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := s.config(config.Locate)
			switch {
			case err != nil:
				return err
			case !strings.HasPrefix(args[0], "postgres://") && !strings.HasPrefix(args[0], "postgresql://"):
				return exitUsage.errorf("that is not a PostgreSQL URL; write postgres://USER@HOST/NAME")
			case cfg.Database != "":
				return exitConfig.errorf("the config names a PostgreSQL database already; set database only after the move")
			case !hub.HasRun(cfg):
				return exitNotFound.errorf("no hub has run on %s, so there is nothing to move; check --config", cfg.DataDir)
			}
			rows, err := hub.MoveDatabase(cmd.Context(), cfg, args[0])
			if errors.Is(err, hub.ErrRunning) || errors.Is(err, hub.ErrMoved) || errors.Is(err, store.ErrNotEmpty) {
				return exitError{err, exitConflict}
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Copied %d rows. Set database to that URL in server.yaml before you start the hub.\n", rows)
			return nil
		},
	}
}
