package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/identity"
)

// ReviewerToken returns a worker token that has written no code, and that no other caller
// has until lock is closed. So each runner of reviews beside a hub counts as one reviewer,
// and one that is started again is the same one.
func ReviewerToken(ctx context.Context, cfg *config.Config) (secret string, lock io.Closer, err error) {
	db, err := OpenStore(ctx, cfg)
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	for n := 1; ; n++ {
		path := filepath.Join(cfg.DataDir, fmt.Sprintf("reviewer-%d.token", n))
		file := flock.New(path + ".lock")
		if locked, err := file.TryLock(); err != nil {
			return "", nil, err
		} else if locked {
			secret, err = ensureToken(ctx, auth.New(db, identity.Names{}), path, auth.Spec{Name: "local-reviewer", Role: coordinator.Worker})
			return secret, file, err
		}
	}
}
