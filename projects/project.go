package projects

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/gitea"
	"github.com/leasehub/leasehub/forge/github"
	"github.com/leasehub/leasehub/forge/local"
)

// Project is a registered project. It never changes. Its Phase is the one that
// was configured; [Registry.PhaseFor] has the one in force.
type Project struct {
	config.ProjectConfig

	tracker forge.IssueTracker
	broken  error // why there is no tracker
}

// FullName returns owner/repo.
func (p *Project) FullName() string { return p.Owner + "/" + p.Repo }

func (p *Project) keys() []string {
	return []string{strings.ToLower(p.Name), strings.ToLower(p.FullName())}
}

// Tracker returns the project's issue tracker, or an error that wraps
// forge.ErrForbidden and says what is wrong with its credential.
func (p *Project) Tracker() (forge.IssueTracker, error) {
	if p.broken != nil {
		return nil, fmt.Errorf("%w: %w", forge.ErrForbidden, p.broken)
	}
	return p.tracker, nil
}

// Credential is the same for projects that share a forge's limits. It holds no secret.
func (p *Project) Credential() string {
	parts := fmt.Sprintln(p.GitHubURL, string(p.GitHubToken), p.GitHubApp.InstallationID, p.GiteaURL, string(p.GiteaToken))
	return fmt.Sprintf("%s:%.8x", p.Forge, sha256.Sum256([]byte(parts)))
}

// Paced reports whether the forge wants one write at a time, as github.com does.
func (p *Project) Paced() bool { return p.Forge == config.GitHub && p.GitHubURL == "" }

// connect makes the project's forge client. The caller holds r.mu.
func (r *Registry) connect(cfg config.ProjectConfig) *Project {
	p := &Project{ProjectConfig: cfg}
	switch cfg.Forge {
	case config.GitHub:
		p.tracker, p.broken = r.connectGitHub(p)
	case config.Gitea:
		p.tracker, p.broken = connectGitea(p)
	case config.Local:
		p.tracker = local.New(r.db, p.Name)
	}
	return p
}

func connectGitea(p *Project) (*gitea.Client, error) {
	if p.GiteaToken == "" {
		return nil, fmt.Errorf("%s has no token: set gitea_token or GITEA_TOKEN", p.Name)
	}
	return gitea.New(gitea.Options{URL: p.GiteaURL, Token: string(p.GiteaToken), Owner: p.Owner, Repo: p.Repo})
}

func (r *Registry) connectGitHub(p *Project) (*github.Client, error) {
	options := github.Options{URL: p.GitHubURL, Token: string(p.GitHubToken), Owner: p.Owner, Repo: p.Repo}
	switch app := p.GitHubApp; {
	case app.AppID != 0:
		key, err := os.ReadFile(app.PrivateKeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading the GitHub App's key: %w", err)
		}
		options.App = github.App{ID: app.AppID, InstallationID: app.InstallationID, PrivateKey: key}
	case p.GitHubToken == "":
		return nil, fmt.Errorf("%s has no token: set github_token, GITHUB_TOKEN or GH_TOKEN", p.Name)
	}
	credential := p.Credential()
	if r.budgets[credential] == nil {
		r.budgets[credential] = github.NewBudget(p.Paced())
	}
	options.Budget = r.budgets[credential]
	return github.New(options)
}
