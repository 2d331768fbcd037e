package main

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestServeWaitsForADatabaseThatIsNotUpYet(t *testing.T) {
	t.Parallel()
	database := storetest.NewProxy(t, storetest.PostgresURL(t))
	s := hubtest.New(t, database.URL)
	s.AddProject(config.Local)
	database.Stop()

	cmd := exec.Command(binary, "serve", "--config", s.ConfigPath)
	p := &process{cmd: cmd, wait: sync.OnceValue(cmd.Wait)}
	cmd.Stdout, cmd.Stderr = p, p
	s.OK(cmd.Start())
	t.Cleanup(p.kill)
	testenv.Eventually(t, func() error { return p.logged("waiting for the database") })
	database.Start()
	testenv.Eventually(t, func() error { return p.logged("Leasehub is ready") })
}

func TestTheRateLimitCoversTheBoard(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "limits: {requests_per_second: 2}\n"
	s.AddProject(config.Local)
	s.Start()
	signIn := func() (statusOfAPage func() int) {
		jar, err := cookiejar.New(nil)
		s.OK(err)
		client := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		status := func(resp *http.Response, err error) int {
			s.OK(err)
			s.OK(resp.Body.Close())
			return resp.StatusCode
		}
		_, secret := s.Token(coordinator.Manager)
		status(client.PostForm(s.URL+"/signin", url.Values{"token": {secret}})) //nolint:bodyclose // status closes it.
		return func() int { return status(client.Get(s.URL + "/workers")) }     //nolint:bodyclose // Likewise.
	}
	eager := signIn()
	for tries := 0; eager() != http.StatusTooManyRequests; tries++ {
		if tries == 200 {
			t.Fatal("the board never refused")
		}
	}
	if status := signIn()(); status != http.StatusOK {
		t.Errorf("another token got %d", status)
	}
}

func TestRunLogIsBoundedUnlessLinesAreAskedFor(t *testing.T) {
	t.Parallel()
	b := newRig(hubtest.New(t, ""), config.Local, "")
	b.bash(`for i in {1..100}; do printf '%03000d\n' $i; done`)
	log := b.agent.Call("run_log", `{"run": %q}`, b.run).Want("truncated", "true")
	if last := log.Get("lines|@reverse|0").String(); len(log.Raw) > 33_000 || !strings.HasSuffix(last, "100") {
		t.Errorf("the result has %d bytes, and its last line is not the log's", len(log.Raw))
	}
	b.agent.Call("run_log", `{"run": %q, "tail": 100}`, b.run).Want("lines.#", "100")
}

func TestTheRateLimitCoversGit(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "limits: {requests_per_second: 1}\n"
	repo := s.AddProject(config.Local)
	s.Start()
	ask := func(secret string) int {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/git/"+repo.Config.Name+".git/HEAD", nil)
		s.OK(err)
		req.SetBasicAuth("agent", secret)
		resp, err := http.DefaultClient.Do(req)
		s.OK(err)
		s.OK(resp.Body.Close())
		return resp.StatusCode
	}
	_, eager := s.Token(coordinator.Worker)
	for tries := 0; ask(eager) != http.StatusTooManyRequests; tries++ {
		if tries == 200 {
			t.Fatal("the gateway never refused")
		}
	}
	if _, other := s.Token(coordinator.Worker); ask(other) == http.StatusTooManyRequests {
		t.Error("another token was refused too")
	}
}
