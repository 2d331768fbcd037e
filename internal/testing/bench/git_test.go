package bench_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
)

func shell(b *testing.B, dir, script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=agent", "GIT_AUTHOR_EMAIL=agent@example.com",
		"GIT_COMMITTER_NAME=agent", "GIT_COMMITTER_EMAIL=agent@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Errorf("%s: %v\n%s", script, err, out)
	}
}

// gitAgent is the holder of one lease, with a folder.
type gitAgent struct{ lease, branch, address, dir string }

// gitScene is a hub on Gitea with so many issues leased.
func gitScene(b *testing.B, agents int, files map[string]string) (*server, *forgetest.Repo, []gitAgent) {
	s := newSite(b, "")
	repo := forgetest.NewWithFiles(b, config.Gitea, s.DB)
	repo.Commit(b, "main", files)
	for range agents {
		repo.Open(b, "status:queued")
	}
	s.List(repo.Config)
	h := serve(s)
	client := h.Connect("/mcp", h.token)
	fleet := make([]gitAgent, agents)
	for i := range fleet {
		claim := client.Call("request_work", `{}`)
		lease := claim.Get("lease_id").String()
		fleet[i] = gitAgent{lease, claim.Get("branch").String(), strings.Replace(claim.Get("clone_url").String(), "//", "//"+lease+":"+h.token+"@", 1), b.TempDir()}
	}
	h.awaitCount(0, `SELECT count(*) FROM outbox`)
	return h, repo, fleet
}

// serveWithGit serves a copy of a repository by git http-backend, which like the gateway asks for a password.
func serveWithGit(b *testing.B, from string) (address string) {
	root := b.TempDir()
	shell(b, root, "git clone -q --bare '"+from+"' plain.git")
	program, err := exec.LookPath("git")
	if err != nil {
		b.Fatal(err)
	}
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=agent"}, Stderr: io.Discard}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, given := r.BasicAuth(); !given {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//agent:secret@", 1) + "/plain.git"
}

// addAttempts gives the hub's copy what so many landed issues leave there until it is pruned: a ref each, on a commit of its own.
func addAttempts(b *testing.B, dir string, issues int) {
	var script bytes.Buffer
	for n := range issues {
		fmt.Fprintf(&script, "commit %s%d/20260101T000000.000Z\ncommitter Agent <agent@example.com> 0 +0000\ndata 4\nWork\nfrom refs/heads/main^0\n", worktree.AttemptRefs, 1000+n)
		fmt.Fprintf(&script, "M 100644 inline %d.txt\ndata 4\nwork\n\n", n)
	}
	repo := git.Repo{Dir: dir}
	_, err := repo.Feed(b.Context(), &script, "fast-import", "--quiet")
	if _, unpacked := repo.Output(b.Context(), "pack-refs", "--all"); cmp.Or(err, unpacked) != nil {
		b.Fatal(cmp.Or(err, unpacked))
	}
}

// BenchmarkGit has each agent clone, fetch and push, in turns at the gateway and at git http-backend. The
// hub sends the pushes on to Gitea meanwhile, and finishes that before the next step. The
// fetch is from a copy of the clone, and brings what all agents have just pushed.
func BenchmarkGit(b *testing.B) {
	for _, scene := range []struct{ agents, turns, landed int }{{1, 15, 0}, {40, 3, 0}, {1, 15, 1000}} {
		agents, turns := scene.agents, scene.turns
		b.Run(fmt.Sprint(agents, "agents-", scene.landed, "landed"), func(b *testing.B) {
			h, repo, fleet := gitScene(b, agents, sourceFiles(1))
			shell(b, fleet[0].dir, "git ls-remote "+fleet[0].address) // It waits for the hub's first copy.
			addAttempts(b, filepath.Join(filepath.Dir(h.ConfigPath), "data", "repos", repo.Config.Name+".git"), scene.landed)
			plain := serveWithGit(b, fleet[0].address)
			took := make(map[string][]time.Duration)
			var mu sync.Mutex
			for turn := range turns {
				for _, side := range []string{"hub", "git"} {
					for _, step := range []struct{ name, script string }{
						{"", "rm -rf clone behind"},
						{"clone", "git clone -q --no-checkout ADDRESS clone"},
						{"", fmt.Sprintf("cp -r clone behind; cd clone; git reset -q; echo %d BRANCH >new.txt; git add new.txt; git commit -qm Work", turn)},
						{"push", "git -C clone push -qf origin HEAD:refs/heads/BRANCH"},
						{"fetch", "git -C behind fetch -q"},
					} {
						together(fleet, func(a gitAgent) {
							began := time.Now()
							shell(b, a.dir, strings.NewReplacer("ADDRESS", map[string]string{"hub": a.address, "git": plain}[side], "BRANCH", a.branch).Replace(step.script))
							mu.Lock()
							defer mu.Unlock()
							took[side+step.name] = append(took[side+step.name], time.Since(began))
						})
						h.awaitCount(0, `SELECT count(*) FROM branches WHERE state <> 'delivered'`)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for _, step := range []string{"clone", "fetch", "push"} {
				b.ReportMetric(float64(median(took["hub"+step]).Milliseconds()), step+"-ms")
				b.ReportMetric(float64(median(took["hub"+step]))/float64(median(took["git"+step])), step+"-ratio")
			}
		})
	}
}

// BenchmarkOpeningPullRequests completes pushed issues at once, beside a client that opens as many pull requests one by one.
func BenchmarkOpeningPullRequests(b *testing.B) {
	const each = 30
	h, repo, fleet := gitScene(b, 2*each, map[string]string{"a.txt": "first\n"})
	for _, a := range fleet {
		shell(b, a.dir, fmt.Sprintf("git clone -q %s .; echo %s >new.txt; git add .; git commit -qm Work; git push -q origin HEAD:refs/heads/%[2]s", a.address, a.branch))
	}
	h.awaitCount(0, `SELECT count(*) FROM branches WHERE state <> 'delivered'`)

	began := time.Now()
	for _, a := range fleet[each:] {
		_, err := repo.Pulls.CreatePullRequest(b.Context(), forge.NewPullRequest{Title: "Work", Head: a.branch, Base: "main"})
		h.OK(err)
	}
	plain := time.Since(began)

	client := h.Connect("/mcp", h.token)
	began = time.Now()
	together(fleet[:each], func(a gitAgent) { client.Call("complete_issue", `{"lease_id": %q}`, a.lease) })
	h.awaitCount(each, `SELECT count(*) FROM pulls WHERE pr_number > 0`)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each/time.Since(began).Seconds(), "pulls/s")
	b.ReportMetric(plain.Seconds()/time.Since(began).Seconds(), "ratio")
}

// BenchmarkALargeRepository has 32 agents clone 100,000 files and 500 MB at once. It needs 6 GB of disk.
func BenchmarkALargeRepository(b *testing.B) {
	files := make(map[string]string)
	for path, content := range sourceFiles(500) {
		files[path], files[path+".old"] = content[:len(content)/2], content[len(content)/2:]
	}
	h, repo, fleet := gitScene(b, 32, files)
	shell(b, fleet[0].dir, "git ls-remote "+fleet[0].address) // It waits for the hub's first copy.
	time.Sleep(6 * time.Second)                               // That copy is then too old to answer from.
	repo.Proxy.Reset()
	before := h.megabytes("VmRSS")
	took := together(fleet, func(a gitAgent) { shell(b, a.dir, "git clone -q --bare "+a.address+" clone") })
	fetches := 0
	for _, r := range repo.Proxy.Requests() {
		if strings.HasSuffix(r.Path, "/info/refs") {
			fetches++
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took.Seconds(), "s")
	b.ReportMetric(float64(fetches), "forge-fetches")
	b.ReportMetric(before, "MB-before")
	b.ReportMetric(h.megabytes("VmHWM"), "MB-peak")
}
