package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/git"
)

// AttemptRefs is where the copy keeps the last commit of each attempt at an issue.
const AttemptRefs = "refs/leasehub/issues/"

// View is a repository made for one request of a git client. It has the copy's
// objects, and refs of its own.
type View struct {
	git.Repo
	copy *Copy
}

// View returns a view of the forge's branches and tags and of the attempts, with some
// branches added or moved. The caller must Close it.
func (c *Copy) View(branches map[string]string, settings ...string) (*View, error) {
	return c.view([]string{"refs/heads/", "refs/tags/", AttemptRefs}, branches, settings)
}

// PushView is View without the attempts, all of which git would read to check each push.
func (c *Copy) PushView(branches map[string]string, settings ...string) (*View, error) {
	return c.view([]string{"refs/heads/", "refs/tags/"}, branches, settings)
}

func (c *Copy) view(prefixes []string, branches map[string]string, settings []string) (*View, error) {
	refs, err := c.refs(prefixes...)
	if err != nil {
		return nil, err
	}
	for name, commit := range branches {
		refs["refs/heads/"+name] = commit
	}
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintln(&packed, refs[name], name)
	}

	dir, err := os.MkdirTemp(filepath.Dir(c.Dir), viewPrefix)
	if err != nil {
		return nil, err
	}
	v := &View{c.repo(append(settings, "receive.autogc=false", "core.fsync=objects", "core.logAllRefUpdates=false")...), c}
	// Without paranoia, a commit that the copy has lost is left out, and does not fail every fetch.
	v.Dir, v.Env = dir, append(v.Env, "GIT_OBJECT_DIRECTORY="+filepath.Join(c.Dir, "objects"), "GIT_REF_PARANOIA=0")
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "packed-refs"), []byte(packed.String()), 0o600))
	for _, name := range []string{"HEAD", "config", "shallow"} {
		if content, missing := os.ReadFile(filepath.Join(c.Dir, name)); missing == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
	}
	if err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// Receive runs a push to the view, whose objects go straight into the copy, and are on disk
// once git has found them whole. It reports whether the push has moved a branch to a commit.
func (v *View) Receive(ctx context.Context, branch, commit string, push func(context.Context) error) (moved bool, err error) {
	if err := v.copy.receiving(ctx, push); err != nil {
		return false, err
	}
	at, _ := os.ReadFile(filepath.Join(v.Dir, "refs", "heads", branch)) // Only a push makes this file.
	if moved = strings.TrimSpace(string(at)) == commit; moved {
		v.copy.remember(commit)
	}
	return moved, nil
}

// Close removes the view.
func (v *View) Close() error { return os.RemoveAll(v.Dir) }

const viewPrefix = ".view"

// RemoveViews removes the views that a crash has left. None may be in use.
func (c *Copies) RemoveViews() error {
	left, err := filepath.Glob(filepath.Join(c.Dir, viewPrefix+"*"))
	for _, dir := range left {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// Offer adds a ref to the view that points at a blob.
func (v *View) Offer(ctx context.Context, ref, content string) error {
	return v.copy.writing(ctx, func() error {
		blob, err := v.Feed(ctx, strings.NewReader(content), "hash-object", "-w", "--stdin")
		if err == nil {
			_, err = v.Output(ctx, "update-ref", ref, strings.TrimSpace(string(blob)))
		}
		return err
	})
}
