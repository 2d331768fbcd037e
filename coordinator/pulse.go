package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/store"
)

func (c *ForgeWorkCoordinator) pulsePeriod() time.Duration {
	return min(max(c.cfg.Lease.TTL/4, 50*time.Millisecond), time.Second)
}

// outage reports whether the leader has been silent for too long to be alive.
func (c *ForgeWorkCoordinator) outage(lastPulse, now time.Time) bool {
	return now.Sub(lastPulse) > 3*c.pulsePeriod()
}

// pulse keeps or takes the lead, and reports whether this hub has it. One that is
// still working on an earlier lead does not take it, since those plans are out of date.
func (c *ForgeWorkCoordinator) pulse(tx *store.Tx, working bool) (bool, error) {
	var leader string
	var last time.Time
	if err := tx.QueryRow(`SELECT leader, at FROM pulse`+tx.Dialect().Lock("pulse")).Scan(&leader, &last); err != nil {
		return false, err
	}
	outage, another := c.outage(last, tx.Now()), leader != c.id && leader != ""
	if another && !outage || leader != c.id && working {
		return false, nil
	}
	if another {
		if err := c.expectLateWrites(tx); err != nil {
			return false, err
		}
	}
	if outage {
		if err := c.grantGrace(tx, last); err != nil {
			return false, err
		}
	}
	return true, tx.Exec(`UPDATE pulse SET leader = $1, at = $2`, c.id, tx.Now())
}

// resign lets the next hub take the lead without waiting for an outage.
func (c *ForgeWorkCoordinator) resign(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	err := c.db.Write(ctx, func(tx *store.Tx) error { return tx.Exec(`UPDATE pulse SET leader = '' WHERE leader = $1`, c.id) })
	if err != nil {
		c.log.Warn("could not hand over the background jobs", "error", err)
	}
}
