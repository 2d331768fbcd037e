//go:build unix

package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// fileOf is the file that is written under a lease.
func fileOf(lease string) string { return lease + ".txt" }

// fate is what its leases have made of an issue.
type fate struct {
	work       storedLease // the last completion
	approvals  int         // of that
	turnedDown bool
}

func (f fate) status() string {
	switch {
	case f.work.name == "" || f.turnedDown:
		return "queued"
	case f.approvals == approvals:
		return "done"
	}
	return "needs-qc"
}

// inOrder returns leases as they were granted.
func inOrder(leases map[string]storedLease) []storedLease {
	return slices.SortedFunc(maps.Values(leases), func(a, b storedLease) int {
		return cmp.Or(a.claimedAt.Compare(b.claimedAt), cmp.Compare(a.name, b.name))
	})
}

func fatesOf(leases map[string]storedLease) map[int]fate {
	fates := make(map[int]fate)
	for _, l := range inOrder(leases) {
		f := fates[l.issue]
		switch {
		case l.outcome != completed:
		case !l.review:
			f = fate{work: l}
		case turnsDown(l.name):
			f.turnedDown = true
		default:
			f.approvals++
		}
		fates[l.issue] = f
	}
	return fates
}

// checkLandings fails unless the default branch has one commit for each approved change, with
// its work and with no other, and the tree of each commit is one that CI has run on.
func checkLandings(c *cluster, fates map[int]fate) (landings int) {
	git := func(input string, args ...string) []string {
		out, err := c.repo.GitHub.Git().Feed(c.Context(), strings.NewReader(input), args...)
		c.OK(err)
		return strings.Fields(string(out))
	}
	files := git("", "ls-tree", "--name-only", "main")
	for number, f := range fates {
		landed := f.status() == "done"
		if has := slices.Contains(files, fileOf(f.work.name)); has != landed {
			c.Errorf("#%d is %s, and the default branch has its work: %v", number, f.status(), has)
		}
		if landed {
			landings++
		}
	}

	var candidates strings.Builder
	for _, run := range c.ci.Runs() {
		fmt.Fprintln(&candidates, run.ID+"^{tree}")
	}
	checked := git(candidates.String(), "cat-file", "--batch-check=%(objectname)")
	trees := git("", "log", "--first-parent", "--reverse", "--format=%T", "main")[1:]
	if len(trees) != landings {
		c.Errorf("the default branch has %d new commits, for %d landings", len(trees), landings)
	}
	for _, tree := range trees {
		if !slices.Contains(checked, tree) {
			c.Errorf("the tree %s has landed unchecked", tree)
		}
	}
	return landings
}
