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
