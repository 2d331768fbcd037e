// Package worktree keeps the hub's copy of each repository, and the checkouts that
// runs make of it.
//
// A worktree is a git clone --shared of the copy, so the copy is never pruned. Once
// a command has had a worktree, git runs on it only inside the sandbox: on the host
// it would execute whatever had been planted in the hooks or the configuration.
// Commits leave the sandbox as a bundle, which is only data.
package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/git"
)

// Copy is the hub's bare copy of one repository. There must be one value for each folder.
type Copy struct {
	Dir string

	mu        sync.Mutex // held while the copy is written to
	fetchedAt time.Time  // when the last fetch began
	fetchErr  error
}

// networkSettings are the variables of the hub that git needs to reach a forge.
var networkSettings = []string{
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO",
}

// repo returns the copy with settings, each as key=value. They travel in the
// environment, so a credential is in no command line and no file.
func (c *Copy) repo(settings ...string) git.Repo {
	settings = append(settings, "gc.auto=0", "maintenance.auto=false", "http.followRedirects=false")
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

// Activity returns a text that changes whenever the hub begins or ends a write to
// the copy in dir, and whether none is under way. Supervisors read it.
func Activity(dir string) (mark string, idle bool) {
	content, _ := os.ReadFile(dir + ".activity")
	return string(content), strings.HasPrefix(string(content), "idle")
}

// write runs git commands on the copy, stopping at the first that fails. The caller holds c.mu.
func (c *Copy) write(ctx context.Context, repo git.Repo, commands ...[]string) error {
	mark := func(state string) error { return os.WriteFile(c.Dir+".activity", []byte(state+" "+rand.Text()), 0o600) }
	err := errors.Join(os.MkdirAll(c.Dir, 0o700), mark("busy"))
	if _, missing := os.Stat(filepath.Join(c.Dir, "HEAD")); missing != nil {
		commands = append([][]string{{"init", "--quiet", "--bare", "--template="}}, commands...)
	}
	for i := 0; i < len(commands) && err == nil; i++ {
		_, err = repo.Output(ctx, commands[i]...)
	}
	return errors.Join(err, mark("idle"))
}

// Fetch brings the copy's branches and tags up to date with origin, which it asks
// for only if need be: calls that wait together share one fetch.
func (c *Copy) Fetch(ctx context.Context, origin func(context.Context) (forge.Origin, error)) error {
	asked := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fetchedAt.After(asked) {
		return c.fetchErr
	}
	c.fetchedAt = time.Now()
	from, err := origin(ctx)
	if err == nil {
		err = c.write(ctx, c.repo("http.extraHeader="+from.Header, "fetch.unpackLimit=1000"),
			[]string{"fetch", "--quiet", "--prune", "--update-shallow", "--no-write-fetch-head", "--", from.URL, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"},
			[]string{"symbolic-ref", "HEAD", "refs/heads/" + from.DefaultBranch},
			[]string{"pack-refs", "--all"})
	}
	c.fetchErr = err
	return err
}

// Head returns the default branch and its commit.
func (c *Copy) Head(ctx context.Context) (forge.Branch, error) {
	out, err := c.repo().Output(ctx, "rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD")
	commit, name, _ := strings.Cut(strings.TrimSpace(string(out)), "\nrefs/heads/")
	return forge.Branch{Name: name, Commit: commit}, err
}

// Checkout makes a worktree in dir, on a branch that starts at the copy's branch of
// that name if there is one, and otherwise at base.
func (c *Copy) Checkout(ctx context.Context, dir, branch, base, author string) error {
	if out, err := c.repo().Output(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch); err == nil {
		base = strings.TrimSpace(string(out))
	}
	_, err := c.repo().Output(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--template=",
		"--config", "user.name="+author, "--config", "user.email=leasehub@localhost", "--", c.Dir, dir)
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
		_, err = git.Repo{Dir: dir}.Output(ctx, "checkout", "--quiet", "--force", "-B", branch, base)
	}
	return err
}

// keep points a ref of the copy at the commit of a bundle that save made.
func (c *Copy) keep(ctx context.Context, bundle, ref string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.write(ctx, c.repo("core.fsync=committed"), []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", bundle, "+refs/saved:" + ref})
}
