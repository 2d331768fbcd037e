package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
)

type project = config.ProjectConfig

// normalize also checks that a second pass changes nothing.
func normalize(t *testing.T, p project) project {
	t.Helper()
	once, err := p.Normalize()
	must(t, err)
	twice, err := once.Normalize()
	must(t, err)
	equal(t, twice, once)
	return once
}

func onGitea(server, repo string) project {
	return project{Forge: config.Gitea, GiteaURL: server, Repo: repo}
}

func TestRepositoryIsReadHoweverItIsPasted(t *testing.T) {
	const server = "https://example.com:3000/git"
	for _, p := range []project{
		{Owner: " acme ", Repo: "api.git"},
		{Owner: "acme", Repo: "ACME/api/"},
		{Repo: "https://github.com/acme/api.git"},
		{Repo: "https://www.github.com/acme/api/issues?q=is:open"},
		{Repo: "github.com/acme/api"},
		{Repo: "git@github.com:acme/api.git"},
		{Repo: "https://ghe.example.com/acme/api", GitHubURL: "https://GHE.example.com/"},
		{Repo: "acme/api", Forge: config.Local},
		onGitea(server, server+"/acme/api"),
		onGitea(server, "ssh://git@example.com:2222/acme/api.git"),
	} {
		t.Run(p.Repo, func(t *testing.T) {
			got := normalize(t, p)
			equal(t, []string{got.Name, got.Owner, got.Repo}, []string{"api", "acme", "api"})
		})
	}
}

func TestServerAddressLosesItsAPIPath(t *testing.T) {
	for written, want := range map[string]string{
		"HTTPS://Git.Example.com/":        "https://git.example.com",
		"https://example.com/Git/api/v1/": "https://example.com/Git",
		"http://[::1]:3000//api/v1":       "http://[::1]:3000",
	} {
		equal(t, normalize(t, onGitea(written, "a/b")).GiteaURL, want)
	}
	for _, written := range []string{"https://github.com/", "https://api.github.com"} {
		equal(t, normalize(t, project{Repo: "a/b", GitHubURL: written}).GitHubURL, "")
	}
}

func TestTokensFallBackToTheEnvironment(t *testing.T) {
	isolate(t)
	github := project{Repo: "a/b"}
	equal(t, normalize(t, github).GitHubToken, "")
	t.Setenv("GH_TOKEN", "gh\n")
	equal(t, normalize(t, github).GitHubToken, "gh")
	t.Setenv("GITHUB_TOKEN", "github")
	t.Setenv("GITEA_TOKEN", "gitea")
	equal(t, normalize(t, github).GitHubToken, "github")
	equal(t, normalize(t, project{Repo: "a/b", GitHubToken: "own"}).GitHubToken, "own")

	github.GitHubApp = config.GitHubApp{AppID: 1, InstallationID: 2, PrivateKeyFile: "app.pem"}
	equal(t, normalize(t, github).GitHubToken, "")

	gitea := normalize(t, onGitea("https://example.com", "a/b"))
	equal(t, gitea.GiteaToken, "gitea")
	equal(t, gitea.GitHubToken, "")
}

func TestNormalizeFillsInACopy(t *testing.T) {
	dir := tempDir(t)
	t.Chdir(dir)
	p := project{Name: "notes", Forge: "Local", Path: "repo", Tags: []string{" a", "", "b", "a"}}
	equal(t, normalize(t, p), project{
		Name: "notes", Owner: "local", Repo: "notes", Forge: config.Local, Phase: config.Development,
		Path: filepath.Join(dir, "repo"), Tags: []string{"a", "b"},
	})
	equal(t, p.Tags, []string{" a", "", "b", "a"})
}

func TestNormalizeNamesTheKeyAtFault(t *testing.T) {
	app := config.GitHubApp{AppID: 1, InstallationID: 2, PrivateKeyFile: "app.pem"}
	for _, tt := range []struct {
		p    project
		want string
	}{
		{project{}, "repo: missing"},
		{project{Forge: config.Local}, "name: missing"},
		{project{Repo: "acme/aux"}, "name: missing, and the repository's name cannot stand in"},
		{project{Repo: "acme/my api"}, `repo: invalid repository "my api"`},
		{project{Repo: "a/b/c"}, "repo: not a repository"},
		{project{Repo: "../b"}, `owner: invalid owner ".."`},
		{project{Owner: "x", Repo: "a/b"}, `owner: the owner "x" differs from "a" in repo`},
		{project{Repo: "https://github.com/acme"}, "repo: the URL is not a repository's page"},
		{project{Repo: "https://api.github.com/repos/a/b"}, "repo: the URL is not a repository's page"},
		{project{Repo: "https://git.example.com/a/b"}, "repo: the URL is not on this project's server; set forge: gitea"},
		{onGitea("https://example.com/git", "https://example.com/a/b"), "repo: the URL is not on"},
		{onGitea("http://git:3000", "http://git:4000/a/b"), "repo: the URL is not on"},
		{project{Forge: config.Local, Repo: "https://github.com/a/b"}, "repo: a local project has no URL"},
		{onGitea("git.example.com:3000", "a/b"), "gitea_url: not a web address"},
		{project{Repo: "a/b", Path: "b"}, "path: belongs to a local project"},
		{project{Repo: "a/b", GitHubToken: "t", GitHubApp: app}, "github_token: github_app is set as well"},
		{project{Repo: "a/b", GitHubApp: config.GitHubApp{AppID: 1, InstallationID: 2}}, "github_app.private_key_file: missing"},
	} {
		_, err := tt.p.Normalize()
		if err == nil || !strings.HasPrefix(err.Error(), tt.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line that starts %s", err, tt.want)
		}
	}
}

func TestNamesAreSafeInPathsAndURLs(t *testing.T) {
	for _, name := range []string{".github", "My_API-2.0", "console", strings.Repeat("a", 100)} {
		equal(t, normalize(t, project{Name: name, Forge: config.Local}).Name, name)
	}
	for _, name := range []string{"..", "a/b", `a\b`, "a b", "a%2f", "é", "-rf", "a.", "a.GIT", "NUL", "com1.txt", strings.Repeat("a", 101)} {
		_, err := project{Name: name, Forge: config.Local}.Normalize()
		if err == nil || !strings.HasPrefix(err.Error(), "name: invalid name") {
			t.Errorf("name %q: got %v, want it refused", name, err)
		}
	}
}
