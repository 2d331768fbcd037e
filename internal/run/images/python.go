package images

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/text"
)

var pythonPackages = ecosystem{
	patterns:   []string{"requirements*.txt", "*-requirements.txt", "requirements/*.txt", "constraints*.txt", "pyproject.toml", uvLock, poetryLock},
	key:        "pip_index",
	configured: func(c config.Images) config.Secret { return c.PipIndex },
	discover:   discoverPipIndex,
	install:    installPythonPackages,
	secrets:    func(from source) []string { return []string{"PIP_INDEX_URL=" + from.withCredential()} },
	offline:    offlinePythonPackages,
	programs: func(files []File, _ string) (dirs []string) {
		for _, dir := range packageFolders(files) {
			dirs = append(dirs, dir+"/bin")
		}
		return dirs
	},
}

// offlinePythonPackages also has `uv run` and `poetry run` install nothing, and only start the command.
func offlinePythonPackages(files []File, worktree string) []string {
	env := []string{"PYTHONPATH=" + strings.Join(append(packageFolders(files), ownCode(files, worktree)...), ":"), "PIP_NO_INDEX=1", "PIP_DISABLE_PIP_VERSION_CHECK=1"}
	if len(lockedProjects(files)) > 0 {
		env = append(env, "UV_NO_SYNC=1", "UV_OFFLINE=1", "UV_PYTHON=python3", "UV_PROJECT_ENVIRONMENT=/tmp/.venv", "POETRY_VIRTUALENVS_CREATE=false")
	}
	return env
}

func discoverPipIndex(ctx context.Context, m machine) (string, []string, error) {
	listing, err := m.ask(ctx, "python3 -m pip config list")
	settings := make(map[string]string)
	for line := range strings.Lines(listing) {
		name, value, _ := strings.Cut(line, "=")
		settings[name] = strings.Trim(value, "'\n")
	}
	if index := cmp.Or(settings[":env:.index-url"], settings["install.index-url"], settings["global.index-url"]); index != "" || err != nil {
		return index, nil, err
	}
	// No command prints the default, whose files lie on a second host.
	builtIn, err := m.ask(ctx, `python3 -c 'from pip._internal.models.index import PyPI as i; print(i.simple_url, i.file_storage_domain)'`)
	index, files, _ := strings.Cut(builtIn, " ")
	return index, strings.Fields(files), err
}

// listDeclared prints what the pyproject.toml on its standard input needs to be run and
// tested, less the project itself, which extras often name.
const listDeclared = `python3 -c 'import re, sys, tomllib; t = tomllib.load(sys.stdin.buffer); p = t.get("project", {}); ` +
	`more = [r for s in (p.get("optional-dependencies", {}), t.get("dependency-groups", {})) for g in ("dev", "test", "tests") for r in s.get(g, [])]; ` +
	`[print(r) for r in p.get("dependencies", []) + more if isinstance(r, str) and re.match(r"[\w.-]*", r)[0] != p.get("name")]'`

// dropLocal removes the lines that name a folder, as "-e ." does: a build has no code.
const dropLocal = `sed -i -E '/^\s*((-e|--editable)[ =]*)?\./d'`

// installPythonPackages installs for all files that no lock file covers at once, since a run has one PYTHONPATH.
func installPythonPackages(files []File, from source) []string {
	settings := "export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1 PIP_ROOT_USER_ACTION=ignore" + from.assignment("PIP_INDEX_URL")
	if from.url.Scheme == "http" {
		settings += " PIP_TRUSTED_HOST=" + text.ShellWord(from.url.Host)
	}
	steps := append([]string{settings}, installLockedProjects(files)...)
	unlocked := slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		base := path.Base(f.Path)
		return base == uvLock || base == poetryLock || base == "pyproject.toml" && isLocked(files, f.Path)
	})
	if len(unlocked) == 0 {
		return steps
	}
	steps = append(steps, "touch /tmp/declared.txt")
	install := "python3 -m pip install --target " + insidePython + " -r /tmp/declared.txt"
	for _, f := range unlocked {
		switch name, base := text.ShellWord("./"+f.Path), path.Base(f.Path); {
		case base == "pyproject.toml":
			steps = append(steps, listDeclared+" <"+name+" >>/tmp/declared.txt")
		case strings.HasPrefix(base, "constraints"):
			install += " -c " + name
		default:
			steps, install = append(steps, dropLocal+" "+name), install+" -r "+name
		}
	}
	return append(steps, install)
}
