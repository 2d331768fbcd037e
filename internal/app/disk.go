package app

import (
	"context"
	"errors"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/store"
)

const (
	// diskPeriod is longer than a supervisor takes to stop a command that fills the disk.
	diskPeriod = 500 * time.Millisecond
	// diskAlertPause keeps a disk that hovers about its reserve from flooding a person.
	diskAlertPause = 15 * time.Minute
)

// watchDisk keeps the reserve until ctx ends. When the disk is down to it, it gives the
// store what it needs of the part that was set aside, clears up and tells a person.
func (a *App) watchDisk(ctx context.Context) {
	var wasFull, told bool
	var toldAt time.Time
	loop.Periodic{What: "keep the disk's reserve", Period: diskPeriod, Do: func(ctx context.Context) error {
		full := a.Disk.Check()
		if full == nil {
			wasFull, told = false, false
			return a.Disk.Hold()
		}
		// Not at the first sight, or the command that is filling the disk would take that too.
		if !wasFull {
			wasFull = true
			return nil
		}
		uncleared := a.Runs.RemoveLeftovers(ctx)
		if err := a.Disk.Release(); err != nil || told || time.Since(toldAt) < diskAlertPause {
			return errors.Join(err, uncleared)
		}
		a.Log.Error("new runs and pushes are refused", "cause", full)
		err := a.DB.Write(ctx, func(tx *store.Tx) error {
			return events.Append(tx, events.Event{Kind: events.DiskFull, Actor: events.Hub, Detail: full.Error() + ". New runs and pushes are refused until there is room"})
		})
		if told = err == nil; told {
			toldAt = time.Now()
		}
		return errors.Join(err, uncleared)
	}}.Run(ctx, a.Log)
}
