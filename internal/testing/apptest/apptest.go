// Package apptest builds a hub's services in the test's own process, with no transport,
// for the tests of a service that needs its neighbours.
//
// No background work runs until a test asks for it with [Hub.Go], so a test can take
// that work one step at a time.
package apptest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/app"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Hub is the services of a hub that has one project. It has no Program, so no task starts.
type Hub struct {
	*app.Whole
	// Forge is the project's repository, whose main branch holds README.md.
	Forge *forgetest.Repo
	// Each of these has a token that is named after its role.
	Worker, Manager, Admin coordinator.Caller

	t testing.TB
}

// New builds a hub on SQLite, from the default config with any edits.
func New(t testing.TB, kind config.Forge, edits ...func(*config.Config)) *Hub {
	t.Helper()
	return On(t, storetest.SQLite(t), kind, edits...)
}

// On is New on a given database.
func On(t testing.TB, db *store.DB, kind config.Forge, edits ...func(*config.Config)) *Hub {
	t.Helper()
	h := &Hub{Forge: forgetest.NewWithFiles(t, kind, db), t: t}
	cfg := config.Defaults()
	cfg.DataDir, cfg.Projects = testenv.TempDir(t), []config.ProjectConfig{h.Forge.Config}
	for _, edit := range edits {
		edit(cfg)
	}
	var err error
	h.Whole, err = app.Open(t.Context(), app.Options{DB: db, Config: cfg, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}, "", "")
	h.OK(err)
	h.Worker, h.Manager, h.Admin = h.Caller("worker", coordinator.Worker), h.Caller("manager", coordinator.Manager), h.Caller("admin", coordinator.Admin)
	return h
}

// OK fails the test on an error.
func (h *Hub) OK(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Refused fails the test unless err is a refusal with the code.
func (h *Hub) Refused(err error, code api.Code) {
	h.t.Helper()
	if !errors.Is(err, code) {
		h.t.Fatalf("got %v, want the refusal %s", err, code)
	}
}

// Caller makes a token that reaches every project.
func (h *Hub) Caller(name string, role coordinator.Role) coordinator.Caller {
	h.t.Helper()
	secret, err := h.Tokens.Create(h.t.Context(), auth.Spec{Name: name, Role: role})
	h.OK(err)
	caller, err := h.Tokens.Authenticate(h.t.Context(), secret)
	h.OK(err)
	return caller
}

// Project returns the project of Forge.
func (h *Hub) Project() *projects.Project {
	h.t.Helper()
	p, err := h.Registry.Get(h.Forge.Config.Name)
	h.OK(err)
	return p
}

// Go runs background work, such as h.Run or h.Publish.Run, until the test ends or stop is called.
func (h *Hub) Go(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(h.t.Context())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	h.t.Cleanup(stop)
	return stop
}

// Claim opens an issue and leases it to Worker.
func (h *Hub) Claim() publish.Holder {
	h.t.Helper()
	return h.ClaimIssue(h.Forge.Open(h.t, "status:queued"))
}

// ClaimIssue leases an issue to Worker.
func (h *Hub) ClaimIssue(number int) publish.Holder {
	h.t.Helper()
	claim, err := h.Coordinator.ClaimIssue(h.t.Context(), h.Worker, h.Project().Name, number, coordinator.ClaimOptions{})
	h.OK(err)
	holder, err := h.Publish.Hold(h.t.Context(), h.Worker, h.Project(), claim.LeaseID)
	h.OK(err)
	return holder
}

// Issue returns the hub's view of an issue.
func (h *Hub) Issue(number int) *coordinator.IssueDetail {
	h.t.Helper()
	issue, err := h.Coordinator.GetIssue(h.t.Context(), h.Manager, h.Project().Name, number)
	h.OK(err)
	return issue
}

// Commit makes a commit of one file in the hub's copy, on top of the holder's branch, and
// moves no branch. Old is where that branch is, if it exists.
func (h *Hub) Commit(holder publish.Holder, path, content string) (old, commit string) {
	h.t.Helper()
	ctx := h.t.Context()
	b, err := h.Publish.Read(ctx, holder.ProjectKey, holder.IssueNumber)
	if errors.Is(err, api.NotReady) {
		b, err = h.Publish.Fetch(ctx, holder.Project, holder.IssueNumber)
	}
	h.OK(err)
	parent := cmp.Or(b.Commit(), b.Base.Commit)
	tree, err := b.Copy.TreeWith(ctx, parent, path, content)
	h.OK(err)
	commit, err = b.Copy.Commit(ctx, tree, holder.Caller.Name, "Write "+path+" on "+b.Name, parent)
	h.OK(err)
	return b.Commit(), commit
}

// Push has the hub accept such a commit. The forge gets it only while Publish.Run runs.
func (h *Hub) Push(holder publish.Holder, path, content string) (commit string) {
	h.t.Helper()
	old, commit := h.Commit(holder, path, content)
	h.OK(h.Publish.Accept(h.t.Context(), holder, old, commit))
	return commit
}

// AwaitPull returns the pull request of a completed issue, or 0 if its work has met an
// obstacle. A completion waits only some seconds for it.
func (h *Hub) AwaitPull(issue int) (number int) {
	h.t.Helper()
	testenv.Eventually(h.t, func() error {
		b, opened, err := h.HandIn.Pulls.Await(h.t.Context(), h.Project().Key, issue)
		if number = opened; err == nil && b.State != branches.Delivered && b.Problem == "" {
			return errors.New(b.Describe())
		}
		return err
	})
	return number
}
