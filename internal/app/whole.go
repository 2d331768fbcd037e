package app

import (
	"context"
	"errors"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/notify"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Whole is an App with all that an embedding program would see to itself: the config's
// projects, the coordinator's background work, notifications and the retention.
type Whole struct {
	*App
	notifier notify.Notifier
}

// Open builds every service of a hub. Source is as for [projects.NewRegistry], and
// notifySecret signs the posts of a policy that has no secret of its own.
func Open(ctx context.Context, opts Options, source string, notifySecret config.Secret) (*Whole, error) {
	registry := projects.NewRegistry(opts.DB, source)
	a, err := New(opts, registry, coordinator.New(opts.DB, registry, opts.Config, opts.Log))
	if err != nil {
		return nil, err
	}
	a.Issuer = auth.IssuerAt(opts.Config.PublicURL)
	w := &Whole{App: a, notifier: notify.Notifier{DB: a.DB, Names: registry, Policy: a.PolicyFor, Secret: notifySecret, Log: a.Log}}
	return w, registry.Replace(ctx, opts.Config.Projects)
}

// Reload puts the projects, the policy and the limits on work of a config in force, or else none of them.
func (w *Whole) Reload(ctx context.Context, cfg *config.Config) error {
	// The policy goes first, so that a new project is never served without its own.
	before := w.policy.Swap(actions.NewPolicy(cfg))
	err := w.Registry.Replace(ctx, cfg.Projects)
	if err != nil {
		w.policy.Store(before)
		return err
	}
	w.Coordinator.SetLimits(cfg)
	return nil
}

// Run does all background work until ctx ends.
func (w *Whole) Run(ctx context.Context) {
	runAll(ctx, w.App.Run, w.Coordinator.Run, w.notifier.Run, w.prune)
}

// prune forgets history that is older than the retention, until ctx ends.
func (w *Whole) prune(ctx context.Context) {
	loop.Periodic{What: "prune the history", Period: min(w.Config.Retention, time.Hour), Do: func(ctx context.Context) error {
		return w.DB.Write(ctx, func(tx *store.Tx) error {
			before := tx.Now().Add(-w.Config.Retention)
			return errors.Join(events.Prune(tx, before), actions.Prune(tx, before), w.Coordinator.Prune(tx, before), auth.Prune(tx))
		})
	}}.Run(ctx, w.Log)
}
