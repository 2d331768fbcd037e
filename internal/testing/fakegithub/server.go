// Package fakegithub is a stateful stand-in for GitHub's REST API, for tests. Of
// the GraphQL API it has only what concerns merge queues and who edited an issue.
//
// It serves on loopback at an Enterprise server's paths, with GitHub's paging,
// ETags, rate limits and errors. Its own tests check each kind of reply against
// GitHub's OpenAPI description. What the hub never asks the API to do, such as
// deleting an issue or renaming a repository, is a method of [Repo]. Commits
// live in a real git repository; merging them takes git 2.38 or later.
package fakegithub

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"
)

// apiPath is where an Enterprise server has its API.
const apiPath = "/api/v3"

// Server is one GitHub. It is safe for concurrent use.
type Server struct {
	// URL is the server's address, without /api/v3.
	URL string

	storageURL string // of the host that has the logs and the LFS objects

	// mu guards all state, that of the repositories too, for a whole request.
	mu       sync.Mutex
	lastID   int64
	skew     time.Duration
	stopped  time.Time // where its clock stands, if it does
	repos    []*Repo
	accounts map[string]account // by token
	apps     map[int64]app      // by installation
	appsLack []Permission
	limits   limits

	lfsObjects map[string][]byte // by their path on the storage host

	withoutDependencies bool
}

// New starts a server with no repositories, and stops it when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		lastID:     1000, // so that no id passes for an issue's number
		apps:       map[int64]app{},
		lfsObjects: map[string][]byte{},
		accounts: map[string]account{
			Token:         {login: "hub", scopes: new("repo, workflow")},
			PersonToken:   {login: "person", unmetered: true, admin: true},
			ReadOnlyToken: {login: "reader", denyWrites: forbidden},
			UnscopedToken: {login: "reader", denyWrites: notFound},
		},
	}
	server := httptest.NewUnstartedServer(s.routes())
	s.URL = "http://" + server.Listener.Addr().String()
	storage := httptest.NewServer(http.HandlerFunc(s.serveStorage))
	s.storageURL = storage.URL
	server.Start()
	t.Cleanup(func() {
		server.Close()
		storage.Close()
		for _, r := range s.repos {
			if err := os.RemoveAll(r.objects.Dir); err != nil {
				t.Error(err)
			}
		}
	})
	return s
}

// Advance moves the server's clock, which may go back too.
func (s *Server) Advance(d time.Duration) {
	s.locked(func() { s.skew += d })
}

// StopClock makes the server's clock stand at a time, so that it can follow a fake one.
func (s *Server) StopClock(at time.Time) {
	s.locked(func() { s.stopped = at })
}

// DropDependencies makes this an Enterprise Server from before issue dependencies.
func (s *Server) DropDependencies() {
	s.locked(func() { s.withoutDependencies = true })
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", s.serve(func(*call) reply { return notFound }))
	mux.HandleFunc("GET /{owner}/{repo}/info/refs", s.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/info/lfs/objects/batch", s.serveBatch)
	mux.HandleFunc("POST /{owner}/{repo}/git-upload-pack", s.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/"+pushService, s.serveGit)
	mux.Handle("POST "+apiPath+"/app/installations/{installation}/access_tokens", s.serve(s.createInstallationToken))
	mux.Handle("GET "+apiPath+"/app", s.serve(s.getApp))
	mux.Handle("GET "+apiPath+"/user", s.serve(s.authenticated(s.getUser)))
	mux.Handle("POST "+graphPath, s.serve(s.admitted(s.serveGraph)))
	for _, route := range []struct {
		method, path string
		handle       handler
	}{
		{http.MethodGet, "", getRepository},
		{http.MethodGet, "/labels", listLabels},
		{http.MethodPost, "/labels", createLabel},
		{http.MethodGet, "/issues", listIssues},
		{http.MethodPost, "/issues", createIssue},
		{http.MethodGet, "/issues/{number}", onIssue(getIssue)},
		{http.MethodPatch, "/issues/{number}", onIssue(editIssue)},
		{http.MethodPost, "/issues/{number}/labels", onIssue(addLabels)},
		{http.MethodDelete, "/issues/{number}/labels/{name}", onIssue(removeLabel)},
		{http.MethodGet, "/issues/{number}/dependencies/blocked_by", onIssue(listBlockers)},
		{http.MethodPost, "/issues/{number}/sub_issues", onIssue(addSubIssue)},
		{http.MethodPost, "/issues/{number}/comments", onIssue(createComment)},
		{http.MethodGet, "/issues/{number}/{id}", commentsOrComment},
		{http.MethodPatch, "/issues/comments/{id}", onComment(editComment)},
		{http.MethodDelete, "/issues/comments/{id}", onComment(deleteComment)},

		{http.MethodGet, "/branches", listBranches},
		{http.MethodGet, "/branches/{branch}", getBranch},
		{http.MethodGet, "/branches/{branch}/protection", getProtection},
		{http.MethodGet, "/rules/branches/{branch}", listRules},
		{http.MethodGet, "/collaborators/{login}/permission", getPermission},
		{http.MethodGet, "/actions/jobs/{id}/logs", needs(Actions, redirectToLog)},
		{http.MethodGet, "/actions/runs", needs(Actions, listWorkflowRuns)},
		{http.MethodGet, "/actions/runs/{id}/jobs", needs(Actions, listJobs)},
		{http.MethodGet, "/git/ref/{ref...}", getRef},
		{http.MethodPost, "/git/refs", createRef},
		{http.MethodPatch, "/git/refs/{ref...}", updateRef},
		{http.MethodGet, "/git/tags/{sha}", getTag},
		{http.MethodGet, "/git/blobs/{sha}", onlyAs("raw", getBlob)},
		{http.MethodPost, "/git/blobs", createBlob},
		{http.MethodGet, "/git/trees/{sha}", getTree},
		{http.MethodPost, "/git/trees", createTree},
		{http.MethodGet, "/git/commits/{sha}", getCommit},
		{http.MethodPost, "/git/commits", createCommit},
		{http.MethodGet, "/commits/{sha}", onlyAs("sha", getCommitID)},
		{http.MethodGet, "/commits/{sha}/check-runs", needs(Checks, listCheckRuns)},
		{http.MethodGet, "/commits/{sha}/status", needs(Statuses, getCombinedStatus)},
		{http.MethodGet, "/compare/{basehead}", onlyAs("diff", compareCommits)},

		{http.MethodGet, "/pulls", listPulls},
		{http.MethodPost, "/pulls", createPull},
		{http.MethodGet, "/pulls/{number}", onPull(getPull)},
		{http.MethodPatch, "/pulls/{number}", onPull(editPull)},
		{http.MethodGet, "/pulls/{number}/reviews", onPull(listReviews)},
		{http.MethodPost, "/pulls/{number}/reviews", onPull(createReview)},
		{http.MethodPost, "/statuses/{sha}", needs(Statuses, createStatus)},
		{http.MethodGet, "/pulls/{number}/comments", onPull(listLineComments)},
		{http.MethodGet, "/pulls/{number}/files", onPull(listPullFiles)},
		{http.MethodPut, "/pulls/{number}/merge", onPull(mergePull)},
	} {
		// Link and Location headers name a repository by its id.
		for _, repo := range []string{"/repos/{owner}/{repo}", "/repositories/{repoID}"} {
			mux.Handle(route.method+" "+apiPath+repo+route.path, s.serve(s.authenticated(s.onRepo(route.handle))))
		}
	}
	return mux
}

// commentsOrComment tells issues/N/comments from issues/comments/ID, two
// patterns that a ServeMux refuses to hold together.
func commentsOrComment(c *call) reply {
	switch {
	case c.PathValue("number") == "comments":
		return onComment(getComment)(c)
	case c.PathValue("id") == "timeline":
		return onIssue(listTimeline)(c)
	case c.PathValue("id") == "comments":
		return onIssue(listComments)(c)
	}
	return notFound
}

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// now counts whole seconds, as GitHub does.
func (s *Server) now() time.Time {
	return cmp.Or(s.stopped, time.Now()).Add(s.skew).UTC().Truncate(time.Second)
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}
