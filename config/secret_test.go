package config_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestConfigPrintsWithoutItsSecrets(t *testing.T) {
	isolate(t)
	cfg := load(t, "database: postgres://hub:s3cr3t@db/hub\nprojects: [{repo: a/b, github_token: s3cr3t, webhook_secret: s3cr3t}]")
	encoded, err := json.Marshal(cfg)
	must(t, err)
	if got := fmt.Sprintf("%v %+[1]v %#[1]v %s", cfg, encoded); strings.Contains(got, "s3cr3t") {
		t.Errorf("a secret shows in %s", got)
	}
}
