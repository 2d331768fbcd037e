package fakegithub

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The tokens that every server accepts.
const (
	// Token may read and write everything.
	Token = "stand-in-token-of-the-hub"
	// PersonToken is like Token, but an administrator's, and no rate limit applies to it.
	PersonToken = "stand-in-token-of-a-person"
	// ReadOnlyToken is a fine-grained token whose writes get 403.
	ReadOnlyToken = "stand-in-token-read-only"
	// UnscopedToken is a classic token without scopes, whose writes get 404.
	UnscopedToken = "stand-in-token-unscoped"
)

type account struct {
	login      string
	unmetered  bool
	admin      bool
	scopes     *string // of a classic token
	lacks      []Permission
	denyWrites reply     // the zero value allows them
	expires    time.Time // the zero value is never
}

func (a account) metered() bool { return a.login != "" && !a.unmetered }

// appSlug is the name of every App.
const appSlug = "hub"

type app struct {
	id  int64
	key *rsa.PublicKey
}

// InstallApp lets the App that signs with key get tokens for an installation.
func (s *Server) InstallApp(appID, installationID int64, key *rsa.PublicKey) {
	s.locked(func() { s.apps[installationID] = app{appID, key} })
}

// authenticated is like admitted, and refuses the writes of a token that may make none.
func (s *Server) authenticated(next handler) handler {
	return s.admitted(func(c *call) reply {
		if c.Method != http.MethodGet && c.account.denyWrites.status != 0 {
			return c.account.denyWrites
		}
		return next(c)
	})
}

// admitted lets in a known token that is within its rate limits.
func (s *Server) admitted(next handler) handler {
	return func(c *call) reply {
		account, ok := s.accounts[credential(c)]
		if !ok || (!account.expires.IsZero() && s.now().After(account.expires)) {
			return failure(http.StatusUnauthorized, "Bad credentials")
		}
		c.account = account
		if account.metered() {
			if refusal, limited := s.limits.refuse(s.now()); limited {
				return refusal
			}
			if refusal, limited := s.limits.refuseContent(s.now(), c.Request); limited {
				return refusal
			}
		}
		return next(c)
	}
}

func credential(c *call) string {
	_, token, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	return token
}

var badJWT = failure(http.StatusUnauthorized, "A JSON web token could not be decoded")

func (s *Server) createInstallationToken(c *call) reply {
	app, ok := s.apps[integer(c.PathValue("installation"))]
	if !ok {
		return notFound
	}
	if !app.signed(credential(c), s.now()) {
		return badJWT
	}
	token := tokenJSON{Token: "stand-in-token-" + rand.Text(), ExpiresAt: s.now().Add(time.Hour)}
	s.accounts[token.Token] = account{login: appSlug + "[bot]", expires: token.ExpiresAt, lacks: s.appsLack}
	token.Permissions = s.accounts[token.Token].grants()
	return respond(http.StatusCreated, token)
}

// signed reports whether jwt is the App's own and has not expired.
func (a app) signed(jwt string, now time.Time) bool {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return false
	}
	payload, payloadErr := base64.RawURLEncoding.DecodeString(parts[1])
	signature, signatureErr := base64.RawURLEncoding.DecodeString(parts[2])
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	var claims struct {
		Issuer  string `json:"iss"`
		Expires int64  `json:"exp"`
	}
	return payloadErr == nil && signatureErr == nil &&
		rsa.VerifyPKCS1v15(a.key, crypto.SHA256, digest[:], signature) == nil &&
		json.Unmarshal(payload, &claims) == nil &&
		integer(claims.Issuer) == a.id && now.Unix() < claims.Expires
}

// integer reads what is not a number as 0, which nothing has for its id.
func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
