package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
)

func TestReviewIsReadOrRefusedWithItsCause(t *testing.T) {
	load := func(review string) (*config.Config, error) {
		path := filepath.Join(t.TempDir(), "server.yaml")
		if err := os.WriteFile(path, []byte("projects:\n  - repo: acme/api\n    review: "+review+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return config.Load(path)
	}
	for written, want := range map[string]int{"{approvals: 2}": 2, "{}": 1, "{approvals: 0}": 0} {
		if cfg, err := load(written); err != nil || cfg.Projects[0].Review.Approvals != want {
			t.Errorf("%s gave %v, want %d approvals", written, err, want)
		}
	}
	for written, want := range map[string]string{
		"yes": "{approvals: 1}", "{approvals: many}": "whole number", "{approvals: -1}": "from 0 to 10", "{approvals: 11}": "from 0 to 10", "{aprovals: 1}": "aprovals",
	} {
		if _, err := load(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q in it", written, err, want)
		}
	}
}
