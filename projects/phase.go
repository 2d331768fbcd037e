package projects

import (
	"context"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/store"
)

// PhaseFor returns the phase in force, which the store holds.
func (r *Registry) PhaseFor(ctx context.Context, name string) (config.Phase, error) {
	p, err := r.Get(name)
	if err != nil {
		return "", err
	}
	return store.Get(ctx, r.db, p.PhaseIn)
}

// PhaseIn returns the phase in force as tx sees it.
func (p *Project) PhaseIn(tx *store.Tx) (config.Phase, error) {
	return store.Column[config.Phase](tx.QueryRow(`SELECT phase FROM phases WHERE project = $1`, p.Name))
}

// PhasesIn returns the phase in force of every project, by name, as tx sees it.
func (r *Registry) PhasesIn(tx *store.Tx) (map[string]config.Phase, error) {
	return store.Pairs[string, config.Phase](tx, `SELECT project, phase FROM phases`)
}

// SetPhase puts a phase in force, for every hub on the database. It lasts until
// the next SetPhase, or until the configured phase changes.
func (r *Registry) SetPhase(ctx context.Context, name string, phase config.Phase) error {
	p, err := r.Get(name)
	if err != nil {
		return err
	}
	if phase, err = config.ParsePhase(string(phase)); err != nil {
		return err
	}
	return r.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`UPDATE phases SET phase = $2 WHERE project = $1`, p.Name, phase)
	})
}

// adoptPhase puts the configured phase in force if it is new or was edited.
func (r *Registry) adoptPhase(ctx context.Context, cfg config.ProjectConfig) error {
	return r.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`
			INSERT INTO phases (project, phase, configured) VALUES ($1, $2, $2)
			ON CONFLICT (project) DO UPDATE SET phase = $2, configured = $2 WHERE phases.configured <> $2`,
			cfg.Name, cfg.Phase)
	})
}
