package coordinator

import (
	"context"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// Family is how an issue stands to those that it was split from and into.
type Family struct {
	// Parent is the issue that it is a part of, or 0.
	Parent int
	Parts  []PartInfo
}

// PartInfo is a part as it stands.
type PartInfo struct {
	Number int // 0 while it is pending
	Title  string
	State  PartState
}

// PartState is how far a part has got.
type PartState string

// The states of a part.
const (
	PartPending   PartState = "pending" // the forge does not have it yet
	PartOpen      PartState = "open"
	PartCompleted PartState = "completed"
	PartDropped   PartState = "dropped"
)

// kinship is an issue's place in its family. It is zero for one that is neither a part nor a parent.
type kinship struct {
	parent   int
	root     int // the issue that was split first, whose budget they all share
	depth    int // how many splits lie between the root and it
	parts    int
	partsDue bool // some are yet to be made or linked on the forge
}

// kinSpentSQL is what the rest of the family of the issue i has spent.
const kinSpentSQL = `CASE WHEN i.root = 0 THEN 0 ELSE (SELECT coalesce(sum(kin.spent_usd), 0) FROM issues kin
	WHERE kin.project = i.project AND kin.root = i.root AND kin.root <> 0 AND kin.number <> i.number) END`

// familyOf makes no query for an issue without parts.
func familyOf(tx *store.Tx, is *issue) (Family, error) {
	parts, err := loadParts(tx, is)
	family := Family{Parent: is.kin.parent}
	for _, p := range parts {
		family.Parts = append(family.Parts, p.PartInfo)
	}
	return family, err
}

// withParts adds a parent's wait for its parts to its other dependencies.
func withParts(tx *store.Tx, is *issue, all []dependency) ([]dependency, error) {
	parts, err := loadParts(tx, is)
	for _, p := range parts {
		d := dependency{ref: fmt.Sprintf("the part at index %d", p.place), guard: is.project.Key, state: targetUnmade}
		if p.Number != 0 {
			ref := forge.IssueRef{Owner: is.project.Owner, Repo: is.project.Repo, Number: p.Number}
			d = dependency{ref: deps.Key(ref), targetProject: is.project.Key, guard: is.project.Key, target: p.Number, state: targetUnchecked}
		}
		if !slices.ContainsFunc(all, func(other dependency) bool { return other.ref == d.ref }) {
			all = append(all, d)
		}
	}
	return all, err
}

// parkSpentKin parks the ready issues of a family whose budget a saved issue has just used up.
func (c *ForgeWorkCoordinator) parkSpentKin(tx *store.Tx, is *issue) error {
	kin, err := store.All(tx, c.scanIssue, selectIssues+`
		WHERE project = $1 AND root = $2 AND root <> 0 AND number <> $3 AND readiness = $4 ORDER BY number`+tx.Dialect().Lock("i"),
		is.project.Key, is.kin.root, is.Number, ready)
	for i := 0; i < len(kin) && err == nil; i++ {
		err = c.save(tx, kin[i])
	}
	return err
}

// closesAsChecked reports whether a lease that has ended found nothing left to do after the issue's parts.
func (is *issue) closesAsChecked(l *lease) bool {
	return is.kin.parts > 0 && l.outcome == events.Completed && l.prNumber == 0 && l.commit == ""
}

func (is *issue) closeAsChecked(tx *store.Tx) {
	is.closing, is.rework.Open = true, false
	is.setStatus(tx, statusDone)
}

// HasParts reports whether a lease's issue was split, and so may be completed with no commits.
func (c *ForgeWorkCoordinator) HasParts(ctx context.Context, l LeaseInfo) (bool, error) {
	return store.Get(ctx, c.db, func(tx *store.Tx) (bool, error) {
		return store.Column[bool](tx.QueryRow(`SELECT parts > 0 FROM issues WHERE project = $1 AND number = $2`, l.ProjectKey, l.IssueNumber))
	})
}
