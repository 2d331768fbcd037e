package config_test

import (
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
)

func TestVariablesExpandOnceAndNeverBecomeYAML(t *testing.T) {
	isolate(t)
	t.Setenv("WORD", "word")
	t.Setenv("YAML", "x\n    forge: local # ${WORD}")
	t.Setenv("NOTHING", "null")
	for written, want := range map[string]string{
		"a${WORD}b${WORD}": "awordbword",
		"${YAML}":          "x\n    forge: local # ${WORD}",
		"${NOTHING}":       "null",
		"$${WORD}":         "${WORD}",
		"pa$$word$":        "pa$$word$",
	} {
		p := load(t, "projects:\n  - repo: acme/api\n    webhook_secret: "+written).Projects[0]
		equal(t, string(p.WebhookSecret), want)
		equal(t, p.Forge, config.GitHub)
	}
}

func TestVariablesFillNumbersAndEmptyOnesKeepTheDefault(t *testing.T) {
	isolate(t)
	t.Setenv("ATTEMPTS", "7")
	t.Setenv("TTL", "")
	want := config.Defaults().Lease
	want.MaxAttempts = 7
	equal(t, load(t, "lease:\n  ttl: ${TTL}\n  max_attempts: ${ATTEMPTS}\n"+oneProject).Lease, want)
}

func TestAnEmptyVariableIsNoArgumentAndNoListOfTypes(t *testing.T) {
	isolate(t)
	t.Setenv("NONE", "")
	cfg := load(t, "sandbox: {run_args: '${NONE}'}\nphases: {research: '${NONE}'}\n"+oneProject)
	equal(t, cfg.Sandbox, config.Defaults().Sandbox)
	equal(t, cfg.Phases, config.Defaults().Phases)
}

func TestLocateNeedsNoCredentials(t *testing.T) {
	isolate(t)
	const text = `listen: 9000
policy: {notify_url: "${LEASEHUB_UNSET}", notify_secret: "${LEASEHUB_UNSET}"}
projects:
  - {repo: acme/a, github_token: "${LEASEHUB_UNSET}", webhook_secret: "${LEASEHUB_UNSET}"}
  - {repo: acme/b, github_app: {app_id: "${LEASEHUB_UNSET}", installation_id: 2, private_key_file: "${LEASEHUB_UNSET}"}}
  - {repo: acme/c, forge: gitea, gitea_url: "https://git.example.com", gitea_token: "${LEASEHUB_UNSET}"}
`
	cfg, err := config.Locate(write(t, tempDir(t), text))
	must(t, err)
	equal(t, cfg.Listen, "127.0.0.1:9000")
	equal(t, len(cfg.Projects), 3)
	equal(t, strings.Count(refusal(t, text), "LEASEHUB_UNSET is not set"), 7)
}

func TestLocateStillNeedsTheDatabase(t *testing.T) {
	isolate(t)
	_, err := config.Locate(write(t, tempDir(t), "database: ${LEASEHUB_UNSET}\n"+oneProject))
	if err == nil || !strings.HasSuffix(err.Error(), ":1: database: the environment variable LEASEHUB_UNSET is not set") {
		t.Errorf("got %v, want the unset variable", err)
	}
}
