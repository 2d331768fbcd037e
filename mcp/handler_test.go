package mcp_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/store"
)

func TestEachBadRequestIsRefusedClearlyAndChangesNothing(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		mine, theirs := s.AddProject(config.Local), s.AddProject(config.Local)
		mine.Open(s, "status:queued")
		theirs.Open(s, "status:queued")
		s.Start()
		holder, agent := s.As(worker), s.As(worker, mine.Config.Name)
		lease := holder.Call("request_work", `{"project": %q}`, theirs.Config.Name).Get("lease_id").String()
		agent.Await("projects.0.counts.ready", "1", "list_projects", `{}`)
		logged := func() int {
			n, err := store.Get(s.Context(), s.DB, func(tx *store.Tx) (int, error) { return store.Column[int](tx.QueryRow(`SELECT count(*) FROM events`)) })
			s.OK(err)
			return n
		}
		before := logged()

		tokens := s.Tokens()
		name, revoked := s.Token(worker)
		s.OK(tokens.Revoke(s.Context(), name))
		expired, err := tokens.Create(s.Context(), auth.Spec{Name: "old", Role: worker, Lifetime: -time.Second})
		s.OK(err)
		const claim = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "request_work"}}`
		for _, test := range []struct {
			token, query, body, origin string
			status                     int
			words                      string
		}{
			{body: claim, status: 401, words: "no bearer token"},
			{token: "lh_guess", body: claim, status: 401, words: "does not know"},
			{token: revoked, body: claim, status: 401, words: "revoked"},
			{token: expired, body: claim, status: 401, words: "expired"},
			{token: agent.Secret, body: claim, origin: "https://example.com", status: 403, words: "cross-origin"},
			{token: agent.Secret, body: claim, query: "?toolsets=labour", status: 400, words: "Choose among work"},
			{token: agent.Secret, body: claim[:40], status: 400, words: "malformed"},
			{token: agent.Secret, body: claim + strings.Repeat(" ", 2<<20), status: 413, words: "exceeds"},
		} {
			req, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.URL+"/mcp"+test.query, strings.NewReader(test.body))
			s.OK(err)
			req.Header = http.Header{
				"Authorization": {"Bearer " + test.token}, "Origin": {test.origin},
				"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			}
			resp, err := http.DefaultClient.Do(req)
			s.OK(err)
			said, _ := io.ReadAll(resp.Body)
			resp.Body.Close()
			if resp.StatusCode != test.status || !strings.Contains(string(said), test.words) {
				s.Errorf("got %d %s; want %d with %q", resp.StatusCode, said, test.status, test.words)
			}
		}

		agent.Refused("not_found: no such lease", "complete_issue", `{"lease_id": %q}`, lease)
		agent.Refused("not_found: no project is called", "claim_issue", `{"project": %q, "number": 1}`, theirs.Config.Name)
		agent.Refused("invalid_argument: Call claim_issue(project?, number, worker_id?)", "claim_issue", `{}`)
		agent.Refused("invalid_argument: number", "claim_issue", `{"number": "one"}`)
		agent.Refused("invalid_argument: number", "claim_issue", `{"number": 1e30}`)
		agent.Refused("invalid_argument: issue_number", "claim_issue", `{"number": 1, "issue_number": 1}`)
		agent.Refused("invalid_argument: limit is 100", "claim_issue", `{"number": 1, "worker_id": %q}`, strings.Repeat("x", 101))
		agent.Refused("invalid_argument: limit is 20000", "add_comment", `{"number": 1, "body": %q}`, strings.Repeat("x", 20_001))
		holder.Refused("invalid_argument: usage", "complete_issue", `{"lease_id": %q, "usage": {"cost_usd": -1}}`, lease)
		holder.Refused("invalid_argument: input_tokens", "complete_issue", `{"lease_id": %q, "usage": {"input_tokens": 1e30}}`, lease)
		s.As(viewer).Refused("forbidden: needs the worker role", "request_work", `{}`)

		if after := logged(); after != before {
			s.Errorf("the refusals logged %d events", after-before)
		}
		agent.Call("list_projects", `{}`).Want("projects.#", "1").Want("projects.0.counts.ready", "1")
		holder.Call("heartbeat_issue", `{"lease_id": %q}`, lease)

		s.OK(tokens.Revoke(s.Context(), holder.Name))
		s.As(worker, theirs.Config.Name).Call("request_work", `{}`).Want("attempt", "2")
	})
}

func TestToolsetsChooseWhatIsListedAndTheRoleWhatIsAllowed(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.AddProject(config.Local)
		s.Start()
		lists := func(c *hubtest.Client, name string) bool {
			var names []string
			for tool, err := range c.Session.Tools(s.Context(), nil) {
				s.OK(err)
				names = append(names, tool.Name)
			}
			return slices.Contains(names, name)
		}
		agent, lead := s.As(worker), s.As(manager)
		if !lists(agent, "request_work") || lists(agent, "list_issues") || !lists(lead, "list_issues") || lists(s.As(viewer), "request_work") {
			s.Error("a default listing is wrong")
		}
		narrow := s.Connect("/mcp?toolsets=manage", agent.Secret)
		if lists(narrow, "request_work") || !lists(narrow, "list_issues") || lists(narrow, "queue_issues") {
			s.Error("the listing of the manage toolset is wrong")
		}
		narrow.Call("list_projects", `{}`)
		narrow.Refused("forbidden: manager", "queue_issues", `{"numbers": [1]}`)
	})
}

func TestOnlyThePublicURLsHostMayComeThroughAProxy(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "public_url: https://hub.example.com/\n"
		s.AddProject(config.Local)
		s.Start()
		_, token := s.Token(viewer)
		for host, want := range map[string]int{"hub.example.com": 200, "HUB.example.com:443": 200, "other.example.com": 403} {
			req, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.URL+"/mcp", strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`))
			s.OK(err)
			req.Host = host
			req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			resp, err := http.DefaultClient.Do(req)
			s.OK(err)
			if resp.Body.Close(); resp.StatusCode != want {
				s.Errorf("%s got %d, want %d", host, resp.StatusCode, want)
			}
		}
	})
}
