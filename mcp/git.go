package mcp

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/serve/gateway"
	"github.com/leasehub/leasehub/internal/text"
)

// ServeGit serves all below /git/: the gateway through which the holders of leases
// clone and push. Claims name it, so it must be served at the same address as the tools.
func (h *Handler) ServeGit(w http.ResponseWriter, r *http.Request) {
	gateway.New(h.app).ServeHTTP(w, r)
}

// addressOf is where the sender of a request reaches the hub.
func (h *Handler) addressOf(r *http.Request) string {
	return gateway.Address(h.app.Config.PublicURL, r)
}

// credentialHelper gives git the token from the agent's environment, so that it is in
// no result and no file.
const credentialHelper = `!f() { echo "password=${LEASEHUB_AGENT_TOKEN:-$LEASEHUB_TOKEN}"; }; f`

// gitAccess says how to work on a claim's branch. It is empty for a project with no repository.
func (r *request) gitAccess(claim *coordinator.ClaimResult) (cloneURL string, commands []string) {
	p, gone := r.app.Registry.Get(claim.Project)
	address, err := url.Parse(cmp.Or(r.app.RunsURL, r.address) + api.GitPath(claim.Project))
	if gone != nil || err != nil || address.Host == "" {
		return "", nil
	}
	if _, err := p.Reader(); err != nil {
		return "", nil
	}
	cloneURL, address.User = address.String(), url.User(claim.LeaseID)
	folder := fmt.Sprintf("%s-%d-%.4s", claim.Project, claim.Issue.Number, claim.ClaimedAt.Format("0405"))
	commands = []string{
		fmt.Sprintf("GIT_LFS_SKIP_SMUDGE=1 git clone -c credential.helper= -c credential.helper=%s %s %s", text.ShellWord(credentialHelper), text.ShellWord(address.String()), folder),
		"cd " + folder,
	}
	if claim.Review != nil {
		return cloneURL, append(commands, "GIT_LFS_SKIP_SMUDGE=1 git switch --detach "+claim.Commit, gateway.SetupCommand,
			"git diff "+text.ShellWord("origin/"+claim.BaseBranch+"...HEAD"))
	}
	return cloneURL, append(commands,
		fmt.Sprintf("GIT_LFS_SKIP_SMUDGE=1 git switch %[1]s 2>/dev/null || git switch -c %[1]s", claim.Branch),
		gateway.SetupCommand,
		"# Edit and commit, then:",
		"git push -u origin "+claim.Branch,
	)
}

// updateCommands bring a clone's branch up to date with a branch of the forge, or with the default one.
func updateCommands(base string) []string {
	return []string{
		"git fetch origin",
		"git merge --no-edit " + text.ShellWord("origin/"+cmp.Or(base, "HEAD")),
		gateway.SetupCommand,
		"# Resolve any conflicts, mend what failed, commit and push.",
	}
}
