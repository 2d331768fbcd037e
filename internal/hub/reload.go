package hub

import (
	"context"
	"errors"
	"os"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/mcp"
)

// ReloadOn reads the projects, the policy and any certificate again at each signal,
// until ctx ends. A bad file leaves what it held before in force.
func (h *Hub) ReloadOn(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		h.renewCertificate()
		if err := h.reload(ctx); err != nil {
			h.log.Error("not reloaded; the old projects and policy stay in force", "error", err)
		} else {
			h.log.Info("reloaded the projects, the policy and the limits on work; other keys need a restart", "projects", len(h.app.Registry.List()))
		}
	}
}

func (h *Hub) renewCertificate() {
	if h.cert == nil {
		return
	}
	if err := h.cert.load(); err != nil {
		h.log.Error("the old certificate stays in force", "error", err)
	} else {
		h.log.Info("reloaded the certificate", "expires", h.cert.inForce.Load().Leaf.NotAfter)
	}
}

func (h *Hub) reload(ctx context.Context) error {
	if h.cfg.Path == "" {
		return errors.New("the hub was started without a server.yaml")
	}
	cfg, err := config.Load(h.cfg.Path)
	if err == nil {
		err = mcp.CheckPolicy(cfg)
	}
	if err != nil {
		return err
	}
	return h.app.Reload(ctx, cfg)
}
