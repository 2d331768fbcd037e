package config_test

import (
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
)

const twoPolicies = `
policy:
  tiers: {create_pr: 1, merge_pr: deny}
  protected_branches: [a, b, c]
  ci_paths: scripts
  notify_url: https://chat.example.com/hub
  notify_secret: signing
projects:
  - repo: acme/api
    policy:
      tiers: {merge_pr: 3, write_file: 3}
      confirm_within: 1h
      protected_branches: api
      ci_paths: Makefile
      notify_url: https://chat.example.com/api
  - {repo: acme/site, policy: {protected_branches: site}}
  - {repo: acme/plain}
`

func TestProjectPolicyLiesOnTopOfTheHubs(t *testing.T) {
	isolate(t)
	cfg := load(t, twoPolicies)
	api, site := cfg.PolicyFor("API"), cfg.PolicyFor("site")
	equal(t, api, config.Policy{
		Tiers:             tiers{"create_pr": config.TierRun, "merge_pr": config.TierConfirm, "write_file": config.TierConfirm},
		ConfirmWithin:     time.Hour,
		ProtectedBranches: []string{"a", "b", "c", "api"},
		CIPaths:           []string{"scripts", "Makefile"},
		NotifyURL:         "https://chat.example.com/api", // and not the hub's secret
	})
	equal(t, site.ProtectedBranches, []string{"a", "b", "c", "site"})

	for _, name := range []string{"plain", "unknown", ""} {
		equal(t, cfg.PolicyFor(name), config.Policy{
			Tiers:             tiers{"create_pr": config.TierRun, "merge_pr": config.TierDeny},
			ConfirmWithin:     24 * time.Hour,
			ProtectedBranches: []string{"a", "b", "c"},
			CIPaths:           []string{"scripts"},
			NotifyURL:         "https://chat.example.com/hub",
			NotifySecret:      "signing",
		})
	}
}

func TestInheritedPolicyCostsNoAllocation(t *testing.T) {
	isolate(t)
	cfg := load(t, twoPolicies)
	equal(t, testing.AllocsPerRun(10, func() { cfg.PolicyFor("plain") }), 0)
}

func TestEmptyVariableTurnsNotificationsOff(t *testing.T) {
	isolate(t)
	t.Setenv("URL", "")
	equal(t, load(t, "policy: {notify_url: '${URL}', notify_secret: signing}\n"+oneProject).Policy.NotifyURL, "")
}

func TestPatternsAreReadHoweverTheyAreWritten(t *testing.T) {
	isolate(t)
	for written, want := range map[string][]string{
		`ci/*.{yml,yaml}`:          {"ci/*.{yml,yaml}"},
		`a, {b,c}/**, d\,e, [,]f,`: {"a", "{b,c}/**", `d\,e`, "[,]f"},
		`[/a, ./b, c/, "", /]`:     {"a", "b", "c", "**"},
	} {
		equal(t, load(t, "policy:\n  ci_paths: "+written+"\n"+oneProject).Policy.CIPaths, want)
	}
}

func TestBranchesAreProtectedByThePatternsAlone(t *testing.T) {
	isolate(t)
	policy := load(t, "policy: {protected_branches: [refs/heads/stable, release/*, hotfix/**]}\n"+oneProject).Policy
	for branch, want := range map[string]bool{
		"stable": true, "release/1.0": true, "hotfix/a/b": true,
		"main": false, "Stable": false, "stable/x": false, "release/1.0/x": false,
	} {
		if got := policy.Protects(branch); got != want {
			t.Errorf("Protects(%q) = %t, want %t", branch, got, want)
		}
	}
}

func TestUsualCIPathsNeedNoPolicy(t *testing.T) {
	for _, path := range []string{
		".github/workflows/ci.yml", ".github/actions/a/action.yml", ".gitea/workflows/ci.yml", ".forgejo/workflows/ci.yml",
		".gitlab-ci.yml", ".circleci/config.yml", ".ci/run", ".woodpecker.yaml", ".woodpecker/a.yml", ".drone.yml",
		".buildkite/pipeline.yml", ".travis.yml", "azure-pipelines.yml", "Jenkinsfile",
		".GitHub/Workflows/ci.yml", "/.github//workflows/ci.yml", "./docs/../.drone.yml", ".github/workflows",
	} {
		if !(config.Policy{}).IsCI(path) {
			t.Errorf("IsCI(%q) = false, want true", path)
		}
	}
}

func TestCIPatternCoversAllBelowItInAnyCase(t *testing.T) {
	policy := config.Policy{CIPaths: []string{"Scripts", "**/*.mk", "deploy/*"}}
	for path, want := range map[string]bool{
		"scripts": true, "SCRIPTS/a/b.sh": true, "a.mk": true, "a/b/c.MK": true, "deploy/a/b": true, ".drone.yml": true,
		"scripts.md": false, "docs/scripts/a": false, ".github/CODEOWNERS": false, ".cirrus": false, "": false,
	} {
		if got := policy.IsCI(path); got != want {
			t.Errorf("IsCI(%q) = %t, want %t", path, got, want)
		}
	}
}

func TestMalformedHandBuiltPatternGuardsEverything(t *testing.T) {
	equal(t, config.Policy{ProtectedBranches: []string{"release/["}}.Protects("topic"), true)
}
