package oauth_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

func TestTheRefusalOfMCPLeadsToTheMetadata(t *testing.T) {
	r := onSQLite(t).signedOut()
	const want = `Bearer realm="leasehub", resource_metadata="` + issuer + `/.well-known/oauth-protected-resource/mcp"`
	if got := r.post("/mcp", "").is(http.StatusUnauthorized).header.Get("WWW-Authenticate"); got != want {
		t.Errorf("the challenge is %s", got)
	}
	r.get("/.well-known/oauth-protected-resource/mcp").Want("resource", issuer+"/mcp").Want("authorization_servers", `["`+issuer+`"]`)
	for _, name := range []string{"oauth-authorization-server", "openid-configuration"} {
		r.get("/.well-known/"+name).Want("issuer", issuer).Want("code_challenge_methods_supported", `["S256"]`).Want("scopes_supported", `["viewer","worker","manager"]`).
			Want("client_id_metadata_document_supported", "true").Want("token_endpoint_auth_methods_supported", `["none"]`)
	}
}

func TestNobodySignsInWithoutAConfidentialPublicURL(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", "public_url: http://hub.example.com\n"} {
		s := hubtest.New(t, "")
		s.Settings += settings
		s.AddProject(config.Local)
		s.Start()
		r := (&rig{Site: s}).as(coordinator.Admin)
		for _, path := range []string{"/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource", r.authorization(), "/oauth/register"} {
			r.get(path).is(http.StatusNotFound)
		}
		if got := r.post("/mcp", "").header.Get("WWW-Authenticate"); got != `Bearer realm="leasehub"` {
			t.Errorf("with %q the challenge is %s", settings, got)
		}
	}
}

func TestAWrongRequestGoesBackToItsClientWithTheError(t *testing.T) {
	r := onSQLite(t)
	for change, want := range map[string]string{
		"scope=admin":                            "invalid_scope",
		"scope=viewer Admin":                     "invalid_scope",
		"resource=https://other.example.com/mcp": "invalid_target",
		"resource=" + issuer + "/git":            "invalid_target",
		"response_type=token":                    "unsupported_response_type",
		"response_type=":                         "invalid_request",
		"code_challenge=":                        "invalid_request",
		"code_challenge_method=":                 "invalid_request",
		"code_challenge_method=plain":            "invalid_request",
	} {
		r.get(r.authorization(change)).redirected(want)
		r.post(r.authorization(change), "decision=allow&role=viewer&reach=all").redirected(want)
	}
	r.get(r.authorization("scope=viewer") + "&scope=manager").redirected("invalid_request")
	r.post(r.authorization(), "decision=deny&role=viewer&reach=all").redirected("access_denied")
	r.post(r.authorization("decision=allow", "role=manager", "reach=all"), "").is(http.StatusBadRequest)
	if made := r.grants(); made != nil {
		t.Errorf("there are the grants %q", made)
	}
	for _, change := range []string{"resource=", "resource=HTTPS://Hub.Example.com/mcp/?toolsets=manage", "scope=openid offline_access"} {
		r.get(r.authorization(change)).is(http.StatusOK, `value="manager" checked`)
	}
}

func TestNothingIsSentToAnAddressThatIsNotTheClients(t *testing.T) {
	r := onSQLite(t)
	for _, uri := range []string{"", callback + "/", callback + "?x=1", callback + "#x", "https://chat.example.com:8443/callback", "https://CHAT.example.com/callback", "%"} {
		r.get(r.authorization("redirect_uri="+uri)).is(http.StatusBadRequest, "invalid_request")
	}
	r.get(r.authorization("client_id=nobody")).is(http.StatusBadRequest, "invalid_client")

	r.clientID = r.register("Any port", "http://localhost/callback")
	r.get(r.authorization("redirect_uri=http://localhost:3118/callback")).is(http.StatusOK, "a program on this device")
	for _, uri := range []string{"http://localhost:3118/other", "http://127.0.0.1:3118/callback", "http://localhost:80@example.com/callback"} {
		r.get(r.authorization("redirect_uri="+uri)).is(http.StatusBadRequest, "invalid_request")
	}
	r.clientID = r.register("One port", "http://localhost:3118/callback")
	r.get(r.authorization("redirect_uri=http://localhost:3119/callback")).is(http.StatusBadRequest, "invalid_request")
}

func TestThePersonSignsInBeforeAnythingIsReadOrRedirected(t *testing.T) {
	r := onSQLite(t).signedOut()
	asked := r.authorization("scope=admin")
	signIn := r.get(asked).is(http.StatusSeeOther).header.Get("Location")
	page := r.get("/"+signIn).is(http.StatusOK, "A client asks")
	if policy := page.header.Get("Content-Security-Policy"); strings.Contains(policy, "form-action") || !strings.Contains(policy, "frame-ancestors 'none'") {
		t.Errorf("the page on the way to a client has the policy %s", policy)
	}
	if policy := r.get("/signin").header.Get("Content-Security-Policy"); !strings.Contains(policy, "form-action 'self'") {
		t.Errorf("another page has the policy %s", policy)
	}
	r.consent("").is(http.StatusUnauthorized, `value="./authorize?`)
	_, secret := r.Token(coordinator.Viewer)
	if back := r.post("/signin", url.Values{"token": {secret}, "back": {"." + asked}}.Encode()).header.Get("Location"); back != "."+asked {
		t.Errorf("signing in leads to %s", back)
	}
	r.get(r.authorization()).is(http.StatusOK, `name="back" value="./authorize?`)
	if next := r.post("/signout", url.Values{"back": {"." + asked}}.Encode()).header.Get("Location"); next != signIn {
		t.Errorf("signing out leads to %s", next)
	}
}

func TestAConsentFromAnotherOriginIsRefused(t *testing.T) {
	r := onSQLite(t)
	for _, header := range []http.Header{
		{"Origin": {"https://chat.example.com"}},
		{"Origin": {"https://chat.example.com"}, "Sec-Fetch-Site": {"same-site"}},
		{"Origin": {"null"}, "Sec-Fetch-Site": {"cross-site"}},
	} {
		r.send(http.MethodPost, r.authorization(), "decision=allow&role=viewer&reach=all", header).is(http.StatusForbidden, "access_denied")
	}
	if made := r.grants(); made != nil {
		t.Errorf("there are the grants %q", made)
	}
	r.send(http.MethodPost, r.authorization(), "decision=allow&role=viewer&reach=all", http.Header{"Origin": {issuer}}).redirected("")
}

func TestAGrantIsNoWiderThanItsPersonOrItsRequest(t *testing.T) {
	onEach(t, func(r *rig) {
		r.get(r.authorization()).is(http.StatusOK, `value="manager"`, `value="web"`).lacks(`value="admin"`)
		r.consent("role=admin&reach=all").redirected("invalid_scope")
		r.get(r.authorization("scope=viewer")).is(http.StatusOK, `value="viewer"`).lacks(`value="worker"`)
		r.post(r.authorization("scope=viewer"), "decision=allow&role=worker&reach=all").redirected("invalid_scope")
		chosen := r.Connect("/mcp", r.grant("role=viewer&reach=some&project=web").access)
		chosen.Call("list_projects", `{}`).Want("projects.#.name", `["web"]`)
		chosen.Refused("forbidden: is a viewer", "request_work", `{}`)

		r = r.as(coordinator.Worker, "api")
		r.get(r.authorization()).is(http.StatusOK, `value="worker"`, `value="api"`).lacks(`value="manager"`).lacks(`value="web"`)
		r.consent("role=manager&reach=all").redirected("invalid_scope")
		for _, projects := range []string{"", "&project=web", "&project=api&project=web"} {
			r.consent("role=worker&reach=some"+projects).is(http.StatusBadRequest, "Tick at least one")
		}
		r.Connect("/mcp", r.grant("role=worker&reach=all").access).Call("list_projects", `{}`).Want("projects.#.name", `["api"]`)
	})
}

func TestAClientsWordsStayText(t *testing.T) {
	r := onSQLite(t)
	const uri = `https://chat.example.com/cb?x=<i>`
	r.clientID = r.register(`<script>x</script>\u202e\n@all `+strings.Repeat("é", 200), uri)
	r.get(r.authorization("redirect_uri="+uri)).is(http.StatusOK, "&lt;script&gt;", "x=&lt;i&gt;", "nobody has checked").lacks("<script>").lacks("<i>").lacks("\u202e")
	r.post(r.authorization("redirect_uri="+uri), "decision=allow&role=viewer&reach=all").redirected("")
	if got, want := r.grants()[0], r.person+" via script x script all éééééééé"; got != want {
		t.Errorf("the grant is called %q, want %q", got, want)
	}
}
