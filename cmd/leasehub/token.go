package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/store"
)

func tokenCommand(s *settings) *cobra.Command {
	return group("token", "Create, list and revoke tokens, whether or not the hub is running",
		tokenCreateCommand(s), tokenListCommand(s), tokenRevokeCommand(s))
}

// tokenStore is a config's tokens, and the projects that they can be limited to.
type tokenStore struct {
	*auth.Tokens
	cfg *config.Config
	db  *store.DB
}

// withTokens runs fn on the config's store.
func (s *settings) withTokens(cmd *cobra.Command, fn func(tokenStore) error) (err error) {
	cfg, err := s.config(config.Locate)
	if err != nil {
		return err
	}
	if _, err := hub.LocalURL(cfg); err != nil && cfg.Path == "" {
		cmd.PrintErrln("Note: this folder has no server.yaml and no running hub. These are the tokens of a hub started here; --config names another.")
	}
	db, err := hub.OpenStore(cmd.Context(), cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	table, err := store.Get(cmd.Context(), db, identity.Load)
	if err != nil {
		return err
	}
	return fn(tokenStore{auth.New(db, table.Names(table.Bind(identity.Listing{Entries: cfg.Projects}))), cfg, db})
}

func tokenCreateCommand(s *settings) *cobra.Command {
	var role, lifetime, complexity string
	var reach []string
	var spec auth.Spec
	cmd := &cobra.Command{
		Use:     "create NAME --role ROLE",
		Short:   "Create a token and print it, this once",
		Example: "  leasehub token create night-shift --role worker --project api --expires-in 72h",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			spec.Name = args[0]
			if spec.Role, err = coordinator.ParseRole(role); err != nil {
				return exitUsage.errorf("--role: %w", err)
			}
			if spec.MaxComplexity, err = coordinator.ParseComplexity(complexity); err != nil {
				return exitUsage.errorf("--max-complexity: %w", err)
			}
			if cmd.Flags().Changed("expires-in") {
				if spec.Lifetime, err = config.ParseDuration(lifetime); err != nil {
					return exitUsage.errorf("--expires-in: %w", err)
				}
			}
			return s.withTokens(cmd, func(tokens tokenStore) error {
				if spec.Projects, err = tokens.keysOf(cmd.Context(), reach); err != nil {
					return err
				}
				secret, err := tokens.Create(cmd.Context(), spec)
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), secret)
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&role, "role", "", "viewer, worker, manager or admin")
	completeFlag(cmd, "role", oneOf(string(coordinator.Viewer), string(coordinator.Worker), string(coordinator.Manager), string(coordinator.Admin)))
	reachFlag(cmd, &reach)
	complexityFlag(cmd, &complexity)
	cmd.Flags().StringVar(&lifetime, "expires-in", "", "end the token after this `long`, such as 12h or 7d (default never)")
	return cmd
}

func complexityFlag(cmd *cobra.Command, limit *string) {
	cmd.Flags().StringVar(limit, "max-complexity", "", "take no issue harder than this `level`: low, medium or high")
	completeFlag(cmd, "max-complexity", oneOf(string(coordinator.Low), string(coordinator.Medium), string(coordinator.High)))
}

func reachFlag(cmd *cobra.Command, reach *[]string) {
	// Not a slice flag, which would read an empty value as no limit at all.
	cmd.Flags().StringArrayVarP(reach, "project", "p", nil, "limit the token to this `project`; repeat for more (default all)")
	completeFlag(cmd, "project", completeProject)
}

// keysOf returns the key of each configured project, given by its name or owner/repo.
func (t tokenStore) keysOf(ctx context.Context, wanted []string) (keys []identity.Key, err error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	// An update, since no hub may have seen the project yet.
	_, err = identity.Update(ctx, t.db, func(_ *store.Tx, table *identity.Table) error {
		bindings := table.Bind(identity.Listing{Entries: t.cfg.Projects})
		var names []string
		byName := make(map[string]identity.Binding)
		for _, b := range bindings {
			names = append(names, b.Entry.Name)
			byName[strings.ToLower(b.Entry.Name)], byName[strings.ToLower(b.Entry.Owner+"/"+b.Entry.Repo)] = b, b
		}
		keys = nil
		for _, given := range wanted {
			b, listed := byName[strings.ToLower(given)]
			if !listed {
				return exitNotFound.errorf("no project is called %q; the projects are %s", given, strings.Join(names, ", "))
			}
			if b.Stopped != nil {
				return api.FromForge(b.Stopped)
			}
			keys = append(keys, b.Key)
		}
		return nil
	})
	return keys, err
}

func tokenListCommand(s *settings) *cobra.Command {
	type row struct {
		Name          string                 `json:"name"`
		Role          coordinator.Role       `json:"role"`
		Projects      []string               `json:"projects,omitempty"`
		MaxComplexity coordinator.Complexity `json:"max_complexity,omitempty"`
		CreatedAt     time.Time              `json:"created_at"`
		ExpiresAt     time.Time              `json:"expires_at,omitzero"`
		ClientID      string                 `json:"client_id,omitempty"`
	}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tokens that have not been revoked",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.withTokens(cmd, func(tokens tokenStore) error {
				all, err := tokens.List(cmd.Context())
				if err != nil {
					return err
				}
				var rows []row
				for _, t := range all {
					rows = append(rows, row{t.Name, t.Role, t.Projects, t.MaxComplexity, t.CreatedAt, t.ExpiresAt, t.ClientID})
				}
				return printList(cmd, asJSON, "There are no tokens.", "NAME\tROLE\tPROJECTS\tEXPIRES", rows, func(t row) []string {
					expires := "never"
					if !t.ExpiresAt.IsZero() {
						expires = t.ExpiresAt.Local().Format(time.DateTime)
					}
					role := string(t.Role)
					if t.MaxComplexity != "" {
						role += ", up to " + string(t.MaxComplexity)
					}
					return []string{t.Name, role, cmp.Or(strings.Join(t.Projects, ", "), "all"), expires}
				})
			})
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func tokenRevokeCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a token at once, with the grants that it gave",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.withTokens(cmd, func(tokens tokenStore) error {
				all, err := tokens.List(cmd.Context())
				if err != nil {
					return err
				}
				if !slices.ContainsFunc(all, func(t auth.Token) bool { return t.Name == args[0] }) {
					return exitNotFound.errorf("no token is called %q; `leasehub token list` shows them", args[0])
				}
				if err := tokens.Revoke(cmd.Context(), args[0]); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "Revoked %s. Any issue that it held is queued again.\n", args[0])
				return nil
			})
		},
	}
}
