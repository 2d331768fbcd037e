// Package gateway serves each project's repository to stock git at /git/PROJECT.git,
// with a lease's id as the user name and a hub token as the password.
//
// Git itself does the talking, on a view of the hub's copy that is made for
// the one request. So a push changes nothing by itself: its reply is held back until
// package publish has accepted the commit under the lease, and is a refusal otherwise.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/app"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/code/submodule"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/serve/refusal"
	"github.com/leasehub/leasehub/projects"
)

// reviewBranch shows a reviewer its pinned commit, which may be a fork's. The forge has no such branch.
const reviewBranch = "leasehub/review"

// Gateway serves all below /git/.
type Gateway struct {
	*app.App
	capabilities atomic.Pointer[[]byte] // see greet
}

// New returns the gateway to an app's copies of repositories.
func New(a *app.App) *Gateway { return &Gateway{App: a} }

// Address returns where the sender of a request reaches the hub.
func Address(publicURL string, r *http.Request) string {
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	return cmp.Or(publicURL, scheme+r.Host)
}

// A session is one authenticated request.
type session struct {
	*Gateway
	w       http.ResponseWriter
	r       *http.Request
	caller  coordinator.Caller
	leaseID string
	project *projects.Project
	path    string // within the repository

	repo                    submodule.Repository // the project's own, or one of its submodules
	inSubmodule, wantsSetup bool
}

// ServeHTTP implements [http.Handler].
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if g.WrongReplica != nil {
		api.WriteError(w, http.StatusMisdirectedRequest, refusal.Of(g.Log, r.URL.Path, g.WrongReplica)) // Git prints it.
		return
	}
	s := &session{Gateway: g, w: w, r: r}
	if err := s.serve(r.Context()); err != nil {
		refusal.Send(w, refusal.Basic, s.explain(err)) // Git prints a reply in plain text.
	}
}

func (s *session) serve(ctx context.Context) (err error) {
	var token string
	if s.leaseID, token, _ = s.r.BasicAuth(); token == "" {
		return api.NewError(api.Unauthorized, "the request has no password", "Give your lease_id as the user name and your hub token as the password")
	}
	if s.caller, err = s.Tokens.Authenticate(ctx, token); err != nil {
		return err
	}
	if !s.Throttle.Admit(s.w, s.caller) {
		return nil // It has answered.
	}
	name, path, _ := strings.Cut(strings.TrimPrefix(s.r.URL.Path, "/git/"), "/")
	if s.project, err = s.findProject(ctx, strings.TrimSuffix(name, ".git")); err != nil {
		return err
	}

	s.path, s.repo = "/"+path, submodule.Top(s.Copies, s.Registry, s.project, s.caller)
	switch err := s.descend(ctx); {
	case err != nil:
		return err
	case strings.HasPrefix(s.path, lfsPath):
		s.serveLFS(ctx)
		return nil
	case s.inSubmodule || s.wantsSetup:
		return s.serveReadOnly(ctx)
	}
	switch s.r.Method + " " + s.path + " " + s.r.URL.Query().Get("service") {
	case "GET /info/refs git-upload-pack":
		// Reading needs no lease, but naming a live one renews it.
		_, unleased := s.Publish.Hold(ctx, s.caller, s.project, s.leaseID)
		if errors.Is(unleased, coordinator.ErrReviewing) {
			_, unleased = s.Coordinator.KeepAlive(ctx, s.caller, s.leaseID, coordinator.Usage{})
		}
		return s.advertise(ctx, unleased == nil)
	case "GET /info/refs git-receive-pack":
		if _, err := s.Publish.Hold(ctx, s.caller, s.project, s.leaseID); err != nil {
			return err
		}
		if err := s.CheckRoom(); err != nil {
			return err
		}
		return s.advertise(ctx, true)
	case "POST /git-upload-pack ":
		return s.relay(ctx)
	case "POST /git-receive-pack ":
		return s.push(ctx)
	}
	return api.NewError(api.NotFound, "this address is only for git", "Pass it to git clone")
}

// findProject takes the lease's project for a name that is unknown, since a clone keeps
// the name that its project had when it was made.
func (s *session) findProject(ctx context.Context, name string) (*projects.Project, error) {
	if _, unknown := s.Registry.Get(name); unknown != nil {
		if lease, none := s.Coordinator.GetLease(ctx, s.caller, s.leaseID); none == nil {
			name = lease.Project
		}
	}
	return s.Coordinator.ProjectToWrite(s.caller, coordinator.Worker, name)
}

// maxAge is how old the hub's copy may be when a request is answered from it. That is well
// within the time that a person's other changes take to be seen.
func (s *session) maxAge() time.Duration { return min(s.Config.PollInterval/6, 5*time.Second) }

// advertise lists the refs, as the forge had them a moment ago or, if it does not answer, as it last
// had them. For the first fetch it waits as long as git does.
func (s *session) advertise(ctx context.Context, leased bool) (unfetched error) {
	repo := s.Copies.Of(s.project.Key)
	switch _, never := repo.Head(); {
	case never == nil:
		unfetched = repo.Refresh(ctx, s.project, s.maxAge(), publish.FetchTimeout)
	case leased:
		unfetched = repo.FetchForWork(ctx, s.project, math.MaxInt64)
	default:
		unfetched = repo.Fetch(ctx, s.project)
	}
	if _, err := repo.Head(); unfetched != nil && err != nil {
		return api.FromForge(unfetched)
	}
	return s.relay(ctx)
}

func (s *session) view(ctx context.Context, service string) (*worktree.View, error) {
	if s.inSubmodule || s.wantsSetup {
		return s.readOnlyView(ctx)
	}
	var own coordinator.LeaseInfo
	if lease, none := s.Coordinator.GetLease(ctx, s.caller, s.leaseID); none == nil && lease.ProjectKey == s.project.Key {
		own = *lease
	}
	overlay, err := s.Publish.Overlay(ctx, s.project.Key, own.IssueNumber)
	if err != nil {
		return nil, err
	}
	if own.Reviews != "" {
		overlay[reviewBranch] = own.Reviews
	}
	repo := s.Copies.Of(s.project.Key)
	if service == receivePack {
		return repo.PushView(overlay, "receive.fsckObjects=true", "receive.hideRefs=refs/leasehub")
	}
	return repo.View(overlay, "uploadpack.allowFilter=true", "uploadpack.allowReachableSHA1InWant=true")
}

// explain words an error for git. Once git has left, whatever broke off is no failure.
func (s *session) explain(err error) *api.Error {
	return refusal.Of(s.Log, s.r.URL.Path, cmp.Or(s.r.Context().Err(), err))
}
