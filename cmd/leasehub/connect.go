package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/hub"
)

// agentClient is how one MCP client is configured. The token stays in a variable,
// because these files get committed.
type agentClient struct {
	file         string
	settings     string // with %q for the URL
	instructions string // the file that its agent reads
}

var agentClients = map[string]agentClient{
	"claude": {".mcp.json", `{
  "mcpServers": {
    "leasehub": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer ${LEASEHUB_AGENT_TOKEN}"}}
  }
}`, "CLAUDE.md"},
	"codex": {"~/.codex/config.toml", `[mcp_servers.leasehub]
url = %q
bearer_token_env_var = "LEASEHUB_AGENT_TOKEN"`, "AGENTS.md"},
	"cursor": {".cursor/mcp.json", `{
  "mcpServers": {
    "leasehub": {"url": %q, "headers": {"Authorization": "Bearer ${env:LEASEHUB_AGENT_TOKEN}"}}
  }
}`, "AGENTS.md"},
	"gemini": {".gemini/settings.json", `{
  "mcpServers": {
    "leasehub": {"httpUrl": %q, "headers": {"Authorization": "Bearer ${LEASEHUB_AGENT_TOKEN}"}}
  }
}`, "GEMINI.md"},
	"vscode": {".vscode/mcp.json", `{
  "servers": {
    "leasehub": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer ${env:LEASEHUB_AGENT_TOKEN}"}}
  }
}`, "AGENTS.md"},
}

const agentParagraph = `Take work only from the leasehub tools. Call request_work, do what the issue asks on the branch that it
names, with the git commands that it gives. Push often, and call heartbeat_issue with a note every few minutes. Finish
with complete_issue, which opens the pull request, or with release_issue and a reason if you cannot. If a call answers
lease_lost, stop. Never set status labels yourself.`

func connectCommand(s *settings) *cobra.Command {
	names := slices.Sorted(maps.Keys(agentClients))
	var withRuns bool
	var reach []string
	spec := auth.Spec{Role: coordinator.Worker}
	cmd := &cobra.Command{
		Use:       "connect " + strings.Join(names, "|"),
		Short:     "Make a worker token and print a client's configuration",
		ValidArgs: names,
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.withTokens(cmd, func(tokens tokenStore) (err error) {
				local, _ := hub.LocalURL(tokens.cfg)
				url := cmp.Or(tokens.cfg.PublicURL, local)
				if url == "" {
					return exitHubUnavailable.errorf("start the hub first, with `leasehub serve`, so that its address is known")
				}
				if url += "/mcp"; withRuns {
					url += "?toolsets=work,watch,repo,runs,review"
				}
				if spec.Projects, err = tokens.keysOf(cmd.Context(), reach); err != nil {
					return err
				}
				spec.Name = args[0]
				secret, err := tokens.CreateNumbered(cmd.Context(), spec)
				if err != nil {
					return err
				}
				client := agentClients[args[0]]
				fmt.Fprintf(cmd.OutOrStdout(), "1. Set this where the client starts. It is shown this once.\n\nexport LEASEHUB_AGENT_TOKEN=%s\n\n2. Put this in %s:\n\n%s\n\n3. Add this to %s:\n\n%s\n",
					secret, client.file, fmt.Sprintf(client.settings, url), client.instructions, agentParagraph)
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&withRuns, "runs", false, "also list the tools that run commands in sandboxed worktrees, and delegate to workers")
	reachFlag(cmd, &reach)
	return cmd
}
