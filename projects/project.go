package projects

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/github"
	"github.com/leasehub/leasehub/internal/identity"
)

// Project is a registered project. It never changes. Its Phase is the one that
// was configured; [Registry.PhaseFor] has the one in force. Its Owner and Repo are the
// forge's, which after a rename there are not those that were configured.
type Project struct {
	config.ProjectConfig
	Key Key

	entry    config.ProjectConfig // as configured
	registry *Registry            // nil outside one
	stopped  error

	tracker forge.IssueTracker
	reader  forge.RepoReader // nil on a local project without a path
	remote  remote           // nil on a local project
	broken  error            // why there are no clients
	budget  *github.Budget   // nil except on GitHub

	identifier forge.Identifier // at the configured owner/repo; nil on a local project
	confirmed  atomic.Bool
	down       atomic.Bool
}

// remote is the client of a forge that is not the hub itself.
type remote interface {
	forge.IssueTracker
	forge.RepoReader
	forge.RepoWriter
	forge.PullRequestManager
	forge.AccessChecker
	forge.Identifier
	forge.RuleReader
	forge.ReviewReader
	forge.CheckLogReader
	forge.BaseMerger
	forge.TrustReader
	Poster
	TrustBots(logins ...string)
}

// Poster puts agents' verdicts on pull requests.
type Poster interface {
	forge.ReviewPoster
	forge.StatusSetter
}

// FullName returns owner/repo.
func (p *Project) FullName() string { return p.Owner + "/" + p.Repo }

// Tracker returns the project's issue tracker. Like the other clients, it gives an
// error that wraps forge.ErrForbidden if the credential is missing or unreadable.
func (p *Project) Tracker() (forge.IssueTracker, error) { return p.tracker, p.broken }

// Reader returns the reader of the project's repository. Like Writer and Pulls,
// it gives an error that wraps errors.ErrUnsupported if the project has none.
func (p *Project) Reader() (forge.RepoReader, error) {
	return p.reader, p.lacks(p.reader == nil, "has no path in server.yaml, and so no files")
}

// Writer returns the writer of the project's repository.
func (p *Project) Writer() (forge.RepoWriter, error) {
	return p.remote, p.lacks(p.remote == nil, "has no forge to write files or branches to")
}

// Pulls returns the project's pull requests.
func (p *Project) Pulls() (forge.PullRequestManager, error) {
	return p.remote, p.lacks(p.remote == nil, "has no pull requests")
}

// Reviews returns what can tell how the review of a pull request stands.
func (p *Project) Reviews() (forge.ReviewReader, error) {
	return p.remote, p.lacks(p.remote == nil, "has no pull requests")
}

// Poster returns what can post a review and set a commit status.
func (p *Project) Poster() (Poster, error) {
	return p.remote, p.lacks(p.remote == nil, "has no pull requests")
}

// Rules returns what can tell the repository's demands of a merge.
func (p *Project) Rules() (forge.RuleReader, error) {
	return p.remote, p.lacks(p.remote == nil, "has no rules for merging")
}

// Trust returns what can tell whom the repository trusts.
func (p *Project) Trust() (forge.TrustReader, error) {
	return p.remote, p.lacks(p.remote == nil, "has no authors but the hub's tokens")
}

// Merger returns what can merge a pull request onto a known commit.
func (p *Project) Merger() (forge.BaseMerger, error) {
	return p.remote, p.lacks(p.remote == nil, "has no pull requests")
}

// CheckLogs returns what can tell why a check failed.
func (p *Project) CheckLogs() (forge.CheckLogReader, error) {
	return p.remote, p.lacks(p.remote == nil, "has no checks")
}

// Access returns what can tell the account and the rights of the project's credential.
func (p *Project) Access() (forge.AccessChecker, error) {
	return p.remote, p.lacks(p.remote == nil, "has no credential")
}

func (p *Project) lacks(missing bool, what string) error {
	if p.broken == nil && missing {
		return fmt.Errorf("%w: %s is a local project, which %s", errors.ErrUnsupported, p.Name, what)
	}
	return p.broken
}

// Quota returns what the forge last told this hub of its rate limit, if anything.
func (p *Project) Quota() (left int, reset time.Time, known bool) {
	if p.budget == nil {
		return 0, time.Time{}, false
	}
	return p.budget.Remaining()
}

// Shortage says which of the forge's hourly limits are down to their reserve.
func (p *Project) Shortage(ctx context.Context) (github.Shortage, error) {
	if p.budget == nil {
		return github.Shortage{}, nil
	}
	return p.budget.Shortage(ctx)
}

// Credential is the same for projects that share a forge's limits. It holds no secret.
func (p *Project) Credential() string { return credentialOf(p.ProjectConfig) }

func credentialOf(cfg config.ProjectConfig) string {
	parts := fmt.Sprintln(cfg.GitHubURL, string(cfg.GitHubToken), cfg.GitHubApp.InstallationID, cfg.GiteaURL, string(cfg.GiteaToken))
	return fmt.Sprintf("%s:%.8x", cfg.Forge, sha256.Sum256([]byte(parts)))
}

// Paced reports whether the forge wants one write at a time, as github.com and GHE.com do.
func (p *Project) Paced() bool { return paced(p.ProjectConfig) }

func paced(cfg config.ProjectConfig) bool {
	return cfg.Forge == config.GitHub && (cfg.GitHubURL == "" || strings.HasSuffix(cfg.GitHubURL, ".ghe.com"))
}

// Names returns the name of each project.
func Names(list []*Project) []string {
	names := make([]string, len(list))
	for i, p := range list {
		names[i] = p.Name
	}
	return names
}

// Keys returns the key of each project.
func Keys(list []*Project) []Key {
	keys := make([]Key, len(list))
	for i, p := range list {
		keys[i] = p.Key
	}
	return keys
}

// Location says which repository on which server the project is. A reload can
// change it under the same name.
func (p *Project) Location() string { return identity.LocationOf(p.ProjectConfig).String() }
