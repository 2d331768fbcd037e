package fakegithub

import (
	"net/http"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strings"
)

// serveGit lets git fetch a repository, given a token as its password.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	_, token, _ := r.BasicAuth()
	var dir string
	s.locked(func() {
		_, known := s.accounts[token]
		i := slices.IndexFunc(s.repos, func(repo *Repo) bool {
			return repo.owner == r.PathValue("owner") && repo.name+".git" == r.PathValue("repo")
		})
		if known && i >= 0 {
			dir = s.repos[i].git().Dir
		}
	})
	program, err := exec.LookPath("git")
	if dir == "" || err != nil {
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	}
	root, _, _ := strings.Cut(r.URL.Path, ".git/")
	backend := cgi.Handler{Path: program, Args: []string{"http-backend"}, Root: root + ".git", Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	backend.ServeHTTP(w, r)
}
