package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
)

// Refs are read from git's files and not through git: every request of a git client needs
// them several times, and starting a process costs more than all else that the hub does for it.

// refs returns the commit of each ref that is named, or lies below a prefix that ends in a slash.
// It reads the loose ones first, as git does, since packing writes a ref there before it removes it here.
func (c *Copy) refs(prefixes ...string) (map[string]string, error) {
	refs := make(map[string]string)
	for _, prefix := range prefixes {
		if err := c.readLoose(prefix, refs); err != nil {
			return nil, err
		}
	}
	packed, err := os.ReadFile(filepath.Join(c.Dir, "packed-refs"))
	if errors.Is(err, fs.ErrNotExist) {
		return refs, nil
	}
	for line := range strings.Lines(string(packed)) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if refs[name] == "" && slices.ContainsFunc(prefixes, func(prefix string) bool { return covers(prefix, name) }) {
			refs[name] = id
		}
	}
	return refs, err
}

func covers(prefix, name string) bool {
	return name == prefix || strings.HasSuffix(prefix, "/") && strings.HasPrefix(name, prefix)
}

func (c *Copy) readLoose(prefix string, into map[string]string) error {
	if !filepath.IsLocal(prefix) {
		return nil
	}
	return filepath.WalkDir(filepath.Join(c.Dir, prefix), func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".lock") {
			content, err = os.ReadFile(path)
		}
		if name := filepath.ToSlash(strings.TrimPrefix(path, filepath.Clean(c.Dir)+string(filepath.Separator))); len(content) > 0 && covers(prefix, name) {
			into[name] = strings.TrimSpace(string(content))
		}
		if errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil // There is no such ref, or it has just been packed or deleted.
	})
}

// Head returns the default branch and its commit.
func (c *Copy) Head() (forge.Branch, error) {
	content, err := os.ReadFile(filepath.Join(c.Dir, "HEAD"))
	if err != nil {
		return forge.Branch{}, err
	}
	head := forge.Branch{Name: strings.TrimPrefix(strings.TrimSpace(string(content)), "ref: refs/heads/")}
	if head.Commit, err = c.Tip(head.Name); err == nil && head.Commit == "" {
		err = fmt.Errorf("the branch %s has no commit", head.Name)
	}
	return head, err
}

// Tip returns the commit of one of the forge's branches, or "" if it has none of that name.
func (c *Copy) Tip(branch string) (string, error) {
	refs, err := c.refs("refs/heads/" + branch)
	return refs["refs/heads/"+branch], err
}

// Tips returns the commit of each of the forge's branches, by name.
func (c *Copy) Tips() (map[string]string, error) {
	refs, err := c.refs("refs/heads/")
	tips := make(map[string]string, len(refs))
	for ref, commit := range refs {
		tips[strings.TrimPrefix(ref, "refs/heads/")] = commit
	}
	return tips, err
}

// updateRefs carries out lines of git update-ref --stdin.
func (c *Copy) updateRefs(ctx context.Context, commands string) error {
	if commands == "" {
		return nil
	}
	return c.writing(ctx, func() error {
		_, err := c.repo().Feed(ctx, strings.NewReader(commands), "update-ref", "--stdin")
		return err
	})
}
