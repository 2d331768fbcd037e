package bench_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// sourceFiles returns so many megabytes of files of 10 KB, which compress about as well as source code.
func sourceFiles(megabytes int) map[string]string {
	files, random := make(map[string]string), rand.New(rand.NewPCG(1, 2))
	for i := range megabytes * 100 {
		var content strings.Builder
		for content.Len() < 10_000 {
			fmt.Fprintf(&content, "\tvalue%d := compute(argument%d, %d)\n", random.IntN(100), random.IntN(100), random.IntN(10_000))
		}
		files[fmt.Sprintf("package%d/file%d.go", i/50, i)] = content.String()
	}
	return files
}

// BenchmarkRunner takes issues with an agent that writes one line. Its baseline does the same
// with plain git from a cache of its own, and makes the same two calls to the hub.
func BenchmarkRunner(b *testing.B) {
	const issues, turns = 5, 3
	s := newSite(b, "")
	s.Settings += "poll_interval: 500ms\nsandbox: {bubblewrap: " + testenv.Bubblewrap(b) + "}\n"
	repo := forgetest.NewWithFiles(b, config.Gitea, s.DB)
	repo.Commit(b, "main", sourceFiles(50))
	s.List(repo.Config)
	h := serve(s)
	agent, dir := s.As(coordinator.Worker), b.TempDir()

	run := func(program string, args ...string) {
		if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	withRunner := func(int) {
		run(binary, "work", "--config", s.ConfigPath, "--dir", filepath.Join(dir, "runner"), "--drain", "--", "sh", "-c", "echo work >new.txt")
	}
	withGit := func(n int) {
		for range n {
			claim := agent.Call("request_work", `{}`)
			address := strings.Replace(claim.Get("clone_url").String(), "//", fmt.Sprintf("//%s:%s@", claim.Get("lease_id"), agent.Secret), 1)
			run("sh", "-ec", `cd "$1"; export GIT_CONFIG_GLOBAL=/dev/null; [ -d cache.git ] || git init -qb main --bare cache.git
				git -C cache.git fetch -q "$2" '+refs/heads/*:refs/heads/*'
				git clone -q --shared cache.git clone; cd clone; echo work >new.txt
				git add --all; git -c user.name=agent -c user.email=agent@example.com commit -qm Work
				git push -q "$2" "HEAD:refs/heads/$3"; cd ..; rm -rf clone`, "sh", dir, address, claim.Get("branch").String())
			agent.Call("complete_issue", `{"lease_id": %q}`, claim.Get("lease_id")).Want("status", "completed")
		}
	}
	measure := func(n int, work func(int)) time.Duration {
		for range n {
			repo.Open(b, "status:queued")
		}
		agent.Await("projects.0.counts.ready", fmt.Sprint(n), "list_projects", `{}`)
		began := time.Now()
		work(n)
		took := time.Since(began)
		agent.Call("list_projects", `{}`).Want("projects.0.counts.ready", "0")
		return took
	}

	measure(1, withRunner) // These fill the caches.
	measure(1, withGit)
	var runner, plain time.Duration
	for range turns {
		runner += measure(issues, withRunner)
		plain += measure(issues, withGit)
	}
	h.awaitCount(2+2*turns*issues, `SELECT count(*) FROM pulls WHERE pr_number > 0`)
	b.ReportMetric(runner.Seconds()/issues/turns, "runner-s/issue")
	b.ReportMetric(plain.Seconds()/issues/turns, "git-s/issue")
	b.ReportMetric(runner.Seconds()/plain.Seconds(), "ratio")
}
