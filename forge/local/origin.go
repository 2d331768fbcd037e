package local

import (
	"context"

	"github.com/leasehub/leasehub/forge"
)

// Origin implements [forge.RepoReader]. Its URL is an absolute path.
func (r *Repo) Origin(ctx context.Context) (forge.Origin, error) {
	db, err := r.open(ctx)
	if err != nil {
		return forge.Origin{}, err
	}
	branch, err := r.DefaultBranch(ctx)
	return forge.Origin{URL: db.git.Dir, DefaultBranch: branch}, err
}
