package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// tree is the contents of files, by path.
type tree = map[string]string

// packageServer serves files to go, npm and pip.
type packageServer struct {
	*httptest.Server
	host string
	// held keeps every request waiting while it is locked.
	held sync.RWMutex

	mu       sync.Mutex
	files    tree
	password string // that each request needs, if set
	requests []string
}

func newPackageServer(s *hubtest.Site) *packageServer {
	p := &packageServer{files: tree{}}
	p.Server = httptest.NewServer(p)
	p.host = p.Listener.Addr().String()
	s.Cleanup(p.Close)
	return p
}

func (p *packageServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.held.RLock()
	defer p.held.RUnlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, r.Method+" "+r.URL.Path)
	content, found := p.files[r.URL.Path]
	if _, password, _ := r.BasicAuth(); password != p.password {
		w.WriteHeader(http.StatusUnauthorized)
	} else if !found {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = io.WriteString(w, content)
}

func (p *packageServer) seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *packageServer) add(files tree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.Copy(p.files, files)
}

// addModule publishes example.com/greet, and returns its lines of go.sum.
func (p *packageServer) addModule(s *hubtest.Site) string {
	const mod, at = "module example.com/greet\n", "/go/example.com/greet/@v/v1.0.0"
	files := tree{"example.com/greet@v1.0.0/go.mod": mod, "example.com/greet@v1.0.0/greet.go": "package greet\nconst Word = 1\n"}
	p.add(tree{at + ".info": `{"Version": "v1.0.0"}`, at + ".mod": mod, at + ".zip": zipOf(s, files)})
	hash := func(files tree) string {
		sum := sha256.New()
		for _, name := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(sum, "%x  %s\n", sha256.Sum256([]byte(files[name])), name)
		}
		return base64.StdEncoding.EncodeToString(sum.Sum(nil))
	}
	return fmt.Sprintf("example.com/greet v1.0.0 h1:%s\nexample.com/greet v1.0.0/go.mod h1:%s\n", hash(files), hash(tree{"go.mod": mod}))
}

// addNPM publishes a version of greet, and returns its entry in a lock file.
func (p *packageServer) addNPM(s *hubtest.Site, version string) string {
	const bin = `"bin": {"greet-js": "cli.js"}`
	path, archive := "/npm/greet/-/greet-"+version+".tgz", tarOf(s, tree{
		"package/package.json": fmt.Sprintf(`{"name": "greet", "version": %q, %s}`, version, bin),
		"package/index.js":     fmt.Sprintf("module.exports = 'js %s'", version),
		"package/cli.js":       "#!/usr/bin/env node\nconsole.log(require('greet'))",
	})
	p.add(tree{path: archive})
	sum := sha512.Sum512([]byte(archive))
	return fmt.Sprintf(`"node_modules/greet": {"version": %q, "resolved": %q, "integrity": "sha512-%s", %s}`,
		version, p.URL+path, base64.StdEncoding.EncodeToString(sum[:]), bin)
}

// addPython publishes greet as source, whose build first runs some code.
func (p *packageServer) addPython(s *hubtest.Site, code string) {
	const wheel = "greet-1.0-py3-none-any.whl"
	p.add(tree{"/pip/greet/": `<!DOCTYPE html><a href="/pip/greet-1.0.tar.gz">greet</a>`, "/pip/greet-1.0.tar.gz": tarOf(s, tree{
		"greet/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
		"greet/backend.py": fmt.Sprintf("import os, shutil\ndef build_wheel(to, *_, **__):\n exec(%q)\n return os.path.basename(shutil.copy(%q, to))\n",
			code, wheel),
		"greet/" + wheel: zipOf(s, tree{
			"greet.py":                             "def main(): print('python')\n",
			"greet-1.0.dist-info/METADATA":         "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
			"greet-1.0.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"greet-1.0.dist-info/entry_points.txt": "[console_scripts]\ngreet-py = greet:main\n",
			"greet-1.0.dist-info/RECORD":           "",
		}),
	})})
}

func zipOf(s *hubtest.Site, files tree) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for name, content := range files {
		file, err := archive.Create(name)
		s.OK(err)
		_, err = io.WriteString(file, content)
		s.OK(err)
	}
	s.OK(archive.Close())
	return b.String()
}

func tarOf(s *hubtest.Site, files tree) string {
	var b bytes.Buffer
	compressed := gzip.NewWriter(&b)
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		s.OK(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := io.WriteString(archive, content)
		s.OK(err)
	}
	s.OK(archive.Close())
	s.OK(compressed.Close())
	return b.String()
}

// newImageRig returns a rig whose sandboxes have go, npm and pip, and whose packages come from a server.
func newImageRig(s *hubtest.Site, server string) *rig {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	s.OK(err)
	s.Settings += fmt.Sprintf("images: {go_proxy: '%[1]s/go', npm_registry: '%[1]s/npm/', pip_index: '%[1]s/pip/', ignore: examples}\n", server)
	b := newRig(s, config.Local, fmt.Sprintf("read_only: [%q, %q],", bytes.TrimSpace(goRoot), filepath.Dir(filepath.Dir(testenv.Node(s)))))
	s.Cleanup(func() {
		locks, _ := filepath.Glob(b.data("images", "*", "*", "control", "supervisor"))
		for _, lock := range locks {
			signalSupervisor(lock, os.Kill)
		}
	})
	return b
}

// planImage outwaits any build that is under way.
func (b *rig) planImage() (plan hubtest.Result) {
	b.Helper()
	testenv.Eventually(b, func() error {
		if plan = b.agent.Call("build_image", `{"profile": "deps", "mode": "plan", "wait_seconds": 45}`); plan.Get("status").String() == "building" {
			return errors.New("the image is being built")
		}
		return nil
	})
	return plan
}

// askForImage asks to build a plan, and returns the means to approve that.
func (b *rig) askForImage(plan hubtest.Result) (approve func() hubtest.Result) {
	b.Helper()
	id := b.agent.Call("build_image", `{"profile": "deps", "mode": "build", "digest": %q}`, plan.Get("digest")).
		Want("status", "confirmation_required").Mentions("preview", "May read from: "+plan.Get("hosts.0").String()).Get("action_id")
	return func() hubtest.Result { return b.As(coordinator.Admin).Call("approve_action", `{"action_id": %q}`, id) }
}

func TestARunBuildsOfflineWithAnApprovedImage(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	server, unlisted := newPackageServer(s), newPackageServer(s)
	b := newImageRig(s, server.URL)
	server.addPython(s, fmt.Sprintf(`import urllib.request
for url, body in (%[1]q, None), (%[1]q, b"data"), (%[2]q, None):
 try: urllib.request.urlopen(url, body)
 except OSError: pass`, server.URL+"/probe", unlisted.URL))
	lock := `{"lockfileVersion": 3, "packages": {%s}}`
	files := tree{
		"go.mod":     "module example.com/app\ngo 1.21\nrequire example.com/greet v1.0.0\n",
		"go.sum":     server.addModule(s),
		"app.go":     "package app\nimport \"example.com/greet\"\nconst Word = greet.Word\n",
		"Dockerfile": "RUN false\n",

		"package.json": `{"workspaces": ["lib"], "dependencies": {"greet": "1.0.0"}, "scripts": {"prepare": "./not-in-the-build"}}`,
		"package-lock.json": fmt.Sprintf(lock, `"": {"workspaces": ["lib"], "dependencies": {"greet": "1.0.0"}},
			"lib": {"name": "@app/lib"}, "node_modules/@app/lib": {"resolved": "lib", "link": true},`+server.addNPM(s, "1.0.0")),
		"lib/package.json":          `{"name": "@app/lib"}`,
		"lib/index.js":              "console.log('workspace')",
		"the web/package.json":      `{"dependencies": {"greet": "2.0.0"}}`,
		"the web/package-lock.json": fmt.Sprintf(lock, `"": {"dependencies": {"greet": "2.0.0"}},`+server.addNPM(s, "2.0.0")),

		"tools/pyproject.toml":      "[project]\nname = 'tools'\ndependencies = ['greet==1.0']\noptional-dependencies.dev = ['tools[all]']\n",
		"tools/requirements.txt":    "-e .\n",
		"examples/requirements.txt": "ignored\n",
		"testdata/go.mod":           "not one",
	}
	b.repo.Commit(s, "main", files)

	b.agent.Refused("not_ready: has not been built. Call build_image", "start_run", `{"image": "deps"}`)
	plan := b.planImage().Want("status", "missing").Want("hosts", fmt.Sprintf("[%q]", server.host)).Want("files.#", "9").
		Want(`files.#(path=="go.sum").sha256`, fmt.Sprintf("%x", sha256.Sum256([]byte(files["go.sum"]))))
	approve := b.askForImage(plan)
	if b.planImage().Want("status", "missing"); len(server.seen()) > 0 {
		t.Fatalf("before any approval the server got %q", server.seen())
	}

	// The build gets nothing until its hub is dead.
	func() {
		server.held.Lock()
		defer server.held.Unlock()
		approve().Want("status", "done").Want("outcome|@fromstr|status", "building")
		b.agent.Refused("not_ready: still being built", "start_run", `{"image": "deps"}`)
		b.hub.kill()
	}()
	b.hub, b.agent = serve(s), s.As(coordinator.Worker)
	b.planImage().Want("log", "").Want("status", "built")
	if seen := server.seen(); !slices.Contains(seen, "GET /probe") || slices.Contains(seen, "POST /probe") || len(unlisted.seen()) > 0 {
		t.Errorf("the source got %q, and the unlisted server %q", seen, unlisted.seen())
	}

	server.Close()
	b.run = b.agent.Call("start_run", `{"image": "deps"}`).Get("run").String()
	b.bash(`go build . && greet-js && node -e 'require("@app/lib")' && (cd 'the web' && node -p 'require("greet")') && greet-py && git status --porcelain`).
		Want("stderr", "").Want("stdout", "js 1.0.0\nworkspace\njs 2.0.0\npython\n")
	b.bash("npm ci || greet-js").Want("exit_code", "127")
	b.bash("greet-js && git status --porcelain").Want("stdout", "js 1.0.0\n")
	b.bash("echo > node_modules/greet/index.js").Mentions("stderr", "Read-only file system")
	b.agent.Call("worktree_info", `{"run": %q}`, b.run).Want("exists", "true").Want("diff", "")

	b.repo.Commit(s, "main", tree{"app.go": "package app\n"})
	b.planImage().Want("status", "built")
	b.repo.Commit(s, "main", tree{"package-lock.json": files["package-lock.json"] + "\n"})
	b.agent.Refused("not_ready: is stale, since these differ from what it was built for: package-lock.json. Call build_image", "start_run", `{"image": "deps"}`)
	b.planImage().Want("status", "missing")
	b.bash("greet-py").Want("stdout", "python\n")
}

func TestABuildIsPinnedToItsPlanAndReachesOnlyItsHosts(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	server, unlisted := newPackageServer(s), newPackageServer(s)
	b := newImageRig(s, server.URL)
	b.agent.Refused("not_found: has no go.mod", "build_image", `{"profile": "deps", "mode": "plan"}`)
	b.repo.Commit(s, "main", tree{"requirements.txt": "greet\n"})
	b.repo.Commit(s, "other", tree{"go.mod": "module other\n"})
	b.agent.Call("build_image", `{"profile": "deps", "mode": "plan", "ref": "other"}`).Want("files.#.path", `["go.mod","requirements.txt"]`)
	for arguments, refusal := range map[string]string{
		`{"profile": "deps", "mode": "build"}`:                "invalid_argument: needs the digest",
		`{"profile": "deps", "mode": "build", "digest": "0"}`: "conflict: mode plan",
		`{"profile": "deps", "mode": "plan", "ref": "none"}`:  "not_found: list_branches",
		`{"profile": "../deps", "mode": "plan"}`:              "invalid_argument: name of an image profile",
		`{"profile": "deps", "mode": "run"}`:                  "invalid_argument: mode",
	} {
		b.agent.Refused(refusal, "build_image", arguments)
	}

	approve := b.askForImage(b.planImage())
	b.repo.Commit(s, "main", tree{"requirements.txt": "greet @ " + unlisted.URL + "/greet-1.0.tar.gz\n"})
	approve().Want("status", "stale")

	b.askForImage(b.planImage().Want("hosts", fmt.Sprintf("[%q]", server.host)))().Want("status", "done")
	b.planImage().Want("status", "failed").Mentions("verdict", "exit code 1").Mentions("log", "403")
	b.agent.Refused("not_ready: failed to build", "start_run", `{"image": "deps"}`)
	if seen := unlisted.seen(); len(seen) > 0 {
		t.Errorf("a dependency file got the build to ask another server for %q", seen)
	}
}

func TestAFailedBuildCanBeTriedAgainAndNeverShowsItsCredential(t *testing.T) {
	t.Parallel()
	const password = "open-sesame-4711"
	s := hubtest.New(t, "")
	server := newPackageServer(s)
	server.password = password
	b := newImageRig(s, "http://hub:"+password+"@"+server.host)
	b.repo.Commit(s, "main", tree{
		"package.json":      `{"dependencies": {"greet": "1.0.0"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"greet": "1.0.0"}},` + server.addNPM(s, "1.0.0") + `}}`,
		"requirements.txt":  "greet\n",
	})
	server.addPython(s, `raise SystemExit("I was told " + os.environ["PIP_INDEX_URL"].split(":")[2])`)
	b.askForImage(b.planImage())().Want("status", "done")
	failed := b.planImage().Want("status", "failed").Mentions("log", "I was told ")

	server.addPython(s, "pass")
	b.askForImage(failed)().Want("status", "done")
	b.planImage().Want("log", "").Want("status", "built")
	if kept, _ := exec.Command("grep", "-rl", password, b.data()).Output(); len(kept) > 0 || strings.Contains(failed.Raw, password) {
		t.Errorf("the credential is in the files %q, or in %s", kept, failed)
	}
}
