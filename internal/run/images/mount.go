package images

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/projects"
)

// Mount mounts a layer read-only in a box whose Dir is a worktree, and sets its Env and
// PATH. If the box can write the worktree, that gets links to the layer's npm packages,
// which git does not see.
func (s *Service) Mount(box *sandbox.Box, project projects.Key, layer string) error {
	l := s.layer(project, filepath.Base(layer))
	if l.state() != Built {
		return api.NewError(
			api.NotReady,
			"the image that this run began with is no longer there",
			"Call build_image with mode plan, and then start_run")
	}
	for _, m := range box.Mounts {
		if m.Path == box.Dir && m.Writable {
			if err := l.linkPackages(m.Host); err != nil {
				return err
			}
		}
	}

	box.Mounts = append(slices.Clip(box.Mounts), sandbox.Mount{Host: l.root(), Path: inside})
	var programs []string
	for _, e := range ecosystems {
		if files := e.filesAmong(l.plan.Files); len(files) > 0 {
			box.Env = withVariables(box.Env, e.offline(files, box.Dir)...)
			programs = append(programs, e.programs(files, box.Dir)...)
		}
	}
	box.Env = withVariables(box.Env, "PATH="+strings.Join(append(programs, variable(box.Env, "PATH")), ":"))
	return l.touch()
}

// variable returns the value that a name has in an environment.
func variable(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// withVariables returns a copy of an environment in which some, each as NAME=value, are set.
func withVariables(env []string, set ...string) []string {
	env = slices.Clone(env)
	for _, entry := range set {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), entry)
	}
	return env
}
