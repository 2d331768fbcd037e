package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/store"
)

// CatchUp mirrors the issues that were opened since the last poll, without waiting for the next.
// A manager who must not open an issue twice calls it before searching.
func (c *ForgeWorkCoordinator) CatchUp(ctx context.Context, caller Caller, project string) error {
	p, err := c.ProjectToWrite(caller, Manager, project)
	if err != nil {
		return err
	}
	mirrors, err := store.Get(ctx, c.db, loadMirrors)
	if err != nil {
		return err
	}
	tracker, err := p.Tracker()
	if err != nil {
		return ForgeRefusal(err)
	}
	ctx, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	_, err = tracker.Scan(ctx, mirrors[p.Key].cursor, func(page []forge.Issue) error {
		for _, listed := range page {
			known, err := store.Get(ctx, c.db, func(tx *store.Tx) (*issue, error) { return c.loadIssue(tx, p.Key, listed.Number) })
			if err == nil && known == nil {
				err = c.refresh(ctx, p, listed.Number, time.Time{}, nil)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return ForgeRefusal(err)
}
