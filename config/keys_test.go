package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/leasehub/leasehub/config"
)

func TestTheStatusCommentIsOnUnlessSwitchedOff(t *testing.T) {
	for line, off := range map[string]bool{"": false, "status_comment: true": false, "status_comment: false": true} {
		path := filepath.Join(t.TempDir(), "server.yaml")
		if err := os.WriteFile(path, []byte("projects:\n  - repo: acme/api\n    "+line+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if cfg, err := config.Load(path); err != nil || cfg.Projects[0].NoStatusComment != off {
			t.Errorf("%q gave %v, want NoStatusComment to be %v", line, err, off)
		}
	}
}

func TestAPublicURLLosesOnlyTheUsualPortOfItsScheme(t *testing.T) {
	for given, want := range map[string]string{
		"https://hub.example.com:443/hub": "https://hub.example.com/hub",
		"https://hub.example.com:80":      "https://hub.example.com:80",
	} {
		path := filepath.Join(t.TempDir(), "server.yaml")
		if err := os.WriteFile(path, []byte("public_url: "+given+"\nprojects: [{repo: acme/api}]\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if cfg, err := config.Load(path); err != nil || cfg.PublicURL != want {
			t.Errorf("%s gave %+v, %v, want %s", given, cfg, err, want)
		}
	}
}
