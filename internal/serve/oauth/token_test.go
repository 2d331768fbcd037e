package oauth_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
)

func TestACodeIsOnlyForTheRequestThatAskedForIt(t *testing.T) {
	onEach(t, func(r *rig) {
		code := r.consent("").redirected("")
		for change, want := range map[string]string{
			"code_verifier=" + verifier + "x":            "invalid_grant",
			"code_verifier=":                             "invalid_request",
			"redirect_uri=" + callback + "/other":        "invalid_grant",
			"resource=https://other.example.com/mcp":     "invalid_target",
			"client_id=" + r.register("Other", callback): "invalid_grant",
			"client_id=https://chat.example.com/client":  "invalid_grant",
			"client_id=nobody":                           "invalid_client",
			"code=" + code + "x":                         "invalid_grant",
			"grant_type=password":                        "unsupported_grant_type",
			"grant_type=client_credentials":              "unauthorized_client",
		} {
			r.redeem(code, change).refused(want)
		}
		r.refresh(tokens{refresh: code}).refused("invalid_grant")
		r.hasEnded(tokens{code, code})

		issued := r.redeem(code)
		if issued.Want("expires_in", "1800").Want("scope", "viewer worker manager"); issued.header.Get("Cache-Control") != "no-store" {
			r.Errorf("the tokens come with %v", issued.header)
		}
		r.works(issued.tokens())
	})
}

func TestAReusedCodeEndsItsGrant(t *testing.T) {
	onEach(t, func(r *rig) {
		code := r.consent("").redirected("")
		first := r.redeem(code).tokens()
		r.redeem(code, "code_verifier=from-someone-who-only-saw-the-code").refused("invalid_grant")
		r.works(first)
		r.redeem(code).refused("invalid_grant")
		r.hasEnded(first)
	})
}

func TestRefreshTokensRotateAndAReusedOneEndsItsGrant(t *testing.T) {
	onEach(t, func(r *rig) {
		first, other := r.grant("role=worker&reach=all"), r.grant("")
		r.refresh(first, "scope=manager").refused("invalid_scope")
		r.refresh(first, "scope=admin").refused("invalid_scope")
		r.refresh(first, "resource=https://other.example.com/mcp").refused("invalid_target")
		r.refresh(first, "client_id="+r.register("Other", callback)).refused("invalid_grant")
		r.hasEnded(tokens{access: first.refresh, refresh: first.access})

		second := r.refresh(first).tokens()
		r.works(second)
		r.refresh(first).is(http.StatusBadRequest, r.person+" via Chat is now revoked").refused("invalid_grant")
		r.hasEnded(second)
		r.hasEnded(first)
		r.works(other)
	})
}

func TestOfManyUsesAtOnceOnlyOneGetsTokens(t *testing.T) {
	onEach(t, func(r *rig) {
		first := r.grant("")
		var served atomic.Int64
		var uses sync.WaitGroup
		for range 12 {
			uses.Go(func() {
				if r.refresh(first).status == http.StatusOK {
					served.Add(1)
				}
			})
		}
		if uses.Wait(); served.Load() != 1 {
			r.Errorf("%d uses got tokens", served.Load())
		}
	})
}

func TestSecretsAndIdleGrantsRunOut(t *testing.T) {
	onEach(t, func(r *rig) {
		code, idle := r.consent("").redirected(""), r.grant("")
		r.exec(`UPDATE grant_secrets SET expires_at = 1 WHERE kind <> 'refresh token'`)
		r.redeem(code).refused("invalid_grant")
		if status, _, _ := r.Ping(idle.access); status != http.StatusUnauthorized {
			r.Errorf("an expired access token gets %d", status)
		}
		idle = r.refresh(idle).tokens()

		r.exec(`UPDATE tokens SET expires_at = 1 WHERE granted_by <> 0`)
		r.hasEnded(idle)
		r.grant("")
		if got, want := r.grants(), []string{r.person + " via Chat"}; !slices.Equal(got, want) {
			r.Errorf("the grants are %q, want %q", got, want)
		}
	})
}

func TestAGrantKeepsToTheLimitsOfItsPersonsToken(t *testing.T) {
	r := onSQLite(t)
	secret, err := r.Tokens().Create(t.Context(), auth.Spec{Name: "temp", Role: coordinator.Manager, Lifetime: time.Hour, MaxComplexity: coordinator.Low})
	r.OK(err)
	r = r.signedInAs("temp", secret)
	r.refresh(r.grant("")).tokens()
	all, err := r.Tokens().List(t.Context())
	r.OK(err)
	if person, grant := all[len(all)-2], all[len(all)-1]; grant.Name != "temp via Chat" || !grant.ExpiresAt.Equal(person.ExpiresAt) || grant.MaxComplexity != coordinator.Low {
		t.Errorf("%+v has granted %+v", person, grant)
	}
	for range 19 {
		r.consent("").redirected("")
	}
	r.consent("").is(http.StatusForbidden, "20 clients already")
}

func TestRevokingEndsAGrantAndItsLeasesAtOnce(t *testing.T) {
	onEach(t, func(r *rig) {
		manager := r.As(coordinator.Manager, "api")
		byClient := func(token string) reply {
			return r.post("/oauth/revoke", url.Values{"client_id": {r.clientID}, "token": {token}}.Encode())
		}
		for _, revoke := range []func(tokens){
			func(t tokens) { byClient(t.access).is(http.StatusOK) },
			func(t tokens) { byClient(t.refresh).is(http.StatusOK) },
			func(tokens) { r.OK(r.Tokens().Revoke(r.Context(), r.person+" via Chat")) },
			func(tokens) { r.OK(r.Tokens().Revoke(r.Context(), r.person)) },
		} {
			granted := r.grant("")
			number := manager.Call("create_issue", `{"title": "One"}`).Get("issue_number")
			r.Connect("/mcp", granted.access).Call("claim_issue", `{"project": "api", "number": %v}`, number).Want("worker_id", r.person+" via Chat")
			r.post("/oauth/revoke", url.Values{"client_id": {r.register("Other", callback)}, "token": {granted.access}}.Encode()).refused("invalid_grant")
			r.works(granted)
			revoke(granted)
			r.hasEnded(granted)
			manager.Await("claims.#", "0", "get_claim", `{}`)
		}
		byClient("unknown").is(http.StatusOK)
		byClient(manager.Secret).is(http.StatusOK)
		manager.Call("list_projects", `{}`)
	})
}

func TestTheBoardShowsAndRevokesOnlyOnesOwnGrants(t *testing.T) {
	admin := onSQLite(t)
	owner, other := admin.as(coordinator.Manager), admin.as(coordinator.Admin, "api")
	for _, revoker := range []*rig{owner, admin} {
		granted := owner.grant("")
		page := revoker.get("/tokens").is(http.StatusOK, owner.person+" via Chat", owner.clientID, issuer+"/mcp")
		form := url.Values{"id": {regexp.MustCompile(`name="id" value="(.*?)"`).FindStringSubmatch(page.body)[1]}}.Encode()
		other.get("/tokens").is(http.StatusOK, other.person).lacks(owner.person)
		other.post("/revokegrant", form).is(http.StatusNotFound)
		owner.works(granted)
		revoker.post("/revokegrant", form).is(http.StatusSeeOther)
		owner.hasEnded(granted)
	}
	admin.post("/revokegrant", "id=1").is(http.StatusNotFound)
}

func TestAnAccessTokenIsOnlyForTheMCPEndpointOfItsIssuer(t *testing.T) {
	t.Parallel()
	database := storetest.PostgresURL(t)
	r := newRig(hubtest.New(t, database))
	granted := r.grant("")
	r.works(granted)
	r = r.signedOut()
	bearer := http.Header{"Authorization": {"Bearer " + granted.access}}
	r.post("/signin", "token="+granted.access).is(http.StatusUnauthorized)
	r.send(http.MethodPost, "/api/signin", "", bearer).is(http.StatusUnauthorized)
	r.send(http.MethodGet, "/metrics", "", bearer).is(http.StatusUnauthorized)

	elsewhere := hubtest.New(t, database)
	elsewhere.Settings += "public_url: https://other.example.com\n"
	elsewhere.List(config.ProjectConfig{Name: "api", Owner: "local", Repo: "api", Forge: config.Local})
	elsewhere.Start()
	if status, _, _ := elsewhere.Ping(granted.access); status != http.StatusUnauthorized {
		t.Errorf("a hub with another public_url answers %d", status)
	}
	r.Site = elsewhere
	r.refresh(granted).refused("invalid_grant")
}
