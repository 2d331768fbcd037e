package app_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/app"
	"github.com/leasehub/leasehub/internal/testing/apptest"
)

func TestAReloadPutsProjectsAndPolicyInForceOrNeither(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	wantInForce := func(want bool) {
		t.Helper()
		_, err := h.Registry.Get("second")
		if project, policy := err == nil, h.PolicyFor(h.Project().Name).Protects("release"); project != want || policy != want {
			t.Fatalf("the new project is in force: %v, and the new policy: %v; want %v", project, policy, want)
		}
	}
	next := *h.Config
	next.Policy.ProtectedBranches = []string{"release"}
	next.Projects = []config.ProjectConfig{h.Forge.Config, {Name: "second", Forge: config.Local}, {Name: "third", Forge: "no such forge"}}
	if h.Reload(t.Context(), &next) == nil {
		t.Fatal("a wrong config was taken")
	}
	wantInForce(false)
	next.Projects = next.Projects[:2]
	h.OK(h.Reload(t.Context(), &next))
	wantInForce(true)
}

func TestAReplicaKeepsTheRunsUnlessRunsURLNamesAnother(t *testing.T) {
	t.Parallel()
	for runsURL, elsewhere := range map[string]bool{"": false, "https://HUB.example.com": false, "https://runs.example.com": true} {
		h := apptest.New(t, config.Local, func(cfg *config.Config) { cfg.PublicURL, cfg.RunsURL = "https://hub.example.com", runsURL })
		_, err := h.Publish.Fetch(t.Context(), h.Project(), 1)
		if !elsewhere {
			h.OK(err)
		} else if h.Refused(err, api.Unavailable); !strings.Contains(err.Error(), runsURL) {
			t.Errorf("%q does not say where to go", err)
		}
	}
}

func TestAStartClearsTheViewsThatACrashLeft(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	b, err := h.Publish.Fetch(t.Context(), h.Project(), 1)
	h.OK(err)
	view, err := b.Copy.View(nil)
	h.OK(err)

	_, err = app.New(h.Options, h.Registry, h.Coordinator)
	h.OK(err)
	if _, err := os.Stat(view.Dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the view is still there: %v", err)
	}
	h.OK(b.Copy.Require(t.Context(), b.Base.Commit))
}
