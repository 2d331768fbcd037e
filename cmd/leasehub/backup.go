package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/backup"
	"github.com/leasehub/leasehub/internal/hub"
)

func backupCommand(s *settings) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a consistent copy of the SQLite database, even while the hub runs",
		Long: `Write a consistent copy of the SQLite database to a new file, even while the hub runs.

To restore it, stop the hub, delete leasehub.db, leasehub.db-wal and leasehub.db-shm
from the data folder, and put the copy there as leasehub.db.

With --all, FILE is a new folder, which also gets all that the forge does not have yet:
unsent commits and LFS objects, and the worktrees of runs. To restore it, stop the hub
and put that folder in the place of the data folder. With PostgreSQL, run pg_dump first.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := s.config(config.Locate)
			if err != nil {
				return err
			}
			if !hub.HasRun(cfg) {
				return exitNotFound.errorf("no hub has run on %s, so there is nothing to back up; check --config", cfg.DataDir)
			}
			if all && cfg.Database != "" {
				if err := backup.Write(cmd.Context(), nil, cfg.DataDir, args[0]); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, without the database: keep it with a pg_dump made just before. It holds tokens, so keep it private.\n", args[0])
				return nil
			}
			db, err := hub.OpenStore(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			secrets := "live lease ids"
			if all {
				secrets, err = "tokens and live lease ids", backup.Write(cmd.Context(), db, cfg.DataDir, args[0])
			} else {
				err = db.Backup(cmd.Context(), args[0])
			}
			if err := errors.Join(err, db.Close()); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. It holds %s, so keep it private.\n", args[0], secrets)
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "write a folder that also has the repositories and the runs")
	return cmd
}
