package bench_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// smallModule has two packages, whose tests draw in much of the standard library.
func smallModule(change int) map[string]string {
	return map[string]string{
		"go.mod":            "module example.com/app\n\ngo 1.22\n",
		"word/word.go":      "package word\n\nfunc Hello() string { return \"hello\" }\n",
		"word/word_test.go": "package word\n\nimport \"testing\"\n\nfunc TestHello(t *testing.T) {\n\tif Hello() == \"\" {\n\t\tt.Fail()\n\t}\n}\n",
		"app.go": fmt.Sprintf(`package app

import (
	"encoding/json"
	"net/http"

	"example.com/app/word"
)

func Serve(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(word.Hello() + "%d") }
`, change),
		"app_test.go": `package app

import (
	"net/http/httptest"
	"testing"
)

func TestServe(t *testing.T) {
	w := httptest.NewRecorder()
	if Serve(w, nil); w.Body.Len() == 0 {
		t.Fail()
	}
}
`,
	}
}

// BenchmarkSecondVerify times the whole of complete_issue, for issues that each change one
// file. The baseline is the bare command after the same change, with a warm cache of its own.
func BenchmarkSecondVerify(b *testing.B) {
	const command, rounds = "go test ./...", 7
	s := newSite(b, "")
	out, err := exec.Command("go", "env", "GOROOT").Output()
	s.OK(err)
	goRoot := string(bytes.TrimSpace(out))
	s.Settings += fmt.Sprintf("sandbox: {bubblewrap: %q, read_only: [%q]}\n", testenv.Bubblewrap(b), goRoot)
	repo := forgetest.NewWithFiles(s, config.Local, s.DB)
	repo.Commit(s, "main", smallModule(0))
	s.List(repo.Config, "verify: "+command)
	for range rounds + 1 {
		repo.Open(s, "status:queued")
	}
	agent := serve(s).workers(1)[0]

	inHub := func(change int) time.Duration {
		clone := agent.Clone(agent.Call("request_work", `{"wait_seconds": 45}`))
		clone.Commit("app.go", smallModule(change)["app.go"])
		clone.Push()
		began := time.Now()
		for agent.Call("complete_issue", `{"lease_id": %q, "wait_seconds": 45}`, clone.Lease).Get("status").String() == "verifying" {
			b.Log("still verifying")
		}
		return time.Since(began)
	}
	dir, home := b.TempDir(), b.TempDir()
	outside := func(change int) time.Duration {
		for name, content := range smallModule(change) {
			s.OK(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			s.OK(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		cmd := exec.Command("bash", "-c", command)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + goRoot + "/bin:/usr/bin:/bin"}
		began := time.Now()
		s.OK(cmd.Run())
		return time.Since(began)
	}

	first := inHub(1)
	outside(1)
	var hub, bare []time.Duration
	for change := 2; change < rounds+2; change++ {
		hub, bare = append(hub, inHub(change)), append(bare, outside(change))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(first.Seconds(), "first-s")
	b.ReportMetric(hub[0].Seconds(), "second-s")
	b.ReportMetric(median(hub).Seconds(), "median-s")
	b.ReportMetric(median(bare).Seconds(), "baseline-s")
	b.ReportMetric(median(hub).Seconds()/median(bare).Seconds(), "ratio")
}
