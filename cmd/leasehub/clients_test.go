package main

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// nodeCommand prepares a Node program to run in a folder that has the test clients.
func nodeCommand(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), testenv.Node(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "HOME="+cmd.Dir, "NODE_PATH="+testenv.NodeModules(t),
		"PATH="+filepath.Dir(cmd.Path)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return cmd
}

// node runs one, and returns what it printed.
func node(t *testing.T, args ...string) string {
	t.Helper()
	out, err := nodeCommand(t, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%.4000s", err, out)
	}
	return string(out)
}

func TestOtherPeoplesClientsWork(t *testing.T) {
	t.Parallel()
	bin := filepath.Join(testenv.NodeModules(t), ".bin")
	s := hubtest.New(t, "")
	s.AddProject(config.Local)
	serve(s)
	_, token := s.Token(coordinator.Admin)
	endpoint := s.URL + "/mcp?toolsets=all"

	inspect := func(t *testing.T, target ...string) {
		args := append(append([]string{filepath.Join(bin, "mcp-inspector"), "--cli"}, target...), "--method", "tools/list", "--strict")
		if out := node(t, args...); !strings.Contains(out, `"request_work"`) {
			t.Errorf("the Inspector listed:\n%.2000s", out)
		}
	}
	t.Run("inspector over HTTP", func(t *testing.T) {
		inspect(t, endpoint, "--transport", "http", "--header", "Authorization: Bearer "+token)
	})
	t.Run("inspector over stdio", func(t *testing.T) {
		inspect(t, binary, "mcp", "-e", "LEASEHUB_URL="+s.URL, "-e", "LEASEHUB_TOKEN="+token)
	})

	// The conformance suite sends no token. The proxy leaves its Host and Origin as they are.
	target, err := url.Parse(s.URL)
	s.OK(err)
	proxy := httptest.NewServer(hubtest.Proxy(func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}))
	defer proxy.Close()
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "dns-rebinding-protection"} {
		t.Run("conformance "+scenario, func(t *testing.T) {
			if out := node(t, filepath.Join(bin, "conformance"), "server", "--url", proxy.URL+"/mcp", "--scenario", scenario); !strings.Contains(out, " 0 failed") {
				t.Error(out)
			}
		})
	}

	script, err := filepath.Abs("testdata/client.cjs")
	s.OK(err)
	for _, transport := range []string{"http", "stdio"} {
		t.Run("TypeScript SDK over "+transport, func(t *testing.T) {
			if out := node(t, script, transport, endpoint, token, binary); !strings.Contains(out, "claimed renewed completed no_work lease_lost") {
				t.Error(out)
			}
		})
	}
}

func TestTheBridgeRenewsLeasesForAsLongAsItsClientLives(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "lease: {ttl: 12s}\n"
		s.AddProject(config.Local).Open(s, queued)
		serve(s)
		agent := hubtest.Dial(s.TB, &sdk.CommandTransport{Command: exec.Command(binary, "mcp", "--config", s.ConfigPath)})
		agent.Refused("forbidden: is a worker", "queue_issues", `{"numbers": [1]}`)
		agent.Call("request_work", `{}`).Want("status", "claimed")

		rival := s.As(coordinator.Worker)
		rival.Call("request_work", `{"wait_seconds": 15}`).Want("status", "no_work")
		s.OK(agent.Session.Close())
		rival.Call("request_work", `{"wait_seconds": 45}`).Want("attempt", "2")
	})
}

func TestTheBridgeOutlivesARestartOfTheHub(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.AddProject(config.Local).Open(s, queued)
		hub := serve(s)
		agent := hubtest.Dial(s.TB, &sdk.CommandTransport{Command: exec.Command(binary, "mcp", "--config", s.ConfigPath)})
		lease := agent.Call("request_work", `{}`).Get("lease_id")
		s.OK(hub.cmd.Process.Signal(os.Interrupt))
		s.OK(hub.wait())
		agent.Refused("unavailable: cannot be reached", "complete_issue", `{"lease_id": %q}`, lease)
		serve(s)
		agent.Call("complete_issue", `{"lease_id": %q}`, lease).Want("status", "completed")
	})
}

func TestTheBridgeServesTheWorkPrompt(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.AddProject(config.Local)
	serve(s)
	agent := hubtest.Dial(t, &sdk.CommandTransport{Command: exec.Command(binary, "mcp", "--config", s.ConfigPath)}).Session
	list, err := agent.ListPrompts(t.Context(), nil)
	if err != nil || len(list.Prompts) != 1 {
		t.Fatalf("ListPrompts = %+v, %v", list, err)
	}
	prompt, err := agent.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: list.Prompts[0].Name, Arguments: map[string]string{"project": "api"}})
	s.OK(err)
	if said := prompt.Messages[0].Content.(*sdk.TextContent).Text; !strings.Contains(said, `request_work with project "api"`) {
		t.Error(said)
	}
}
