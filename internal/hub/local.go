package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
)

// A running hub leaves its address and two tokens in its data folder, so that
// commands on the same machine need nothing but the config.
const urlFile = "hub.url"

func tokenFile(cfg *config.Config, role coordinator.Role) string {
	return filepath.Join(cfg.DataDir, string(role)+".token")
}

// LocalURL returns the address of the hub that runs on a config's data folder.
func LocalURL(cfg *config.Config) (string, error) {
	return readLine(filepath.Join(cfg.DataDir, urlFile))
}

// HasRun reports whether a hub has ever run on a config's data folder.
func HasRun(cfg *config.Config) bool {
	_, err := LocalToken(cfg, coordinator.Admin)
	return err == nil
}

// LocalToken returns a hub's own admin or worker token.
func LocalToken(cfg *config.Config, role coordinator.Role) (string, error) {
	return readLine(tokenFile(cfg, role))
}

func readLine(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("no hub is running on %s", filepath.Dir(path))
	}
	return strings.TrimSpace(string(content)), err
}

func (h *Hub) publish(ctx context.Context) error {
	for _, role := range []coordinator.Role{coordinator.Admin, coordinator.Worker} {
		if _, err := ensureToken(ctx, h.app.Tokens, tokenFile(h.cfg, role), auth.Spec{Name: "local-" + string(role), Role: role}); err != nil {
			return fmt.Errorf("making %s: %w", tokenFile(h.cfg, role), err)
		}
	}
	return maybe.WriteFile(filepath.Join(h.cfg.DataDir, urlFile), []byte(h.URL+"\n"), 0o600)
}

// ensureToken returns the token in a file, after making a new one unless that works.
func ensureToken(ctx context.Context, tokens *auth.Tokens, path string, spec auth.Spec) (secret string, err error) {
	secret, _ = readLine(path) // No file is like a token that does not work.
	if _, err := tokens.Authenticate(ctx, secret); !errors.Is(err, api.Unauthorized) {
		return secret, err
	}
	// Other hubs on this database have tokens of their own.
	if secret, err = tokens.CreateNumbered(ctx, spec); err != nil {
		return "", err
	}
	return secret, maybe.WriteFile(path, []byte(secret+"\n"), 0o600)
}

// keepSecret returns the random text in a file of the data folder, making it the first time.
func (h *Hub) keepSecret(name string) (config.Secret, error) {
	path := filepath.Join(h.cfg.DataDir, name)
	if kept, _ := readLine(path); kept != "" {
		return config.Secret(kept), nil
	}
	made := rand.Text()
	return config.Secret(made), maybe.WriteFile(path, []byte(made+"\n"), 0o600)
}
