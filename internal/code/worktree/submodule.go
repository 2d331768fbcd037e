package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/identity"
)

// Submodule returns the copy of a repository that a project has as a submodule. Projects
// share none, since their credentials differ.
func (c *Copies) Submodule(project identity.Key, repository string) *Copy {
	name := fmt.Sprintf("%s-%.8x", project, sha256.Sum256([]byte(repository)))
	return c.at("submodules/"+name, nil)
}

// Link is a submodule as a commit has it.
type Link struct{ Name, Path, URL, Commit string }

// Links returns the submodules that are both in a commit's .gitmodules and in its tree.
func (c *Copy) Links(ctx context.Context, commit string) ([]Link, error) {
	out, err := c.repo().Output(ctx, "config", "--no-includes", "-z", "--list", "--blob", commit+":.gitmodules")
	if git.ExitCode(err) > 0 { // There is no such file, or git cannot read it.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	names, urls := make(map[string]string), make(map[string]string)
	for record := range strings.SplitSeq(string(out), "\x00") {
		key, value, _ := strings.Cut(strings.TrimPrefix(record, "submodule."), "\n")
		if name, ok := strings.CutSuffix(key, ".path"); ok {
			names[value] = name
		} else if name, ok := strings.CutSuffix(key, ".url"); ok {
			urls[name] = value
		}
	}
	out, err = c.repo().Output(ctx, "ls-tree", "-r", "-d", "-z", commit)
	var links []Link
	for record := range strings.SplitSeq(string(out), "\x00") {
		about, path, _ := strings.Cut(record, "\t")
		if pinned, is := strings.CutPrefix(about, "160000 commit "); is && names[path] != "" {
			links = append(links, Link{names[path], path, urls[names[path]], pinned})
		}
	}
	return links, err
}

var (
	remoteHead = regexp.MustCompile(`(?m)^ref: refs/heads/(\S+)\tHEAD$`)
	// notLetIn matches git's words for a repository that is missing, has moved or is closed to the credential.
	notLetIn = regexp.MustCompile(`not found|returned error: (30[1278]|40[134])|Authentication failed|could not read Username`)
)

// DefaultBranchAt asks a repository for its default branch through git.
func DefaultBranchAt(ctx context.Context, origin forge.Origin) (string, error) {
	nowhere := new(Copy).repo("http.extraHeader=" + origin.Header)
	nowhere.Env = append(nowhere.Env, "GIT_DIR="+os.DevNull)
	out, err := nowhere.Output(ctx, "ls-remote", "--symref", "--", origin.URL, "HEAD")
	if err != nil && notLetIn.MatchString(err.Error()) {
		return "", fmt.Errorf("%w: the submodule's repository is gone, or the hub's credential may not read it", forge.ErrForbidden)
	}
	if head := remoteHead.FindSubmatch(out); head != nil {
		return string(head[1]), nil
	}
	return "main", unavailable(err)
}

// FetchCommit brings in a commit that is on no branch or tag of the forge.
func (c *Copy) FetchCommit(ctx context.Context, source Source, commit string) error {
	from, err := source.Origin(ctx)
	if err != nil {
		return err
	}
	err = c.write(ctx, c.repo("http.extraHeader="+from.Header), []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", from.URL, commit})
	if err != nil && strings.Contains(err.Error(), "not our ref") {
		return fmt.Errorf("%w: the commit %s", forge.ErrGone, commit)
	}
	return unavailable(err)
}

// checkoutSubmodule checks the copy out as a submodule of a new checkout, which no
// command has had. The submodule has objects of its own, so a sandbox need not see the copy.
func (c *Copy) checkoutSubmodule(ctx context.Context, parent string, link Link) error {
	dir := filepath.Join(parent, link.Path)
	top, _ := filepath.EvalSymlinks(parent)
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != filepath.Join(top, link.Path) {
		return fmt.Errorf("%w: %q is not a folder of the checkout", forge.ErrRejected, link.Path)
	}
	clone := []string{"clone", "--quiet", "--no-hardlinks", "--no-checkout", "--template=", "--config", "leasehub.submodule=true"}
	if _, err := c.repo().Output(ctx, slices.Concat(clone, filterOptions, []string{"--", c.Dir, dir})...); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"checkout", "--quiet", "--force", "--detach", link.Commit},
		{"update-ref", "refs/remotes/leasehub/pinned", link.Commit}, // It needs no saving, even if it is on no branch.
	} {
		if _, err := (git.Repo{Dir: dir, Env: withoutFilters}).Output(ctx, args...); err != nil {
			return err
		}
	}
	_, err := git.Repo{Dir: parent}.Output(ctx, "config", "submodule."+link.Name+".url", link.URL)
	return err
}

// Parent is a Source that leads to its submodules.
type Parent interface {
	Source
	// Open returns the copy of a submodule, once that has the link's commit, and where it comes from.
	Open(context.Context, Link) (*Copy, Parent, error)
}

// Fill gives a new checkout of a commit, which no command has had, the contents of its LFS
// files and its submodules. It reports each part that cannot be had to lacking, and
// fails only if trying again may help.
func (c *Copy) Fill(ctx context.Context, from Parent, dir, commit string, lacking func(dir string, why error)) error {
	if err := c.fillLFS(ctx, from, dir); forge.Permanent(err) {
		lacking(dir, err)
	} else if err != nil {
		return err
	}
	if _, none := os.Lstat(filepath.Join(dir, ".gitmodules")); none != nil {
		return nil //nolint:nilerr // It has no submodules.
	}
	links, err := c.Links(ctx, commit)
	for i := 0; i < len(links) && err == nil; i++ {
		if err = fillSubmodule(ctx, from, dir, links[i], lacking); forge.Permanent(err) {
			lacking(filepath.Join(dir, links[i].Path), err)
			err = nil
		}
	}
	return err
}

func fillSubmodule(ctx context.Context, parent Parent, dir string, link Link, lacking func(string, error)) error {
	sub, from, err := parent.Open(ctx, link)
	if err != nil {
		return err
	}
	if err := sub.checkoutSubmodule(ctx, dir, link); err != nil {
		return err
	}
	return sub.Fill(ctx, from, filepath.Join(dir, link.Path), link.Commit, lacking)
}
