package oauth_test

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/store"
)

const (
	// Nothing calls these two: the tests reach the hub at its own address, and follow no redirect.
	issuer   = "https://hub.example.com"
	callback = "https://chat.example.com/callback"
	verifier = "a-verifier-of-at-least-forty-three-characters"
)

// rig is a hub with the projects api and web, a registered client, and a person in a browser.
type rig struct {
	*hubtest.Site
	browser  *http.Client
	person   string
	clientID string
}

func newRig(s *hubtest.Site) *rig {
	s.Settings += "public_url: " + issuer + "\n"
	for _, name := range []string{"api", "web"} {
		s.List(config.ProjectConfig{Name: name, Owner: "local", Repo: name, Forge: config.Local})
	}
	s.Start()
	r := (&rig{Site: s}).as(coordinator.Admin)
	r.clientID = r.register("Chat", callback)
	return r
}

func onSQLite(t *testing.T) *rig {
	t.Parallel()
	return newRig(hubtest.New(t, ""))
}

func onEach(t *testing.T, test func(r *rig)) {
	hubtest.Each(t, func(s *hubtest.Site) { test(newRig(s)) })
}

// signedOut returns the rig with a new browser.
func (r rig) signedOut() *rig {
	jar, err := cookiejar.New(nil)
	r.OK(err)
	r.browser = &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &r
}

// as returns the rig with another person.
func (r *rig) as(role coordinator.Role, projects ...string) *rig {
	name, secret := r.Token(role, projects...)
	return r.signedInAs(name, secret)
}

func (r *rig) signedInAs(name, secret string) *rig {
	r = r.signedOut()
	r.person = name
	r.post("/signin", "token="+secret).is(http.StatusSeeOther)
	return r
}

type reply struct {
	hubtest.Result
	site   *hubtest.Site
	status int
	header http.Header
	body   string
}

func (r *rig) send(method, path, body string, header http.Header) reply {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), method, r.URL+path, strings.NewReader(body))
	r.OK(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	maps.Copy(request.Header, header)
	response, err := r.browser.Do(request)
	r.OK(err)
	defer response.Body.Close()
	said, err := io.ReadAll(response.Body)
	r.OK(err)
	return reply{r.Parse(string(said)), r.Site, response.StatusCode, response.Header, string(said)}
}

func (r *rig) get(path string) reply        { return r.send(http.MethodGet, path, "", nil) }
func (r *rig) post(path, body string) reply { return r.send(http.MethodPost, path, body, nil) }

func (a reply) is(status int, words ...string) reply {
	a.site.Helper()
	for _, want := range append(words, "") {
		if a.status != status || !strings.Contains(a.body, want) {
			a.site.Fatalf("got %d, want %d with %q: %s%s", a.status, status, want, a.header.Get("Location"), a.body)
		}
	}
	return a
}

func (a reply) lacks(words string) reply {
	a.site.Helper()
	if strings.Contains(a.body, words) {
		a.site.Fatalf("%q is in %s", words, a.body)
	}
	return a
}

func (a reply) refused(code string) {
	a.site.Helper()
	a.is(http.StatusBadRequest).Want("error", code).Want("access_token", "")
}

// redirected returns the code that a reply takes to the client, after checking its error.
func (a reply) redirected(wantError string) (code string) {
	a.site.Helper()
	location, err := url.Parse(a.is(http.StatusSeeOther).header.Get("Location"))
	a.site.OK(err)
	got := location.Query()
	if got.Get("error") != wantError || got.Has("code") == (wantError != "") || got.Get("state") != "s 1" || got.Get("iss") != issuer {
		a.site.Fatalf("the client is sent %s, want the error %q", location, wantError)
	}
	return got.Get("code")
}

func (r *rig) register(name string, redirectURI string) string {
	r.Helper()
	return r.post("/oauth/register", `{"client_name": "`+name+`", "redirect_uris": ["`+redirectURI+`"]}`).is(http.StatusCreated).Get("client_id").String()
}

// with returns a form, after changes of the kind "name=value". An empty value takes a name out.
func with(form url.Values, changes []string) string {
	for _, change := range changes {
		if name, value, _ := strings.Cut(change, "="); value == "" {
			form.Del(name)
		} else {
			form.Set(name, value)
		}
	}
	return form.Encode()
}

func (r *rig) authorization(changes ...string) string {
	return "/authorize?" + with(url.Values{
		"response_type": {"code"}, "client_id": {r.clientID}, "redirect_uri": {callback}, "state": {"s 1"}, "resource": {issuer + "/mcp"},
		"code_challenge": {oidc.NewSHACodeChallenge(verifier)}, "code_challenge_method": {"S256"},
	}, changes)
}

// consent answers the consent page, by default with the role manager in all projects.
func (r *rig) consent(choice string) reply {
	return r.post(r.authorization(), "decision=allow&"+cmp.Or(choice, "role=manager&reach=all"))
}

func (r *rig) redeem(code string, changes ...string) reply {
	return r.post("/oauth/token", with(url.Values{
		"grant_type": {"authorization_code"}, "client_id": {r.clientID}, "code": {code}, "code_verifier": {verifier},
		"redirect_uri": {callback}, "resource": {issuer + "/mcp"},
	}, changes))
}

type tokens struct{ access, refresh string }

func (a reply) tokens() tokens {
	a.site.Helper()
	a.is(http.StatusOK).Want("token_type", "Bearer")
	return tokens{a.Get("access_token").String(), a.Get("refresh_token").String()}
}

func (r *rig) grant(choice string) tokens {
	r.Helper()
	return r.redeem(r.consent(choice).redirected("")).tokens()
}

func (r *rig) refresh(t tokens, changes ...string) reply {
	return r.post("/oauth/token", with(url.Values{"grant_type": {"refresh_token"}, "client_id": {r.clientID}, "refresh_token": {t.refresh}}, changes))
}

func (r *rig) works(t tokens) {
	r.Helper()
	if status, _, body := r.Ping(t.access); status != http.StatusOK {
		r.Fatalf("the access token gets %d: %s", status, body)
	}
}

func (r *rig) hasEnded(t tokens) {
	r.Helper()
	if status, header, _ := r.Ping(t.access); status != http.StatusUnauthorized || !strings.Contains(header.Get("WWW-Authenticate"), `error="invalid_token"`) {
		r.Fatalf("the access token gets %d, %v", status, header)
	}
	r.refresh(t).refused("invalid_grant")
}

// grants returns the names of all grants.
func (r *rig) grants() (names []string) {
	all, err := r.Tokens().List(r.Context())
	r.OK(err)
	for _, token := range all {
		if token.IsGrant() {
			names = append(names, token.Name)
		}
	}
	return names
}

func (r *rig) exec(statement string) {
	r.Helper()
	r.OK(r.DB.Write(r.Context(), func(tx *store.Tx) error { return tx.Exec(statement) }))
}
