// Package hubtest sets up hubs for tests as a person would, from a server.yaml,
// and calls them through the MCP SDK's client.
package hubtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

// WebhookSecret is the webhook_secret of every project.
const WebhookSecret = "shared-with-the-forge"

// Site is a folder with a server.yaml and the database that it names.
type Site struct {
	testing.TB
	ConfigPath string
	DB         *store.DB
	// URL is the address of the hub that was started last.
	URL string

	// Settings is the top of server.yaml. It takes effect with the next Write.
	Settings string
	projects strings.Builder
	location string
}

// Each runs test as two parallel subtests, with a site on each database.
func Each(t *testing.T, test func(s *Site)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(New(t, ""))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(New(t, storetest.PostgresURL(t)))
	})
}

// New makes a site on a PostgreSQL database, or on SQLite if its URL is empty.
func New(t testing.TB, database string) *Site {
	t.Helper()
	s := NewUnopened(t, database)
	var err error
	s.DB, err = hub.OpenStore(t.Context(), &config.Config{DataDir: filepath.Join(filepath.Dir(s.ConfigPath), "data"), Database: config.Secret(database)})
	s.OK(err)
	t.Cleanup(func() { s.OK(s.DB.Close()) })
	return s
}

// NewUnopened is New for a test in which another version of the program must be the
// first to open the database. The site has no DB, and so makes no tokens.
func NewUnopened(t testing.TB, database string) *Site {
	t.Helper()
	return &Site{
		TB: t, ConfigPath: filepath.Join(testenv.TempDir(t), "server.yaml"), Settings: "poll_interval: 200ms\n",
		location: fmt.Sprintf("listen: 127.0.0.1:0\ndata_dir: data\ndatabase: %q\n", database),
	}
}

// OK fails the test on an error.
func (s *Site) OK(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// AddProject makes a repository and lists it, with any further "key: value" lines.
func (s *Site) AddProject(kind config.Forge, keys ...string) *forgetest.Repo {
	repo := forgetest.New(s, kind, s.DB)
	s.List(repo.Config, keys...)
	return repo
}

// List adds a project to server.yaml.
func (s *Site) List(p config.ProjectConfig, keys ...string) {
	keys = append(keys, "owner: "+p.Owner, "repo: "+p.Repo, "forge: "+string(p.Forge), "webhook_secret: "+WebhookSecret)
	switch p.Forge {
	case config.Gitea:
		keys = append(keys, "gitea_url: "+p.GiteaURL, "gitea_token: "+string(p.GiteaToken))
	case config.GitHub:
		keys = append(keys, "github_url: "+p.GitHubURL, "github_token: "+string(p.GitHubToken))
	case config.Local:
		keys = append(keys, fmt.Sprintf("path: %q", p.Path))
	}
	fmt.Fprintf(&s.projects, "  - name: %s\n    %s\n", p.Name, strings.Join(keys, "\n    "))
	s.Write()
}

// ListOnly makes a project the only one of server.yaml.
func (s *Site) ListOnly(p config.ProjectConfig, keys ...string) {
	s.projects.Reset()
	s.List(p, keys...)
}

// Write writes server.yaml.
func (s *Site) Write() {
	s.Helper()
	s.OK(os.WriteFile(s.ConfigPath, []byte(s.location+s.Settings+"projects:\n"+s.projects.String()), 0o600))
}

// Start runs a hub in this process until the test ends or stop is called.
func (s *Site) Start() (stop func()) {
	s.Helper()
	cfg, err := config.Load(s.ConfigPath)
	s.OK(err)
	h, err := hub.Open(s.Context(), cfg, slog.New(slog.NewTextHandler(s.Output(), nil)), hub.Build{Version: "test"})
	s.OK(err)
	s.URL = h.URL

	ctx, cancel := context.WithCancel(context.WithoutCancel(s.Context()))
	served := make(chan error, 1)
	go func() { served <- h.Serve(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		s.OK(<-served)
		s.OK(h.Close())
	})
	s.Cleanup(stop)
	return stop
}

// Tokens returns the site's tokens, which show projects by their keys.
func (s *Site) Tokens() *auth.Tokens { return auth.New(s.DB, identity.Names{}) }

// Token creates a token and returns its name and its secret.
func (s *Site) Token(role coordinator.Role, projects ...string) (name, secret string) {
	s.Helper()
	name = string(role) + "-" + rand.Text()[:6]
	spec := auth.Spec{Name: name, Role: role}
	for _, project := range projects {
		key, err := store.Get(s.Context(), s.DB, func(tx *store.Tx) (identity.Key, error) { return identity.KeyNamed(tx, project) })
		s.OK(err)
		spec.Projects = append(spec.Projects, key)
	}
	secret, err := s.Tokens().Create(s.Context(), spec)
	s.OK(err)
	return name, secret
}

// As connects with a new token.
func (s *Site) As(role coordinator.Role, projects ...string) *Client {
	s.Helper()
	name, secret := s.Token(role, projects...)
	c := s.Connect("/mcp", secret)
	c.Name = name
	return c
}

// RunOut makes a lease's time end now, as if its holder had been silent for all of it.
func (s *Site) RunOut(leaseID string) {
	s.Helper()
	s.OK(s.DB.Write(s.Context(), func(tx *store.Tx) error {
		return tx.Exec(`UPDATE leases SET expires_at = $2, graced = TRUE WHERE id = $1`, leaseID, tx.Now())
	}))
}
