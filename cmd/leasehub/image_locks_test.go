package main

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// publishNPM makes a version the only one that a package lists. Earlier ones can still be downloaded.
func (p *packageServer) publishNPM(s *hubtest.Site, name, version, fields string, files tree) {
	manifest := fmt.Sprintf(`"name": %q, "version": %q %s`, name, version, fields)
	content := tree{"package/package.json": "{" + manifest + "}"}
	for path, text := range files {
		content["package/"+path] = text
	}
	archive, at := tarOf(s, content), fmt.Sprintf("/npm/%s/-/%s-%s.tgz", name, filepath.Base(name), version)
	sum := sha512.Sum512([]byte(archive))
	p.add(tree{at: archive, "/npm/" + name: fmt.Sprintf(
		`{"name": %q, "dist-tags": {"latest": %q}, "time": {%[2]q: "2020-01-01T00:00:00Z"}, "versions": {%[2]q: {%s, "dist": {"tarball": %q, "shasum": "%x", "integrity": "sha512-%s"}}}}`,
		name, version, manifest, p.URL+at, sha1.Sum([]byte(archive)), base64.StdEncoding.EncodeToString(sum[:]))})
}

// publishWheel adds a version of a Python package, whose module has some code.
func (p *packageServer) publishWheel(s *hubtest.Site, name, version, metadata, code string) {
	file, info := fmt.Sprintf("%s-%s-py3-none-any.whl", name, version), fmt.Sprintf("%s-%s.dist-info/", name, version)
	wheel := zipOf(s, tree{
		name + ".py":              code,
		info + "METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, metadata),
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s-py = %[1]s:main\n", name),
		info + "RECORD":           "",
	})
	index := "/pip/" + name + "/"
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files["/pip/"+file] = wheel
	p.files[index] = fmt.Sprintf(`<!DOCTYPE html><a href="/pip/%s#sha256=%x">%[1]s</a>`, file, sha256.Sum256([]byte(wheel))) + strings.TrimPrefix(p.files[index], "<!DOCTYPE html>")
}

// publishWord publishes the version of what greet depends on, for Node and for Python.
func (p *packageServer) publishWord(s *hubtest.Site, version string) {
	p.publishNPM(s, "@acme/word", version, "", tree{"index.js": fmt.Sprintf("module.exports = %q", version)})
	p.publishWheel(s, "word", version, "", fmt.Sprintf("VERSION = %q\n", version))
}

// lockWith has a real package manager write the lock file of some files.
func lockWith(s *hubtest.Site, tools, command, lock string, files tree) string {
	dir := s.TempDir()
	for name, content := range files {
		s.OK(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		s.OK(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	cmd := exec.Command("bash", "-ec", command)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + tools + "/bin:/usr/bin:/bin", "HOME=" + s.TempDir()}
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", command, err, out)
	}
	content, err := os.ReadFile(filepath.Join(dir, lock))
	s.OK(err)
	return string(content)
}

func TestAnImageHasWhatALockFilePins(t *testing.T) {
	t.Parallel()
	node := tree{
		"package.json": `{"name": "app", "private": true, "workspaces": ["lib"], "dependencies": {"greet": "^1.0.0", "lib": "*"},
			"scripts": {"test": "greet-js && node -p 'require(\"lib\")'"}}`,
		"lib/package.json": `{"name": "lib", "version": "1.0.0", "dependencies": {"greet": "^1.0.0"}}`,
		"lib/index.js":     `module.exports = "own " + require("greet")`,
	}
	pnpm := maps.Clone(node)
	pnpm["pnpm-workspace.yaml"] = "packages: [lib]\nlinkWorkspacePackages: true\n"
	const project = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\ndependencies = ['absent; sys_platform == \"win32\"']\n" +
		"optional-dependencies = {test = ['greet']}\n"
	python := func(more string) tree {
		return tree{"pyproject.toml": project + more, "src/app/__init__.py": "import word\nprint('own', word.VERSION)\n"}
	}
	for name, c := range map[string]struct {
		tools               func(testing.TB) string
		files               tree
		lock, locking, test string
	}{
		"pnpm":   {testenv.Installers, pnpm, "pnpm-lock.yaml", "npm_config_update_notifier=false pnpm install --lockfile-only --registry URL/npm/", "pnpm --silent test"},
		"yarn 1": {testenv.Yarn1, node, "yarn.lock", "YARN_DISABLE_SELF_UPDATE_CHECK=true yarn install --non-interactive --registry URL/npm", "yarn --silent test"},
		"yarn": {testenv.Installers, node, "yarn.lock",
			"YARN_ENABLE_TELEMETRY=0 YARN_NPM_REGISTRY_SERVER=URL/npm YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1 yarn install --mode=update-lockfile", "yarn test"},
		"uv": {testenv.Installers, python(""), "uv.lock", "UV_PYTHON_DOWNLOADS=never uv lock --default-index URL/pip/", "uv run -q greet-py && uv run -q python -c 'import app'"},
		"Poetry": {testenv.Installers, python("[[tool.poetry.source]]\nname = 'own'\nurl = 'URL/pip/'\n"), "poetry.lock",
			"POETRY_KEYRING_ENABLED=false POETRY_VIRTUALENVS_CREATE=false poetry lock", "poetry run greet-py && poetry run python -c 'import app'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, tools := hubtest.New(t, ""), c.tools(t)
			// The lock file is made at one registry, and the hub has another, which wants a password.
			public, own := newPackageServer(s), newPackageServer(s)
			public.publishWord(s, "1.0.0")
			public.publishNPM(s, "greet", "1.0.0", `, "bin": {"greet-js": "cli.js"}, "dependencies": {"@acme/word": "^1.0.0"}`,
				tree{"index.js": "module.exports = require('@acme/word')", "cli.js": "#!/usr/bin/env node\nconsole.log(require('./index.js'))"})
			public.publishWheel(s, "greet", "1.0", "Requires-Dist: word\n", "import word\ndef main(): print(word.VERSION)\n")
			public.publishWheel(s, "absent", "1.0", "", "")
			files := tree{".gitignore": ".yarn\n__pycache__\n"}
			for path, content := range c.files {
				files[path] = strings.ReplaceAll(content, "URL", public.URL)
			}
			files[c.lock] = lockWith(s, tools, strings.ReplaceAll(c.locking, "URL", public.URL), c.lock, files)
			public.Close()
			own.add(public.files)
			own.publishWord(s, "1.1.0")
			delete(own.files, "/pip/absent/")
			own.password = "open-sesame-4711"

			s.Settings += fmt.Sprintf("images: {npm_registry: '%[1]s/npm/', pip_index: '%[1]s/pip/'}\n", "http://hub:"+own.password+"@"+own.host)
			b := newRig(s, config.Local, fmt.Sprintf("read_only: [%q],", tools))
			b.repo.Commit(s, "main", files)
			b.command("The image is built", "image", "build")
			own.Close()
			b.run = b.agent.Call("start_run", `{}`).Get("run").String()
			ran := b.bash(c.test + " && git status --porcelain")
			if ran.Get("stdout").String() != "1.0.0\nown 1.0.0\n" {
				t.Errorf("want the locked version twice and a clean worktree, and got %s", ran.Raw)
			}
		})
	}
}
