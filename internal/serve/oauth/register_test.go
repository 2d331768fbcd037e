package oauth_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestARegistrationNeedsSafeRedirectURIs(t *testing.T) {
	r := onSQLite(t)
	for _, uris := range []string{
		``, `"http://chat.example.com/callback"`, `"http://localhost.example.com/"`, `"javascript:alert(1)"`, `"app://callback"`, `"/callback"`, `"https:///callback"`,
		`"https://chat.example.com/#x"`, `"https://bank.example.com@chat.example.com/"`, `"https://chаt.example.com/"`, `"https://ch%D0%B0t.example.com/"`,
		strings.Repeat(`"`+callback+`",`, 10) + `"` + callback + `"`,
	} {
		r.post("/oauth/register", `{"redirect_uris": [`+uris+`]}`).refused("invalid_redirect_uri")
	}
	for _, body := range []string{"", "[]", `{"redirect_uris": "` + callback + `"}`, `{"client_name": "` + strings.Repeat("x", 17<<10) + `"}`} {
		r.post("/oauth/register", body).refused("invalid_client_metadata")
	}
	r.post("/oauth/register", `{"client_id": "mine", "redirect_uris": ["http://[::1]:7/"], "token_endpoint_auth_method": "client_secret_post", "jwks": {}}`).
		is(http.StatusCreated).Want("token_endpoint_auth_method", "none").Want("client_secret", "").Mentions("client_id", "client_")
}

func TestRegistrationsAreLimitedInRate(t *testing.T) {
	r := onSQLite(t)
	for made := 1; made < 100; made++ {
		if answer := r.post("/oauth/register", `{"redirect_uris": ["`+callback+`"]}`); answer.status != http.StatusCreated {
			if answer.is(http.StatusTooManyRequests, "20 registrations a minute"); made < 20 || answer.header.Get("Retry-After") == "" {
				t.Errorf("after %d: %v", made, answer.header)
			}
			r.works(r.grant(""))
			return
		}
	}
	t.Error("a hundred were made")
}

func TestUnusedRegistrationsAreLimitedInNumberAndExpire(t *testing.T) {
	onEach(t, func(r *rig) {
		used := r.grant("")
		unused := r.register("Unused", callback)
		r.exec(`WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < 500)
			INSERT INTO clients (id, name, redirect_uris, expires_at) SELECT 'c' || n, name, redirect_uris, expires_at - n FROM numbers, clients WHERE NOT used`)
		r.get(r.authorization("client_id=c500")).is(http.StatusOK)
		r.register("One too many", callback)
		r.get(r.authorization("client_id=c500")).is(http.StatusBadRequest, "invalid_client")
		r.get(r.authorization("client_id=c499")).is(http.StatusOK)

		r.exec(`UPDATE clients SET expires_at = expires_at - 86400000`)
		r.get(r.authorization("client_id="+unused)).is(http.StatusBadRequest, "invalid_client")
		r.register("Next", callback)
		r.works(r.refresh(used).tokens())
	})
}
