package config

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const githubDotCom = "https://github.com"

func isGitHubDotCom(host string) bool {
	return slices.Contains([]string{"github.com", "www.github.com", "api.github.com"}, strings.ToLower(host))
}

// isOnGHE reports whether a host is that of an enterprise on GHE.com, or of its API.
func isOnGHE(host string) bool { return strings.HasSuffix(strings.ToLower(host), ".ghe.com") }

// parseServerURL reads the address of a forge, which may have a sub-path, and
// drops apiPath from its end. Its errors leave the text out, for it may hold a
// password.
func parseServerURL(text, apiPath string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil, !isWebURL(u):
		return nil, errors.New("not a web address; write https://HOST or http://HOST, with a port or sub-path if the server has one")
	case u.User != nil:
		return nil, errors.New("holds a user name or password; remove it and give a token instead")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("has a ? or # part; write only the address of the server")
	}
	path := strings.TrimRight(u.Path, "/")
	for strings.HasSuffix(path, apiPath) {
		path = strings.TrimRight(strings.TrimSuffix(path, apiPath), "/")
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: path}, nil
}

func parsePublicURL(text string) (string, error) {
	u, err := parseServerURL(text, "/mcp")
	if err != nil {
		return "", err
	}
	// OAuth compares addresses as text, and clients leave the usual port out.
	u.Host = strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.String(), nil
}

// normalizeRepository sets Owner and Repo from any way of writing them. The
// server is nil for a local project.
func (p *ProjectConfig) normalizeRepository(server *url.URL, found *problems) {
	if p.Repo == "" {
		found.addf("repo", "missing; write repo: OWNER/NAME, or forge: local for a project with no forge")
		return
	}
	owner, repo, err := splitRepository(p.Repo, server)
	if err != nil {
		found.addf("repo", "%v", err)
		return
	}
	p.Repo = strings.TrimSuffix(repo, ".git")
	if !isRepositoryName(p.Repo) {
		found.addf("repo", "invalid repository %s; %s", quote(repo), repositoryNameRule)
	}

	if p.Owner == "" {
		p.Owner = owner
	}
	switch {
	case p.Owner == "":
		found.addf("owner", "missing; set it, or write repo: OWNER/NAME")
	case !isPathSegment(p.Owner):
		found.addf("owner", "invalid owner %s; %s", quote(p.Owner), repositoryNameRule)
	case owner != "" && !strings.EqualFold(owner, p.Owner):
		found.addf("owner", "the owner %s differs from %s in repo; keep one", quote(p.Owner), quote(owner))
	}
}

// scpAddress matches git's short form of an SSH URL, user@host:path.
var scpAddress = regexp.MustCompile(`^[\w.-]+@([\w.-]+):(.*)$`)

// splitRepository reads NAME, OWNER/NAME or the URL of a repository on server.
// The owner is empty if text has none.
func splitRepository(text string, server *url.URL) (owner, repo string, err error) {
	text = scpAddress.ReplaceAllString(strings.TrimRight(text, "/"), "ssh://$1/$2")
	if strings.Contains(text, "://") {
		return splitRepositoryURL(text, server)
	}
	switch parts := strings.Split(text, "/"); {
	case len(parts) == 1:
		return "", text, nil
	case len(parts) == 2 && parts[0] != "":
		return parts[0], parts[1], nil
	case strings.ContainsAny(parts[0], ".:") && strings.Trim(parts[0], ".") != "":
		return splitRepositoryURL("https://"+text, server)
	}
	return "", "", errors.New("not a repository; write NAME, OWNER/NAME or its URL (a folder goes in path, with forge: local)")
}

// splitRepositoryURL does not work out the server from the URL: a host does not
// say which forge it runs, and a wrong guess would send it another forge's token.
func splitRepositoryURL(text string, server *url.URL) (owner, repo string, err error) {
	if server == nil {
		return "", "", errors.New("a local project has no URL; set path to its folder, or set forge to github or gitea")
	}
	u, err := url.Parse(text)
	if err != nil {
		return "", "", errors.New("the URL is malformed; write OWNER/NAME")
	}
	web := u.Scheme == "http" || u.Scheme == "https"
	if web && u.User != nil {
		return "", "", errors.New("the URL holds a user name or password; write OWNER/NAME and give a token instead")
	}

	path, onServer := u.Path, sameHost(u.Hostname(), server.Hostname())
	if web && onServer {
		// SSH has a port of its own, and no sub-path.
		path, onServer = strings.CutPrefix(path, server.Path+"/")
		onServer = onServer && u.Port() == server.Port()
	}
	if !onServer {
		return "", "", errors.New("the URL is not on this project's server; set forge: gitea and gitea_url, or github_url for GitHub Enterprise, to match it, or write OWNER/NAME")
	}
	// What follows the name, such as /issues, is a page of the same repository.
	parts := strings.Split(strings.TrimLeft(path, "/"), "/")
	if len(parts) < 2 || strings.EqualFold(u.Hostname(), "api.github.com") {
		return "", "", errors.New("the URL is not a repository's page; write OWNER/NAME")
	}
	return parts[0], parts[1], nil
}

func sameHost(a, b string) bool {
	return strings.EqualFold(a, b) || isGitHubDotCom(a) && isGitHubDotCom(b)
}
