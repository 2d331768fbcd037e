// Package worktree keeps the hub's copy of each repository, and the checkouts that
// runs make of it.
//
// A worktree is a git clone --shared of the copy, so no object of the copy is ever dropped. Once
// a command has had a worktree, git runs on it only inside the sandbox: on the host
// it would execute whatever had been planted in the hooks or the configuration.
// Commits leave the sandbox as a bundle, which is only data.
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
	"sync"

	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/identity"
)

// Copies is the hub's copies of all repositories. There must be one value for each folder.
type Copies struct {
	Dir string
	// Disk is the reserve that no fetch, push or repacking may use up.
	Disk disk.Reserve

	byName sync.Map
}

// Of returns a project's copy, which is empty until it is first fetched.
func (c *Copies) Of(project identity.Key) *Copy { return c.at(string(project), nil) }

// at returns the one value for the copy of a name, which is its path in the folder.
func (c *Copies) at(name string, parent *Copy) *Copy {
	found, _ := c.byName.LoadOrStore(name, &Copy{Dir: filepath.Join(c.Dir, name+".git"), parent: parent, disk: c.Disk})
	return found.(*Copy)
}

// Copy is the hub's bare copy of one repository. Its branches and tags are the
// forge's; what the hub itself keeps lies below refs/leasehub.
type Copy struct {
	Dir string

	parent *Copy // whose objects a quarantine borrows
	disk   disk.Reserve

	// remote is held to fetch or push, so that no fetch undoes the note of a later push.
	remote  sync.Mutex
	fetches fetchState

	download sync.Mutex // held to fetch LFS objects

	mu           sync.Mutex
	writers      int
	present      map[string]bool // commits that it is known to have
	detached     context.Context
	stopDetached context.CancelFunc
}

// networkSettings are the variables of the hub that git needs to reach a forge.
var networkSettings = []string{
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO",
}

// repo returns the copy with settings, each as key=value. They travel in the
// environment, so a credential is in no command line and no file.
func (c *Copy) repo(settings ...string) git.Repo {
	settings = append([]string{
		"gc.auto=0", "maintenance.auto=false", "core.fsync=committed", "core.logAllRefUpdates=true", "init.defaultRefFormat=files",
		"http.followRedirects=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=60",
	}, settings...)
	env := []string{fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings))}
	for i, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	for _, name := range networkSettings {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return git.Repo{Dir: c.Dir, Env: env}
}

// writing runs fn, which writes to the copy. Git keeps concurrent writes apart.
func (c *Copy) writing(ctx context.Context, fn func() error) error {
	err := c.countWriter(ctx, +1)
	if err == nil {
		err = fn()
	}
	return errors.Join(err, c.countWriter(ctx, -1))
}

func (c *Copy) countWriter(ctx context.Context, change int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writers += change
	err := errors.Join(os.MkdirAll(c.Dir, 0o700), git.MarkActivity(c.Dir, c.writers == 0))
	if _, missing := os.Stat(filepath.Join(c.Dir, "HEAD")); missing != nil && err == nil {
		_, err = c.repo().Output(ctx, "init", "--quiet", "--bare", "--template=")
	}
	if c.parent != nil && change > 0 && err == nil {
		err = c.linkParent()
	}
	return err
}

// receiving is writing for an amount that is not known beforehand. What does not fit is a [disk.ErrFull].
func (c *Copy) receiving(ctx context.Context, fn func(context.Context) error) error {
	if c.disk.Dir == "" { // It is a runner's, whose disk is not the hub's.
		return c.writing(ctx, func() error { return fn(ctx) })
	}
	err := c.writing(ctx, func() error { return c.disk.Guard(ctx, fn) })
	if errors.Is(err, disk.ErrFull) {
		_ = c.RemoveLeftovers(context.WithoutCancel(ctx)) // The next upkeep tries again.
	}
	return err
}

// write runs git commands on the copy, stopping at the first that fails.
func (c *Copy) write(ctx context.Context, repo git.Repo, commands ...[]string) error {
	return c.receiving(ctx, func(ctx context.Context) (err error) {
		for i := 0; i < len(commands) && err == nil; i++ {
			_, err = repo.Output(ctx, commands[i]...)
		}
		return err
	})
}

// Checkout makes a worktree in dir, on a branch that starts at a commit.
func (c *Copy) Checkout(ctx context.Context, dir, branch, commit, author string) error {
	_, err := c.repo().Output(ctx, slices.Concat([]string{"clone", "--quiet", "--shared", "--no-checkout", "--template="}, filterOptions,
		[]string{"--config", "user.name=" + author, "--config", "user.email=" + email, "--config", "core.quotePath=false", "--", c.Dir, dir})...)
	if err != nil {
		return err
	}
	// A relative path holds both on the host and in the sandbox.
	objects := filepath.Join(dir, ".git", "objects")
	shared, err := filepath.Rel(objects, filepath.Join(c.Dir, "objects"))
	if err == nil {
		err = os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(shared+"\n"), 0o600)
	}
	if err == nil {
		_, err = git.Repo{Dir: dir, Env: withoutFilters}.Output(ctx, "checkout", "--quiet", "--force", "-B", branch, commit)
	}
	return err
}

// take copies the objects of a ref from a bundle or a repository, and points a ref of
// the copy at it unless that is empty.
func (c *Copy) take(ctx context.Context, source, from, to string) error {
	return c.write(ctx, c.repo(), []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", source, "+" + from + ":" + to})
}

// Keep points a ref below refs/leasehub at a commit.
func (c *Copy) Keep(ctx context.Context, ref, commit string) error {
	return c.KeepAll(ctx, map[string]string{ref: commit})
}

// KeepAll is Keep for the commits of several refs. It moves all of them or none.
func (c *Copy) KeepAll(ctx context.Context, commits map[string]string) error {
	kept, _ := c.refs(slices.Collect(maps.Keys(commits))...) // Git says what is wrong with them.
	var updates strings.Builder
	for ref, commit := range commits {
		if kept[ref] != commit {
			fmt.Fprintln(&updates, "update", ref, commit)
		}
	}
	return c.updateRefs(ctx, updates.String())
}
