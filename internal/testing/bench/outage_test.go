package bench_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// BenchmarkAForgeThatHangs has agents push, start a run and complete, first while Gitea answers and
// then while it leaves every request waiting. The first call of each kind is reported apart, since
// it is by the first push that the hub finds out.
func BenchmarkAForgeThatHangs(b *testing.B) {
	const each = 6
	h, repo, fleet := gitScene(b, 2*each, map[string]string{"a.txt": "first\n"})
	for _, a := range fleet {
		shell(b, a.dir, fmt.Sprintf("git clone -q %s .; echo %s >new.txt; git add .; git commit -qm Work", a.address, a.branch))
	}
	client := h.Connect("/mcp", h.token)
	steps := []struct {
		name string
		do   func(gitAgent)
	}{
		{"push", func(a gitAgent) { shell(b, a.dir, "git push -q origin HEAD:refs/heads/"+a.branch) }},
		{"start_run", func(gitAgent) { client.Call("start_run", `{}`).Mentions("run", "run") }},
		{"complete", func(a gitAgent) { client.Call("complete_issue", `{"lease_id": %q}`, a.lease) }},
	}
	measure := func(state string, agents []gitAgent) {
		for _, step := range steps {
			took := make([]time.Duration, len(agents))
			for i, a := range agents {
				began := time.Now()
				step.do(a)
				took[i] = time.Since(began)
			}
			b.ReportMetric(float64(took[0].Milliseconds()), state+"-first-"+step.name+"-ms")
			b.ReportMetric(float64(median(took[1:]).Milliseconds()), state+"-"+step.name+"-ms")
		}
	}

	b.ReportMetric(0, "ns/op")
	measure("up", fleet[:each])
	time.Sleep(6 * time.Second) // The hub's copy is then too old to answer from.
	repo.Proxy.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	measure("hanging", fleet[each:])
}
