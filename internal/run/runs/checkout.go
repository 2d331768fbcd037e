package runs

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/submodule"
)

// checkOut makes a new run's folders. Its worktree has the contents of its LFS files, and the submodules in its owner's reach.
func (s *Service) checkOut(ctx context.Context, r Run) error {
	p, err := s.Registry.ByKey(r.Key)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(r.artifactsDir(), 0o700), os.MkdirAll(r.tmpDir(), 0o700)); err != nil {
		return err
	}
	if err := s.Copies.Of(r.Key).Checkout(ctx, r.workDir(), r.Branch, r.StartCommit, r.Owner); err != nil {
		return err
	}
	return api.FromForge(submodule.Top(s.Copies, s.Registry, p, r.starter).Fill(ctx, r.workDir(), r.StartCommit, func(dir string, why error) {
		s.Log.Warn("a run's checkout lacks LFS files or a submodule", "run", r.ID, "folder", "."+strings.TrimPrefix(dir, r.workDir()), "error", why)
	}))
}
