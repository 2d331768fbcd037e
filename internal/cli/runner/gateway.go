package runner

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/cli/client"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/identity"
)

// gateway is a repository that the hub serves to a lease's holder. It is to the runner's
// cache what the forge is to the hub's.
type gateway struct {
	hub   *client.Client
	lease string
	// address is a URL, or a path below wherever the hub is now: one that restarts may move.
	address string
	branch  string // the default one, if it is known
}

func gatewayOf(hub *client.Client, claim api.Claim) gateway {
	g := gateway{hub: hub, lease: claim.LeaseID, address: claim.CloneURL, branch: claim.BaseBranch}
	if at, _, err := hub.Locate(); err == nil && claim.CloneURL == at+api.GitPath(claim.Project) {
		g.address = api.GitPath(claim.Project)
	}
	return g
}

// Origin implements [worktree.Source].
func (g gateway) Origin(ctx context.Context) (forge.Origin, error) {
	at, token, err := g.hub.Locate()
	origin := forge.Origin{
		URL: g.address, DefaultBranch: g.branch,
		Header: "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(g.lease+":"+token)),
	}
	if strings.HasPrefix(g.address, "/") {
		origin.URL = at + g.address
	}
	if origin.DefaultBranch == "" && err == nil {
		origin.DefaultBranch, err = worktree.DefaultBranchAt(ctx, origin)
	}
	return origin, err
}

// submodule returns the gateway of a submodule, by its address in .gitmodules.
func (g gateway) submodule(address string) gateway {
	g.address, g.branch = g.address+"/modules/"+hex.EncodeToString([]byte(address))+".git", ""
	return g
}

// cacheKey tells a claim's repository from those of other hubs that have its name.
func cacheKey(claim api.Claim) identity.Key {
	var host string
	if address, err := url.Parse(claim.CloneURL); err == nil {
		host = address.Hostname()
	}
	return identity.Key(fmt.Sprintf("%s-%.4x", url.PathEscape(claim.Project), sha256.Sum256([]byte(host+" "+claim.Owner+"/"+claim.Repo))))
}
