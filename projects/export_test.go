package projects

import "github.com/leasehub/leasehub/forge/github"

// Budget returns the budget that the project's client keeps to.
func (p *Project) Budget() *github.Budget { return p.budget }

// LedgerOf returns the row of the project's credential.
func (r *Registry) LedgerOf(p *Project) github.Ledger { return ledger{r.db, p.Credential()} }
