package gateway

import (
	"context"
	_ "embed"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/code/worktree"
)

// setup is the script that gives a clone its LFS files and submodules. An agent is sure to
// have only git, so it fetches the script as the blob refs/setup, from below the clone's URL.
//
//go:embed setup.sh
var setup string

// SetupCommand runs that script in a clone that needs it.
const SetupCommand = `if git grep -qE 'filter=lfs|^\[submodule' -- '*.gitattributes' .gitmodules; then ` +
	`git fetch -q "$(git config remote.origin.url)/setup" refs/setup && git show FETCH_HEAD >.git/setup.sh && sh .git/setup.sh; fi`

var errReadOnly = api.NewError(api.Forbidden, "a submodule can be read through the hub, but not changed", "Point it at a commit that its repository has")

// descend follows the path to the repository that it means. That of a submodule is
// its parent's and then /modules/ADDRESS.git, with the address from .gitmodules in hexadecimal.
func (s *session) descend(ctx context.Context) error {
	for strings.HasPrefix(s.path, "/modules/") {
		encoded, rest, _ := strings.Cut(strings.TrimPrefix(s.path, "/modules/"), ".git/")
		address, err := hex.DecodeString(encoded)
		if err != nil {
			return api.Invalid("this is not the address of a submodule")
		}
		if s.repo, err = s.repo.Submodule(ctx, string(address)); errors.Is(err, forge.ErrGone) {
			return api.NewError(api.NotFound, err.Error(), "Work without it, or ask a person")
		} else if err != nil {
			return api.FromForge(err)
		}
		s.path, s.inSubmodule = "/"+rest, true
	}
	s.path, s.wantsSetup = strings.CutPrefix(s.path, "/setup")
	return nil
}

// serveReadOnly serves a submodule, or the script.
func (s *session) serveReadOnly(ctx context.Context) error {
	switch s.r.Method + " " + s.path + " " + s.r.URL.Query().Get("service") {
	case "POST /git-upload-pack ":
	case "GET /info/refs git-upload-pack":
		if s.inSubmodule {
			// As for a project, the last copy does if the forge is slow.
			_ = s.repo.Copy.FetchWithin(ctx, s.repo, publish.FetchTimeout)
			if err := s.repo.NeedPinned(ctx); err != nil {
				return api.FromForge(err)
			}
		}
	default:
		return errReadOnly
	}
	return s.relay(ctx)
}

func (s *session) readOnlyView(ctx context.Context) (*worktree.View, error) {
	view, err := s.repo.Copy.View(nil, "uploadpack.allowFilter=true", "uploadpack.allowAnySHA1InWant=true")
	if err != nil || !s.wantsSetup {
		return view, err
	}
	if err := view.Offer(ctx, "refs/setup", setup); err != nil {
		return nil, errors.Join(err, view.Close())
	}
	return view, nil
}
