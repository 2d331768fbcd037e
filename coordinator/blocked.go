package coordinator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/store"
)

// blockedBy describes the first few things that hold an issue back.
func blockedBy(tx *store.Tx, r reach, is *issue) ([]string, error) {
	const shown = 10
	reasons, err := lockHolders(tx, is)
	if err != nil {
		return nil, err
	}
	if is.waitsFor != 0 {
		reasons = append(reasons, fmt.Sprintf("#%d (it conflicts on the same paths, and goes first)", is.waitsFor))
	}
	if !is.blocked && r == nil {
		return reasons, nil
	}
	all, err := loadDependencies(tx, is.project.Key, is.Number)
	if err != nil {
		return nil, err
	}
	for i, d := range all {
		if !r.hides(d) {
			continue
		}
		if all[i] = (dependency{ref: d.ref, state: targetUnreadable}); slices.Contains(is.blockers, d.ref) {
			all[i].ref = hiddenBlocker // That the forge names it would tell that it exists.
		}
	}
	if all = slices.DeleteFunc(all, func(d dependency) bool { return !d.blocks() }); len(all) == 0 {
		return reasons, nil
	}
	cycle, err := findCycle(tx, r, is)
	if err != nil {
		return nil, err
	}

	for _, d := range all[:min(len(all), shown)] {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", is.shorten(d.ref), d.state))
	}
	if len(all) > shown {
		reasons = append(reasons, fmt.Sprintf("%d more", len(all)-shown))
	}
	if cycle != "" {
		reasons = append(reasons, "a cycle that a person must break: "+cycle)
	}
	return reasons, nil
}

// shorten drops the issue's own repository from a reference.
func (is *issue) shorten(ref string) string {
	if number, own := strings.CutPrefix(ref, strings.ToLower(is.project.FullName())+"#"); own {
		return "#" + number
	}
	return ref
}

// findCycle returns the shortest chain of open dependencies in reach that leads from an
// issue back to it, looking at a bounded number of issues.
func findCycle(tx *store.Tx, r reach, is *issue) (string, error) {
	const mostIssues = 200
	start := issueKey{is.project.Key, is.Number}
	paths := map[issueKey]string{start: fmt.Sprintf("#%d", is.Number)}
	for queue := []issueKey{start}; len(queue) > 0 && len(paths) < mostIssues; queue = queue[1:] {
		all, err := loadDependencies(tx, queue[0].project, queue[0].number)
		if err != nil {
			return "", err
		}
		for _, d := range slices.DeleteFunc(all, r.hides) {
			next, path := issueKey{d.targetProject, d.target}, paths[queue[0]]+" → "+is.shorten(d.ref)
			if next == start {
				return path, nil
			}
			if d.state == targetOpen && paths[next] == "" {
				paths[next], queue = path, append(queue, next)
			}
		}
	}
	return "", nil
}
