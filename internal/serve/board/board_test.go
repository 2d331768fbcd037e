package board_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// visitor keeps cookies and follows redirects, as a browser does.
type visitor struct {
	*hubtest.Site
	base   string
	name   string
	client http.Client
}

func stranger(s *hubtest.Site) *visitor {
	jar, err := cookiejar.New(nil)
	s.OK(err)
	return &visitor{Site: s, base: s.URL, client: http.Client{Jar: jar}}
}

func signIn(s *hubtest.Site, role coordinator.Role, projects ...string) *visitor {
	s.Helper()
	v := stranger(s)
	var secret string
	v.name, secret = s.Token(role, projects...)
	v.post("/signin", "token="+secret).has(http.StatusOK, "Sign out")
	return v
}

type reply struct {
	testing.TB
	*http.Response
	page string
}

func (v *visitor) send(method, path, form string, header ...string) reply {
	v.Helper()
	req, err := http.NewRequestWithContext(v.Context(), method, v.base+path, strings.NewReader(form))
	v.OK(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := v.client.Do(req)
	v.OK(err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	v.OK(err)
	return reply{v.TB, resp, string(page)}
}

func (v *visitor) get(path string) reply        { return v.send(http.MethodGet, path, "") }
func (v *visitor) post(path, form string) reply { return v.send(http.MethodPost, path, form) }

func (v *visitor) await(path, words string) {
	v.Helper()
	testenv.Eventually(v, func() error {
		if page := v.get(path).page; !strings.Contains(page, words) {
			return fmt.Errorf("no %q in %s", words, page)
		}
		return nil
	})
}

func (r reply) has(status int, words ...string) reply {
	r.Helper()
	for _, want := range append(words, "") {
		if r.StatusCode != status || !strings.Contains(r.page, want) {
			r.Fatalf("%s answered %d, want %d with %q:\n%s", r.Request.URL, r.StatusCode, status, want, r.page)
		}
	}
	return r
}

func (r reply) lacks(words ...string) {
	r.Helper()
	for _, unwanted := range words {
		if strings.Contains(r.page, unwanted) {
			r.Fatalf("%s has %q:\n%s", r.Request.URL, unwanted, r.page)
		}
	}
}

func localSite(s *hubtest.Site, names ...string) {
	for _, name := range names {
		s.List(config.ProjectConfig{Name: name, Owner: "local", Repo: name, Forge: config.Local})
	}
	s.Start()
}

func TestAManagerSteersTheBacklogAndAnAdminDecides(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		localSite(s, "api")
		manager, admin, agent := signIn(s, coordinator.Manager), signIn(s, coordinator.Admin), s.As(coordinator.Worker)
		manager.get("/").has(http.StatusOK, "Nothing is queued")
		manager.get("/workers").has(http.StatusOK, "leasehub connect")
		manager.get("/runs").has(http.StatusOK, "There are no runs")

		manager.post("/new", "project=api&title=+&body=Kept+for+me").has(http.StatusBadRequest, "Title is empty", "Kept for me")
		manager.post("/new", "project=api&title=First&queue=on&labels=bug,+priority:high").has(http.StatusOK, "First", "bug")
		manager.post("/new", "project=api&title=Second&queue=on&body=Depends+on+%231").has(http.StatusOK, "Blocked by #1 (open)")
		manager.get("/").has(http.StatusOK, `id="ready-api-1"`, "high priority", `id="blocked-api-2"`, "By #1 (open)")

		lease := agent.Call("request_work", `{"worker_id": "ada"}`).Get("lease_id").String()
		for _, path := range []string{"/", "/workers", "/issues", "/issue?number=1"} {
			manager.get(path).has(http.StatusOK, "ada").lacks(lease)
		}
		manager.post("/revoke", "project=api&number=1&shown=another").has(http.StatusConflict, "no longer the one")
		manager.post("/revoke", "project=api&number=1&reason=Wrong+track&back=./issue?number=1").has(http.StatusOK, "The lease of ada on #1 is revoked", "Wrong track")
		manager.get("/").lacks("is revoked")
		agent.Refused("lease_lost: Wrong track", "heartbeat_issue", `{"lease_id": %q}`, lease)

		agent.Call("complete_issue", `{"lease_id": %q}`, agent.Call("request_work", `{}`).Get("lease_id").String())
		manager.get("/").has(http.StatusOK, `id="needs-qc-api-1"`, "1 completed")
		manager.post("/requeue", "project=api&number=1").has(http.StatusOK, `id="ready-api-1"`)

		manager.post("/phase", "project=api&phase=inactive").has(http.StatusOK, "waits in the inbox")
		action := s.As(coordinator.Admin).Call("list_actions", `{}`).Get("actions.0.action_id").String()
		manager.get("/inbox").has(http.StatusOK, action, "Only an admin can decide")
		manager.post("/approve", "action="+action).has(http.StatusForbidden)
		admin.post("/reject", "action="+action+"&reason=Not+yet&back=./inbox").has(http.StatusOK, "Rejected: ", "Not yet")
		admin.post("/approve", "action="+action).has(http.StatusConflict, "The action is rejected")
		admin.post("/phase", "project=api&phase=maintenance").has(http.StatusOK, "api is now in maintenance")
	})
}

func TestTheInboxShowsTheOldestActionsAndCountsThemOnce(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "policy: {tiers: {create_issue: 3}}\n"
	localSite(s, "api")
	admin, agent := signIn(s, coordinator.Admin), s.As(coordinator.Worker)
	oldest := agent.Call("create_issue", `{"title": "Oldest"}`).Get("action_id").String()
	admin.get("/inbox").has(http.StatusOK, oldest, "(1) Inbox")
	// One call was for the overview; the inbox has one for what waits and one for what was decided.
	admin.send(http.MethodGet, "/metrics", "", "Authorization", "Bearer "+agent.Secret).has(http.StatusOK, `_count{tool="list_actions"} 3`+"\n")

	var newest string
	for i := range 29 {
		newest = agent.Call("create_issue", `{"title": "Later %d"}`, i).Get("action_id").String()
	}
	admin.get("/inbox").has(http.StatusOK, oldest, "(30) Inbox", "10 more follow").lacks(newest)

	// What was decided is found behind more than a page of what waits.
	admin.post("/reject", "action="+oldest+"&reason=Too+early&back=./inbox").has(http.StatusOK)
	another := s.As(coordinator.Worker)
	for i := range 80 {
		another.Call("create_issue", `{"title": "Last %d"}`, i)
	}
	admin.get("/inbox").has(http.StatusOK, "(109) Inbox", "Too early")
}

func TestTheOverviewShowsABrakeAndALeaseWithoutACost(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.AddProject(config.Local).Open(t, "status:queued")
	s.Start()
	s.As(coordinator.Worker).Call("claim_issue", `{"number": 1}`)
	s.As(coordinator.Manager).Call("pause_work", `{"reason": "<b>freeze</b>"}`)
	watcher := signIn(s, coordinator.Viewer)
	watcher.get("/").has(http.StatusOK, "(&lt;b&gt;freeze&lt;/b&gt;)")
	watcher.get("/").has(http.StatusOK, "no cost reported")
	signIn(s, coordinator.Manager).get("/report").has(http.StatusOK, "leasehub resume")
}

func TestAManagerAnswersTheQuestionThatThePageShowed(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	localSite(s, "api")
	agent := s.As(coordinator.Manager)
	agent.Call("create_issue", `{"title": "Listen", "body": "Use **TLS** <script>", "queue": true}`)
	lease := agent.Call("request_work", `{}`).Get("lease_id")
	agent.Call("heartbeat_issue", `{"lease_id": %q, "note": "Half way"}`, lease)
	boss := signIn(s, coordinator.Manager)
	boss.get("/").has(http.StatusOK, "Half way")
	agent.Call("release_issue", `{"lease_id": %q, "reason": "unsure", "question": "Which *port*?"}`, lease)

	boss.get("/report").has(http.StatusOK, "an agent asks: Which *port*?", "leasehub issue answer 1")
	boss.get("/issue?number=1").has(http.StatusOK, "Which <em>port</em>?", "Answer and queue", "<strong>TLS</strong> &lt;script&gt;")
	signIn(s, coordinator.Viewer).get("/issue?number=1").has(http.StatusOK, "Which <em>port</em>?").lacks("Answer and queue")
	boss.post("/reply", "project=api&number=1&answer=80&shown=another").has(http.StatusConflict, "no longer the one that you saw")
	boss.post("/reply", "project=api&number=1&answer=8443").has(http.StatusOK, "#1 has your answer")
	agent.Call("request_work", `{}`).Want("comments.1.body", "8443").Want("comments.1.author", boss.name)
}

func TestAnUnknownAddressGetsAPageThatLeadsBack(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	localSite(s, "api")
	for path, root := range map[string]string{"/nowhere": "./", "/issues/12/": "./../../", "/.well-known/oauth-protected-resource": "./../"} {
		stranger(s).get(path).has(http.StatusNotFound, "has no page", `href="`+root+`static/board.css"`, `href="`+root+`">Go to the overview`)
	}
}

func TestAViewerIsRefusedEveryControl(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	localSite(s, "api", "secret")
	boss := s.As(coordinator.Manager)
	boss.Call("create_issue", `{"project": "api", "title": "Held", "queue": true}`)
	boss.Call("request_work", `{}`)
	action := boss.Call("set_project_phase", `{"project": "api", "phase": "inactive"}`).Get("action_id").String()
	before := boss.Call("get_session_log", `{"project": "api"}`).String()

	viewer, nobody := signIn(s, coordinator.Viewer, "api"), stranger(s)
	for path, form := range map[string]string{
		"/new": "project=api&title=T", "/phase": "project=api&phase=design", "/revoke": "project=api&number=1",
		"/requeue": "project=api&number=1", "/retry": "project=api&number=1", "/approve": "action=" + action,
		"/reject": "action=" + action, "/cancel": "run=run_x", "/answer": "run=run_x&answer=yes", "/reply": "project=api&number=1&answer=yes",
	} {
		viewer.post(path, form).has(http.StatusForbidden, "This needs the ")
		nobody.post(path, form).has(http.StatusUnauthorized, "nothing was changed")
	}
	for _, path := range []string{"/inbox", "/workers", "/new"} {
		viewer.get(path).has(http.StatusForbidden)
	}
	viewer.get("/action?id=" + action).has(http.StatusNotFound)
	viewer.get("/?project=secret").has(http.StatusNotFound)
	viewer.get("/").has(http.StatusOK, "Held").lacks("secret", "Switch phase", "Inbox")
	viewer.get("/issue?number=1").has(http.StatusOK, "Held by").lacks("Revoke")
	nobody.get("/issue?number=1").has(http.StatusOK, "Sign in", `value="./issue?number=1"`).lacks("Held")
	if after := boss.Call("get_session_log", `{"project": "api"}`).String(); after != before {
		t.Errorf("the log grew to %s", after)
	}
}

func TestALinkSignsInOnceAndASessionEndsWithItsToken(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		localSite(s, "api")
		name, secret := s.Token(coordinator.Admin)
		first, second := stranger(s), stranger(s)
		first.send(http.MethodPost, "/api/signin", "", "Authorization", "Bearer wrong").has(http.StatusUnauthorized)
		link := strings.TrimSpace(first.send(http.MethodPost, "/api/signin", "", "Authorization", "Bearer "+secret).page)

		cookie := first.get(link).has(http.StatusOK, name).Request.Response.Cookies()[0]
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure || strings.Contains(secret, cookie.Value) {
			s.Errorf("the cookie is %s", cookie)
		}
		second.get(link).has(http.StatusUnauthorized, "has been used")
		second.get("/signin?code=" + cookie.Value).has(http.StatusUnauthorized)
		first.get(link).has(http.StatusOK, name)

		second.post("/signin", "token=wrong").has(http.StatusUnauthorized, "does not know the token")
		second.post("/signin", "token=+"+secret+"%0A&back=//elsewhere.invalid").has(http.StatusOK, "Overview")
		first.post("/signout", "").has(http.StatusOK, "paste a token")
		first.send(http.MethodGet, "/", "", "Cookie", cookie.Name+"="+cookie.Value).has(http.StatusOK, "paste a token")
		s.OK(s.Tokens().Revoke(s.Context(), name))
		second.get("/").has(http.StatusOK, "paste a token")
	})
}

func TestAnotherOriginCannotUseASession(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	localSite(s, "api")
	admin := signIn(s, coordinator.Admin)
	admin.send(http.MethodPost, "/new", "title=Forged", "Sec-Fetch-Site", "same-site").has(http.StatusForbidden)
	admin.send(http.MethodPost, "/new", "title=Forged", "Origin", "http://127.0.0.1:1").has(http.StatusForbidden)
	page := admin.get("/issues").has(http.StatusOK, "No issue fits")
	if policy := page.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestTheBoardWorksUnderAProxysPrefix(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	proxy := httptest.NewTLSServer(http.StripPrefix("/hub", hubtest.Proxy(func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(s.URL, "http://")})
		r.SetXForwarded()
	})))
	defer proxy.Close()
	s.Settings += "public_url: " + proxy.URL + "/hub\n"
	localSite(s, "api")

	v := stranger(s)
	v.base, v.client.Transport = proxy.URL+"/hub", proxy.Client().Transport
	_, secret := s.Token(coordinator.Admin)
	if page := v.post("/signin", "token="+secret).has(http.StatusOK, "Overview"); !page.Request.Response.Cookies()[0].Secure {
		t.Error("the cookie may travel without TLS")
	}
	v.send(http.MethodPost, "/new", "title=Proxied", "Origin", proxy.URL).has(http.StatusOK, "Proxied").lacks(`href="/`, `action="/`)
}

func TestAFailedWriteShowsAndCanBeRetried(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	repo := s.AddProject(config.GitHub)
	number := repo.Open(t, "status:queued")
	s.Start()
	manager, agent := signIn(s, coordinator.Manager), s.As(coordinator.Worker)
	repo.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method == http.MethodGet {
			forward.ServeHTTP(w, r)
		} else {
			http.Error(w, `{"message": "Resource not accessible"}`, http.StatusForbidden)
		}
	})
	agent.Call("request_work", `{}`).Want("status", "claimed")
	manager.await("/", "It needs a person")

	repo.Proxy.Intercept(nil)
	manager.post("/retry", fmt.Sprint("number=", number)).has(http.StatusOK, "is writing to")
	testenv.Eventually(t, func() error {
		if labels := repo.Issue(t, number).Labels; len(labels) != 1 || labels[0] != "status:claimed" {
			return fmt.Errorf("the labels are %q", labels)
		}
		return nil
	})
}

func BenchmarkOverviewOf10000Issues(b *testing.B) {
	s := hubtest.New(b, "")
	repo := s.AddProject(config.Local)
	labels := []string{"status:queued", "status:queued", "status:needs-qc", "status:needs-human", "bug"}
	for i := range 10_000 {
		draft := forge.NewIssue{Title: fmt.Sprint("Issue ", i), Body: strings.Repeat("Some words. ", 100), Labels: []string{labels[i%len(labels)]}}
		if i%len(labels) == 1 {
			draft.Body += fmt.Sprint("\nDepends on #", i)
		}
		_, err := repo.Tracker.CreateIssue(b.Context(), draft)
		s.OK(err)
	}
	s.Start()
	admin := signIn(s, coordinator.Admin)
	admin.await("/", "synced")
	for b.Loop() {
		admin.get("/").has(http.StatusOK, "All 2000")
	}
}
