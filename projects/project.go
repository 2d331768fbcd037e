package projects

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/github"
)

// Project is a registered project. It never changes. Its Phase is the one that
// was configured; [Registry.PhaseFor] has the one in force.
type Project struct {
	config.ProjectConfig

	tracker forge.IssueTracker
	reader  forge.RepoReader // nil on a local project without a path
	remote  remote           // nil on a local project
	broken  error            // why there are no clients
	budget  *github.Budget   // nil except on GitHub
}

// remote is the client of a forge that is not the hub itself.
type remote interface {
	forge.IssueTracker
	forge.RepoReader
	forge.RepoWriter
	forge.PullRequestManager
	forge.AccessChecker
}

// FullName returns owner/repo.
func (p *Project) FullName() string { return p.Owner + "/" + p.Repo }

func (p *Project) keys() []string {
	return []string{strings.ToLower(p.Name), strings.ToLower(p.FullName())}
}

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

// Credential is the same for projects that share a forge's limits. It holds no secret.
func (p *Project) Credential() string {
	parts := fmt.Sprintln(p.GitHubURL, string(p.GitHubToken), p.GitHubApp.InstallationID, p.GiteaURL, string(p.GiteaToken))
	return fmt.Sprintf("%s:%.8x", p.Forge, sha256.Sum256([]byte(parts)))
}

// Paced reports whether the forge wants one write at a time, as github.com does.
func (p *Project) Paced() bool { return p.Forge == config.GitHub && p.GitHubURL == "" }

// Names returns the name of each project.
func Names(list []*Project) []string {
	names := make([]string, len(list))
	for i, p := range list {
		names[i] = p.Name
	}
	return names
}

// Location says which repository on which server the project is. A reload can
// change it under the same name.
func (p *Project) Location() string {
	return strings.ToLower(fmt.Sprintf("%s on %s", p.FullName(), cmp.Or(p.GitHubURL, p.GiteaURL, string(p.Forge))))
}
