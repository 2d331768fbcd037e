package projects

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/gitea"
	"github.com/leasehub/leasehub/forge/github"
	"github.com/leasehub/leasehub/forge/local"
	"github.com/leasehub/leasehub/store"
)

// Connect returns a project of a loaded config outside any registry, so that its
// forge can be looked at without a change to the store. If db is nil, a local
// project's tracker must not be used, and no other hub learns of a rate limit.
func Connect(db *store.DB, cfg config.ProjectConfig) *Project {
	return NewRegistry(db, "").connect(cfg)
}

// connect makes the project's forge clients. The caller holds r.changing.
func (r *Registry) connect(cfg config.ProjectConfig) *Project {
	p := &Project{ProjectConfig: cfg}
	var client remote
	var err error
	switch cfg.Forge {
	case config.Local:
		p.tracker = backlog{local.New(r.db, p.Name), p}
		if p.Path != "" {
			p.reader = local.NewRepo(p.Path)
		}
		return p
	case config.GitHub:
		client, err = r.connectGitHub(p)
	case config.Gitea:
		client, err = connectGitea(p)
	}
	if err != nil {
		p.broken = credentialError{err}
		return p
	}
	p.tracker, p.reader, p.remote = client, client, client
	return p
}

// credentialError is a [forge.ErrForbidden] that does not read as the forge's refusal.
type credentialError struct{ error }

func (e credentialError) Unwrap() []error { return []error{forge.ErrForbidden, e.error} }

// backlog is a local tracker that also answers to its project's owner/repo.
type backlog struct {
	*local.Tracker
	project *Project
}

func (b backlog) IsOpen(ctx context.Context, ref forge.IssueRef) (bool, error) {
	if !strings.EqualFold(ref.Owner+"/"+ref.Repo, b.project.FullName()) {
		return b.Tracker.IsOpen(ctx, ref)
	}
	issue, err := b.GetIssue(ctx, ref.Number)
	return issue.Open, err
}

func connectGitea(p *Project) (*gitea.Client, error) {
	if p.GiteaToken == "" {
		return nil, fmt.Errorf("%s has no token; set gitea_token in server.yaml, or GITEA_TOKEN in the hub's environment", p.Name)
	}
	return gitea.New(gitea.Options{URL: p.GiteaURL, Token: string(p.GiteaToken), Owner: p.Owner, Repo: p.Repo})
}

func (r *Registry) connectGitHub(p *Project) (*github.Client, error) {
	options := github.Options{URL: p.GitHubURL, Token: string(p.GitHubToken), Owner: p.Owner, Repo: p.Repo}
	switch app := p.GitHubApp; {
	case app.AppID != 0:
		key, err := os.ReadFile(app.PrivateKeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading the GitHub App's key: %w; check github_app.private_key_file", err)
		}
		options.App = github.App{ID: app.AppID, InstallationID: app.InstallationID, PrivateKey: key}
	case p.GitHubToken == "":
		return nil, fmt.Errorf("%s has no token; set github_token in server.yaml, or GITHUB_TOKEN or GH_TOKEN in the hub's environment", p.Name)
	}
	credential := p.Credential()
	if r.budgets[credential] == nil {
		r.budgets[credential] = r.newBudget(p)
	}
	p.budget = r.budgets[credential]
	options.Budget = p.budget
	return github.New(options)
}

func (r *Registry) newBudget(p *Project) *github.Budget {
	if r.db == nil {
		return github.NewBudget(p.Paced(), nil)
	}
	return github.NewBudget(p.Paced(), ledger{r.db, p.Credential()})
}
