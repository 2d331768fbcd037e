package config

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Normalize returns p as [Load] would: with its defaults filled in, tokens from
// the environment among them, and its values checked and in their one spelling.
// Normalizing the result changes nothing.
//
// It is for programs that build a ProjectConfig themselves, so it expands no
// variables, and a relative path starts from the working directory. The error
// has a line "KEY: cause" for each problem.
func (p ProjectConfig) Normalize() (ProjectConfig, error) {
	if err := p.normalize().err(); err != nil {
		return ProjectConfig{}, err
	}
	return p, nil
}

func (p *ProjectConfig) normalize() problems {
	var found problems
	p.Name, p.Owner, p.Repo = strings.TrimSpace(p.Name), strings.TrimSpace(p.Owner), strings.TrimSpace(p.Repo)
	p.Tags = distinctTags(p.Tags)

	phase, err := ParsePhase(string(cmp.Or(p.Phase, Development)))
	if err != nil {
		found.addf("phase", "%v", err)
	}
	p.Phase = phase

	if !p.normalizeForge(&found) {
		return found // what else is needed depends on the forge
	}
	switch p.Forge {
	case GitHub:
		p.normalizeGitHub(&found)
	case Gitea:
		p.normalizeGitea(&found)
	case Local:
		p.normalizeLocal(&found)
	}
	p.normalizeName(&found)
	p.normalizeMergeQueue(&found)
	p.checkBrakes(&found)
	p.checkReview(&found)
	return found
}

// normalizeForge reports whether the forge is known and agrees with the other keys.
func (p *ProjectConfig) normalizeForge(found *problems) bool {
	written := string(p.Forge)
	p.Forge = cmp.Or(Forge(strings.ToLower(strings.TrimSpace(written))), GitHub)
	if !slices.Contains([]Forge{GitHub, Gitea, Local}, p.Forge) {
		found.addf("forge", "unknown forge %s; the forges are github, gitea, local", quote(written))
		return false
	}
	agrees := true
	for _, k := range []struct {
		key   string
		forge Forge
		set   bool
	}{
		{"github_url", GitHub, p.GitHubURL != ""},
		{"github_token", GitHub, p.GitHubToken != ""},
		{"github_app", GitHub, p.GitHubApp != GitHubApp{}},
		{"gitea_url", Gitea, p.GiteaURL != ""},
		{"gitea_token", Gitea, p.GiteaToken != ""},
		{"path", Local, p.Path != ""},
	} {
		if k.set && k.forge != p.Forge {
			found.addf(k.key, "belongs to a %s project, and this is a %s project; set forge: %[1]s or remove %[3]s", k.forge, p.Forge, k.key)
			agrees = false
		}
	}
	return agrees
}

func (p *ProjectConfig) normalizeGitHub(found *problems) {
	if server, err := parseServerURL(cmp.Or(p.GitHubURL, githubDotCom), "/api/v3"); err != nil {
		found.addf("github_url", "%v", err)
	} else {
		if isOnGHE(server.Host) {
			server = &url.URL{Scheme: "https", Host: strings.TrimPrefix(server.Host, "api.")}
		}
		p.GitHubURL = server.String()
		if isGitHubDotCom(server.Host) {
			p.GitHubURL = ""
		}
		p.normalizeRepository(server, found)
	}

	if p.GitHubApp == (GitHubApp{}) {
		p.GitHubToken = tokenOrEnv(p.GitHubToken, "GITHUB_TOKEN", "GH_TOKEN")
		return
	}
	if p.GitHubToken != "" {
		found.addf("github_token", "github_app is set as well; keep one of the two")
	}
	p.GitHubApp.normalize(found)
}

func (a *GitHubApp) normalize(found *problems) {
	const missing = "missing; an app needs app_id, installation_id and private_key_file"
	if a.AppID <= 0 {
		found.addf("github_app.app_id", missing)
	}
	if a.InstallationID <= 0 {
		found.addf("github_app.installation_id", missing)
	}
	if a.PrivateKeyFile == "" {
		found.addf("github_app.private_key_file", missing)
	}
	normalizePath(&a.PrivateKeyFile, "github_app.private_key_file", found)
}

func (p *ProjectConfig) normalizeGitea(found *problems) {
	p.GiteaToken = tokenOrEnv(p.GiteaToken, "GITEA_TOKEN")
	if p.GiteaURL == "" {
		found.addf("gitea_url", "missing; a gitea project needs its server's address, such as https://git.example.com")
		return
	}
	server, err := parseServerURL(p.GiteaURL, "/api/v1")
	if err != nil {
		found.addf("gitea_url", "%v", err)
		return
	}
	p.GiteaURL = server.String()
	p.normalizeRepository(server, found)
}

func (p *ProjectConfig) normalizeLocal(found *problems) {
	normalizePath(&p.Path, "path", found)
	if p.Path == "" && (p.Verify != "" || p.RequirePR) {
		found.addf("path", "missing; verify and require_pr are about commits, so the project needs a git repository")
	}
	if p.Repo == "" {
		if p.Name == "" {
			found.addf("name", "missing; a local project needs a name")
		}
		if !isProjectName(p.Name) {
			return // normalizeName says why
		}
		p.Repo = p.Name
	}
	if !strings.Contains(p.Repo, "/") {
		p.Owner = cmp.Or(p.Owner, "local")
	}
	p.normalizeRepository(nil, found)
}

func (p *ProjectConfig) normalizeName(found *problems) {
	switch {
	case p.Name != "":
		if !isProjectName(p.Name) {
			found.addf("name", "invalid name %s; %s", quote(p.Name), projectNameRule)
		}
	case isProjectName(p.Repo):
		p.Name = p.Repo
	case len(*found) == 0:
		found.addf("name", "missing, and the repository's name cannot stand in; %s", projectNameRule)
	}
}

func normalizePath(path *string, key string, found *problems) {
	if *path == "" {
		return
	}
	var err error
	if *path, err = resolvePath(".", *path); err != nil {
		found.addf(key, "%v", err)
	}
}

// tokenOrEnv returns token or, if it is empty, the first of the variables that is not.
func tokenOrEnv(token Secret, variables ...string) Secret {
	text := strings.TrimSpace(string(token))
	for _, name := range variables {
		text = cmp.Or(text, strings.TrimSpace(os.Getenv(name)))
	}
	return Secret(text)
}

// distinctTags returns a new slice, because the caller of Normalize shares the old one.
func distinctTags(tags []string) []string {
	var distinct []string
	seen := map[string]bool{"": true}
	for _, tag := range tags {
		if tag = strings.TrimSpace(tag); !seen[tag] {
			seen[tag] = true
			distinct = append(distinct, tag)
		}
	}
	return distinct
}
