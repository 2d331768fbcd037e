package worktree

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/lfs"
	"github.com/leasehub/leasehub/internal/git"
)

// The filters that a worktree has in the place of git-lfs.
var (
	//go:embed lfs_clean.sh
	cleanFilter string
	//go:embed lfs_smudge.sh
	smudgeFilter string
)

// filterOptions give a new clone the filters, and withoutFilters has its first checkout write pointers.
var (
	filterOptions  = []string{"--config", "filter.lfs.clean=" + cleanFilter, "--config", "filter.lfs.smudge=" + smudgeFilter, "--config", "filter.lfs.required=true"}
	withoutFilters = []string{"GIT_CONFIG_PARAMETERS='filter.lfs.clean=' 'filter.lfs.smudge=' 'filter.lfs.required=false'"}
)

// fillLFS replaces the pointers of a new checkout, which no command has had, with their
// contents. If the forge lacks or refuses some, they stay, and the error is forge.Permanent.
func (c *Copy) fillLFS(ctx context.Context, source Source, dir string) error {
	paths, ids, err := lfsFiles(ctx, dir)
	if len(paths) == 0 {
		return err
	}
	objects, err := c.pointers(ctx, ids)
	if err != nil {
		return err
	}
	unfetched := c.FetchLFS(ctx, source, objects)
	if lacking := c.LFS().Lacks(objects); unfetched == nil && len(lacking) > 0 {
		unfetched = fmt.Errorf("%w: %d LFS objects, such as %s", forge.ErrGone, len(lacking), lacking[0].ID)
	}
	if unfetched != nil && !forge.Permanent(unfetched) {
		return unfetched
	}
	if err := c.LFS().CopyTo(ctx, lfs.Store(filepath.Join(dir, ".git", "lfs")), objects); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		_ = root.Remove(path) // Git writes again only what is gone.
	}
	if _, err := (git.Repo{Dir: dir}).Feed(ctx, strings.NewReader(strings.Join(paths, "\x00")), "checkout-index", "--force", "--index", "-z", "--stdin"); err != nil {
		return err
	}
	return unfetched
}

// lfsFiles lists the files of a checkout that its attributes put in LFS, and their blobs, one a line.
func lfsFiles(ctx context.Context, dir string) (paths []string, ids []byte, err error) {
	// The index spells out every path, which spares most repositories a command.
	if index, err := os.ReadFile(filepath.Join(dir, ".git", "index")); err == nil && !bytes.Contains(index, []byte(".gitattributes")) {
		return nil, nil, nil
	}
	out, err := git.Repo{Dir: dir}.Output(ctx, "--no-literal-pathspecs", "ls-files", "-z", "--stage", "--", ":(attr:filter=lfs)")
	for record := range strings.SplitSeq(string(out), "\x00") {
		if about, path, _ := strings.Cut(record, "\t"); err == nil && strings.HasPrefix(about, "100") {
			paths, ids = append(paths, path), fmt.Appendln(ids, strings.Fields(about)[1])
		}
	}
	return paths, ids, err
}

// collectLFS takes the objects that were made in a worktree, and those that saving it has left in scratch.
func (c *Copy) collectLFS(ctx context.Context, worktree, scratch string) error {
	known := func(o lfs.Object) bool { return c.LFS().Has(o) || c.parent != nil && c.parent.LFS().Has(o) }
	return errors.Join(c.LFS().Collect(ctx, worktree, ".git/lfs", known), c.LFS().Collect(ctx, scratch, "lfs", known))
}

// personsFolder returns a person's own checkout. Git-lfs is mostly set up in the
// configuration of the user, which the hub's git does not read.
func personsFolder(dir string) git.Repo {
	folder := git.Repo{Dir: dir}
	if !lfs.Store(filepath.Join(dir, ".git", "lfs")).Exists() {
		return folder
	}
	if _, missing := exec.LookPath("git-lfs"); missing == nil {
		folder.Env = []string{"GIT_CONFIG_PARAMETERS='filter.lfs.process=git-lfs filter-process'"}
	}
	return folder
}
