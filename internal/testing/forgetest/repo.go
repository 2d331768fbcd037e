// Package forgetest gives a test a repository of its own on any kind of forge:
// a real Gitea, the stand-in for GitHub, or the local backlog.
package forgetest

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/gitea"
	"github.com/leasehub/leasehub/forge/github"
	"github.com/leasehub/leasehub/forge/local"
	"github.com/leasehub/leasehub/internal/testing/fakegithub"
	"github.com/leasehub/leasehub/store"
)

// Kinds lists every kind of forge.
var Kinds = []config.Forge{config.Gitea, config.GitHub, config.Local}

// Repo is a repository that belongs to one test.
type Repo struct {
	// Config is the repository as a project of the hub. Its URL is the Proxy's.
	Config config.ProjectConfig

	// Tracker bypasses the Proxy, to act as a person and to check results.
	Tracker forge.IssueTracker

	// Reader, Writer and Pulls bypass the Proxy too. On Local the last two are
	// nil, and so is Reader unless the repository comes from NewWithFiles.
	Reader forge.RepoReader
	Writer forge.RepoWriter
	Pulls  forge.PullRequestManager

	// Proxy lies between the hub and the forge. It is nil on Local.
	Proxy *Proxy

	// GitHub is the repository on the stand-in, and nil on other forges. The
	// limits set on its Server spare Tracker.
	GitHub *fakegithub.Repo

	// Gitea reaches the server as its administrator, and is nil on other forges.
	Gitea *Gitea

	mu       sync.Mutex
	reviewer *sdk.Client // on Gitea, once first needed
}

// Remote is a client of a forge that has every contract, but for the [forge.MergeQueue]
// that only GitHub's has.
type Remote interface {
	forge.IssueTracker
	forge.RepoReader
	forge.RepoWriter
	forge.PullRequestManager
	forge.Identifier
	forge.RuleReader
	forge.ReviewReader
	forge.CheckLogReader
}

// New makes a repository with a name of its own and no issues. Only Local needs
// db. The test is skipped if the forge's server is not to be had.
func New(t testing.TB, kind config.Forge, db *store.DB) *Repo {
	t.Helper()
	return create(t, kind, db, false)
}

func create(t testing.TB, kind config.Forge, db *store.DB, withFiles bool) *Repo {
	t.Helper()
	name := uniqueName("repo")
	r := &Repo{Config: config.ProjectConfig{Name: name, Repo: name, Forge: kind, Phase: config.Development}}
	var (
		direct Remote
		err    error
	)
	switch kind {
	case config.Gitea:
		r.Gitea = NewGitea(t)
		r.Gitea.createRepo(t, giteaAdmin, name, withFiles)
		r.Proxy = NewProxy(t, r.Gitea.URL)
		r.Config.Owner, r.Config.GiteaURL, r.Config.GiteaToken = giteaAdmin, r.Proxy.URL, config.Secret(r.Gitea.Token)
		direct, err = gitea.New(gitea.Options{URL: r.Gitea.URL, Token: r.Gitea.Token, Owner: giteaAdmin, Repo: name})
	case config.GitHub:
		const owner = "acme"
		server := fakegithub.New(t)
		r.GitHub = server.CreateRepo(owner, name)
		r.Proxy = NewProxy(t, server.URL)
		r.Config.Owner, r.Config.GitHubURL, r.Config.GitHubToken = owner, r.Proxy.URL, fakegithub.Token
		direct, err = github.New(github.Options{URL: server.URL, Token: fakegithub.PersonToken, Owner: owner, Repo: name})
	case config.Local:
		r.Config.Owner = "local"
		r.Tracker = local.New(db, name)
		return r
	default:
		t.Fatalf("no such kind of forge: %q", kind)
	}
	must(t, err)
	r.Tracker, r.Reader, r.Writer, r.Pulls = direct, direct, direct, direct
	return r
}

// NewWithFiles is New for a test that touches files. On every forge the repository
// then has a main branch, whose one commit holds README.md.
func NewWithFiles(t testing.TB, kind config.Forge, db *store.DB) *Repo {
	t.Helper()
	r := create(t, kind, db, true)
	if kind == config.Local {
		r.Config.Path = initBare(t).Dir
		r.Reader = local.NewRepo(r.Config.Path)
		r.Commit(t, "main", map[string]string{"README.md": "# " + r.Config.Repo + "\n\n"})
	}
	return r
}

// pacedPath ends an address as those of GHE.com do. The Proxy takes it off again.
const pacedPath = "/stand-in.ghe.com"

// Pace changes Config so that a hub keeps to github.com's limits on the stand-in.
func (r *Repo) Pace() { r.Config.GitHubURL += pacedPath }

// Client returns a new tracker made from Config, as the hub would make it. Its
// requests go through the Proxy. On Local it is Tracker.
func (r *Repo) Client(t testing.TB) forge.IssueTracker {
	t.Helper()
	if r.Config.Forge == config.Local {
		return r.Tracker
	}
	return r.Remote(t)
}

// Remote is Client with every contract. It skips the test on Local.
func (r *Repo) Remote(t testing.TB) Remote {
	t.Helper()
	var (
		client Remote
		err    error
	)
	if c := r.Config; r.onGitHub(t, "server") {
		client, err = github.New(github.Options{URL: c.GitHubURL, Token: string(c.GitHubToken), Owner: c.Owner, Repo: c.Repo})
	} else {
		client, err = gitea.New(gitea.Options{URL: c.GiteaURL, Token: string(c.GiteaToken), Owner: c.Owner, Repo: c.Repo})
	}
	must(t, err)
	return client
}

// Ref names an issue of the repository.
func (r *Repo) Ref(number int) forge.IssueRef {
	return forge.IssueRef{Owner: r.Config.Owner, Repo: r.Config.Repo, Number: number}
}

// Open opens an issue with the given labels and returns its number.
func (r *Repo) Open(t testing.TB, labels ...string) int {
	t.Helper()
	issue, err := r.Tracker.CreateIssue(t.Context(), forge.NewIssue{Title: "An issue", Labels: labels})
	if err != nil {
		t.Fatal(err)
	}
	return issue.Number
}

// Close closes an issue.
func (r *Repo) Close(t testing.TB, number int) {
	t.Helper()
	if _, err := r.Tracker.EditIssue(t.Context(), number, forge.IssueEdit{Open: new(false)}); err != nil {
		t.Fatal(err)
	}
}

// Issue reads an issue as it is now.
func (r *Repo) Issue(t testing.TB, number int) forge.Issue {
	t.Helper()
	issue, err := r.Tracker.GetIssue(t.Context(), number)
	if err != nil {
		t.Fatal(err)
	}
	return issue
}

func uniqueName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:12]) }
