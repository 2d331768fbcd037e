// Package submodule decides which other repositories a project's agents may read as its
// submodules, and checks those out.
//
// The hub's credential may read much that an agent must not. So only the default
// branch grants a submodule, and a nested one is granted only by the commit that the
// default branch pins. What an agent's own branch names counts for nothing.
package submodule

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/projects"
)

// maxDepth is how deep submodules may be nested.
const maxDepth = 8

var errNotGranted = fmt.Errorf("%w: the hub serves a submodule only if the default branch names it on the same forge, and it is in this token's reach", forge.ErrGone)

// Repository is a project's own repository, or a submodule of it that a caller may read.
type Repository struct {
	Copy *worktree.Copy

	copies   *worktree.Copies
	registry *projects.Registry
	project  *projects.Project
	caller   coordinator.Caller

	name   string // owner/repo, or the path of a local project
	pinned string // the commit that grants its own submodules; empty for the project's
	depth  int
}

// Top returns a project's own repository.
func Top(copies *worktree.Copies, registry *projects.Registry, p *projects.Project, caller coordinator.Caller) Repository {
	return Repository{Copy: copies.Of(p.Key), copies: copies, registry: registry, project: p, caller: caller, name: nameOf(p)}
}

func nameOf(p *projects.Project) string {
	if p.Forge == config.Local {
		return p.Path
	}
	return p.FullName()
}

// Origin implements [worktree.Source]. A submodule is fetched from the project's own
// server, however its address was spelled.
func (r Repository) Origin(ctx context.Context) (forge.Origin, error) {
	origin, err := r.project.Origin(ctx)
	if r.depth == 0 || err != nil {
		return origin, err
	}
	if r.project.Forge == config.Local {
		origin.URL = r.name
	} else {
		origin.URL = strings.TrimSuffix(origin.URL, r.project.FullName()+".git") + r.name + ".git"
	}
	origin.DefaultBranch, err = worktree.DefaultBranchAt(ctx, origin)
	return origin, err
}

// Submodule returns the repository at an address, as r's .gitmodules might spell it.
// The error is forge.ErrGone if that is not granted.
func (r Repository) Submodule(ctx context.Context, address string) (Repository, error) {
	name := r.resolve(address)
	if name == "" || r.depth == maxDepth || !r.reaches(name) {
		return Repository{}, errNotGranted
	}
	if r.depth > 0 {
		if err := r.Need(ctx, r.pinned); err != nil {
			return Repository{}, err
		}
	}
	links, err := r.Copy.Links(ctx, cmp.Or(r.pinned, "HEAD"))
	for _, link := range links {
		if granted := r.resolve(link.URL); granted == name || r.project.Forge != config.Local && strings.EqualFold(granted, name) {
			r.Copy, r.name, r.pinned, r.depth = r.copies.Submodule(r.project.Key, granted), granted, link.Commit, r.depth+1
			return r, nil
		}
	}
	return Repository{}, cmp.Or(err, errNotGranted)
}

// resolve returns the name of the repository at an address, or "" if it is not on the project's forge.
func (r Repository) resolve(address string) string {
	switch p := r.project; p.Forge {
	case config.Gitea:
		return onServer(p.GiteaURL, r.name, address)
	case config.GitHub:
		return onServer(cmp.Or(p.GitHubURL, "https://github.com"), r.name, address)
	default:
		return r.resolveFolder(address)
	}
}

// resolveFolder is resolve for a local project. Of all the folders on the hub's machine, only other projects count.
func (r Repository) resolveFolder(address string) string {
	if address = strings.TrimPrefix(address, "file://"); isRelative(address) {
		address = filepath.Join(r.name, address)
	}
	for _, other := range r.registry.List() {
		if other.Forge == config.Local && filepath.IsAbs(address) && other.Path == filepath.Clean(address) {
			return other.Path
		}
	}
	return ""
}

// reaches reports whether a repository is no project, or one in the caller's reach. It
// does not compare servers, since one server can go by several addresses.
func (r Repository) reaches(name string) bool {
	for _, p := range r.registry.List() {
		// GitHub goes on serving a repository under its former names.
		former := p.ProjectConfig
		former.Owner, former.Repo, _ = strings.Cut(name, "/")
		same := strings.EqualFold(nameOf(p), name) || p.Forge != config.Local && p.WasAt(identity.LocationOf(former).String())
		if same && p.Forge == r.project.Forge && !r.caller.Reaches(p.Name) {
			return false
		}
	}
	return true
}

// Need fetches a submodule unless the hub has a commit of it. Only the pinned one is
// asked for by its id, since a forge may answer for any fork's.
func (r Repository) Need(ctx context.Context, commit string) error {
	if r.Copy.Require(ctx, commit) == nil {
		return nil
	}
	if err := r.Copy.Fetch(ctx, r); err != nil {
		return err
	}
	if err := r.Copy.Require(ctx, commit); err == nil || commit != r.pinned {
		return err
	}
	return r.Copy.FetchCommit(ctx, r, commit)
}

// NeedPinned is Need for the commit that the default branch pins.
func (r Repository) NeedPinned(ctx context.Context) error { return r.Need(ctx, r.pinned) }

// Fill is [worktree.Copy.Fill] for the repository's copy.
func (r Repository) Fill(ctx context.Context, dir, commit string, lacking func(dir string, why error)) error {
	return r.Copy.Fill(ctx, r, dir, commit, lacking)
}

// Open implements [worktree.Parent].
func (r Repository) Open(ctx context.Context, link worktree.Link) (*worktree.Copy, worktree.Parent, error) {
	sub, err := r.Submodule(ctx, link.URL)
	if err != nil {
		return nil, nil, err
	}
	return sub.Copy, sub, sub.Need(ctx, link.Commit)
}
