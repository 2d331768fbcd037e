// Package images installs a project's dependencies once, with a person's approval, so
// that its runs can build with no network.
//
// A plan is all that a build would do for the dependency files of one commit, and its
// digest names the layer that results. A profile is a name that layers are built under.
// Each layer has a folder, images/PROJECT/DIGEST, which holds:
//
//	plan.json  the plan, written once the build has started; its time is that of the last use
//	root       what the installers made, which nothing but their task can ever write
//	evidence   and control, of that task
//	tmp        its scratch space
//
// The task's evidence alone says whether a layer is built. So a build needs nothing more
// of the hub once it has started, and there is no second record to disagree with.
package images

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
)

// Service plans, builds and hands out layers. There must be one for each data folder.
type Service struct {
	Config      *config.Config
	Coordinator *coordinator.ForgeWorkCoordinator
	Copies      *worktree.Copies
	// Program is the path of the leasehub program, which supervises builds.
	Program string
	// Box returns a sandbox that has the toolchains and the base environment, but no worktree.
	Box func() sandbox.Box
	Log *slog.Logger

	mu sync.Mutex // held to make or remove a layer's folder
}

// defaultProfile is that of a project with no image key.
const defaultProfile = "default"

func profileOf(p *projects.Project) string { return cmp.Or(p.Image, defaultProfile) }

func checkName(profile string) error {
	if config.IsProfileName(profile) {
		return nil
	}
	return api.NewError(
		api.InvalidArgument,
		fmt.Sprintf("%q cannot be the name of an image profile", text.Shorten(profile, 60)),
		"Call again with up to 40 of a-z 0-9 _ -, beginning with a letter or digit")
}
