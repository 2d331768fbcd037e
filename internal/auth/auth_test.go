package auth_test

import (
	"errors"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/store"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantUnauthorized(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, api.Unauthorized) {
		t.Errorf("%s: got %v, want unauthorized", what, err)
	}
}

func signIn(t *testing.T, tokens *auth.Tokens, grant auth.Spec) (secret string, caller coordinator.Caller) {
	t.Helper()
	secret, err := tokens.Create(t.Context(), grant)
	ok(t, err)
	caller, err = tokens.Authenticate(t.Context(), secret)
	ok(t, err)
	return secret, caller
}

var ada = auth.Spec{Name: "ada", Role: coordinator.Admin}

func TestRevokingEndsATokenAndItsSessionsOnEveryHub(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	here, there := auth.New(db, identity.Names{}), auth.New(db, identity.Names{})
	secret, caller := signIn(t, there, ada)
	session, err := there.StartSession(t.Context(), caller)
	ok(t, err)

	ok(t, here.Revoke(t.Context(), ada.Name))
	_, err = there.Authenticate(t.Context(), secret)
	wantUnauthorized(t, "the token", err)
	_, err = there.Session(t.Context(), session)
	wantUnauthorized(t, "its session", err)
}

func TestANameBelongsToOneLiveTokenAndItsHeirIsAnotherCaller(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		tokens := auth.New(db, identity.Names{})
		_, first := signIn(t, tokens, ada)
		if _, err := tokens.Create(t.Context(), ada); err == nil {
			t.Fatal("two live tokens have one name")
		}
		ok(t, tokens.Revoke(t.Context(), ada.Name))
		if _, second := signIn(t, tokens, ada); second.ID == first.ID {
			t.Error("the new token has the old one's id, and so its leases")
		}
	})
}

func TestALinkSignsInOnceAndIsNoSessionItself(t *testing.T) {
	t.Parallel()
	tokens := auth.New(storetest.SQLite(t), identity.Names{})
	_, caller := signIn(t, tokens, ada)
	code, err := tokens.NewLinkCode(t.Context(), caller)
	ok(t, err)
	_, err = tokens.Session(t.Context(), code)
	wantUnauthorized(t, "the code as a session", err)

	session, err := tokens.RedeemLinkCode(t.Context(), code)
	ok(t, err)
	if got, err := tokens.Session(t.Context(), session); err != nil || got.ID != caller.ID {
		t.Errorf("the session stands for %+v, %v; want %+v", got, err, caller)
	}
	_, err = tokens.RedeemLinkCode(t.Context(), code)
	wantUnauthorized(t, "the code again", err)
}

func TestATokensReachFollowsANewNameAndNotAnotherRepository(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.GitHub)
	old := h.Project().Name
	_, caller := signIn(t, h.Tokens, auth.Spec{Name: "narrow", Role: coordinator.Worker, Projects: []identity.Key{h.Project().Key}})
	renamed, other := h.Forge.Config, forgetest.New(t, config.GitHub, nil).Config
	renamed.Name, other.Name = "renamed", old

	ok(t, h.Registry.Replace(t.Context(), []config.ProjectConfig{renamed, other}))
	caller, err := h.Tokens.Current(t.Context(), caller.ID)
	ok(t, err)
	if !caller.Reaches("renamed") || caller.Reaches(old) {
		t.Errorf("it reaches %q, want only renamed", caller.Projects)
	}
}
