package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/store"
)

// chatClient is testdata/signin.cjs.
type chatClient struct {
	*hubtest.Site
	input   io.Writer
	replies *bufio.Reader
}

func startChatClient(s *hubtest.Site, url string) chatClient {
	script, err := filepath.Abs("testdata/signin.cjs")
	s.OK(err)
	cmd := nodeCommand(s, script, url)
	cmd.Stderr = s.Output()
	input, err := cmd.StdinPipe()
	s.OK(err)
	output, err := cmd.StdoutPipe()
	s.OK(err)
	s.OK(cmd.Start())
	s.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	return chatClient{s, input, bufio.NewReader(output)}
}

func (c chatClient) ask(format string, values ...any) hubtest.Result {
	c.Helper()
	_, err := fmt.Fprintf(c.input, format+"\n", values...)
	c.OK(err)
	reply, err := c.replies.ReadString('\n')
	c.OK(err)
	return c.Parse(reply)
}

func TestAManagerSignsInFromAChatClientOnAPhone(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]struct {
		path string
		hubs int
	}{"at the root": {"", 1}, "under a path": {"/tools/hub", 1}, "across two hubs": {"", 2}} {
		t.Run(name, func(t *testing.T) {
			var database string
			if setup.hubs > 1 {
				database = storetest.PostgresURL(t)
			}
			front := hubtest.NewFront(t, setup.path)
			var s *hubtest.Site
			for range setup.hubs {
				s = hubtest.New(t, database)
				s.Settings += "public_url: " + front.URL + "\n"
				for _, project := range []string{"billing", "payroll"} {
					s.List(config.ProjectConfig{Name: project, Owner: "local", Repo: project, Forge: config.Local})
				}
				serve(s)
				front.Add(s)
			}
			signInAndManage(s, front.URL)
		})
	}
}

func signInAndManage(s *hubtest.Site, publicURL string) {
	person, secret := s.Token(coordinator.Admin)
	grant := person + " via Pocket b Chat b"
	chat, tab := startChatClient(s, publicURL+"/mcp"), newBrowser(s)
	const fitsTheScreen = `document.documentElement.scrollWidth <= innerWidth && [...document.querySelectorAll("nav a")].every(a => a.offsetHeight < 50)`

	tab.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(chat.ask("get_digest {}").Get("sign_in").String()))
	tab.sees("main", "A client asks to use this hub")
	tab.do(chromedp.SendKeys(chromedp.CSS("[name=token]"), secret+"\r"))
	tab.sees("#client", "Pocket <b>Chat</b>")
	tab.sees("#redirect", "127.0.0.1:")
	tab.await(`[...document.querySelectorAll("[name=role]")].map(role => role.value) + "."`, "viewer,worker,manager.")
	tab.do(chromedp.Click(chromedp.CSS("[value=some]")), chromedp.Click(chromedp.CSS("[value=billing]")))
	tab.await(fitsTheScreen, "true")
	tab.press("[value=allow]")
	tab.sees("body", "Connected.")
	chat.ask("").Want("state", "a b&c").Want("iss", publicURL).Want("scope", "viewer worker manager")

	chat.ask("get_digest {}").Want("result.queues.items.#.project", `["billing"]`).Want("issued", "1")
	asked := chat.ask(`set_project_phase {"phase": "maintenance"}`).Want("result.status", "confirmation_required").Want("result.requested_by", grant)
	action := asked.Get("result.action_id")
	chat.ask(`approve_action {"action_id": %q}`, action).Mentions("result", "needs the admin role")
	tab.do(chromedp.Navigate(asked.Get("result.approval_url").String()))
	tab.sees("h1", "maintenance")
	tab.await(fitsTheScreen, "true")
	tab.press(".decide .primary")
	tab.sees(".banner.good", "Done")

	s.OK(s.DB.Write(s.Context(), func(tx *store.Tx) error {
		return tx.Exec(`UPDATE grant_secrets SET expires_at = 1 WHERE kind = 'access token'`)
	}))
	chat.ask(`get_action {"action_id": %q}`, action).Want("result.status", "done").Want("result.decided_by", person).Want("issued", "2")
	chat.ask(`get_session_log {}`).Mentions(`result.events.#(kind=="phase_changed").actor`, grant)

	list, err := exec.Command(binary, "token", "list", "--config", s.ConfigPath).Output()
	if s.OK(err); !strings.Contains(string(list), grant) {
		s.Fatalf("token list lacks %q:\n%s", grant, list)
	}
	tab.press(`#nav a[href=tokens]`)
	tab.sees(".rows", grant)
	tab.await(fitsTheScreen, "true")
	tab.press(".rows .danger")
	tab.sees(".banner.good", grant+" is revoked")
	chat.ask("get_digest {}").Want("result", "").Mentions("sign_in", publicURL+"/authorize?")
}
