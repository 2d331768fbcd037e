package mergequeue

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/text"
)

// reviewCheck is about a head, and no candidate waits for it.
const reviewCheck = reviews.Check

// ChecksFor returns the checks that must pass on a candidate. With none, the project's
// verify command judges it, and without that nothing lands.
func ChecksFor(queue config.MergeQueue, rules forge.MergeRules) []string {
	wanted := queue.Checks
	if len(wanted) == 0 {
		wanted = rules.RequiredChecks
	}
	return wantedOfCI(wanted)
}

func wantedOfCI(wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return name == reviewCheck })
}

// eventSuffix ends the name of a Gitea check, and differs between a pull request and a branch.
var eventSuffix = regexp.MustCompile(` \((push|pull_request\w*|merge_group|workflow_\w+|schedule)\)$`)

// matches reports whether a check is one that a name or a glob pattern asks for.
func matches(wanted, name string) bool {
	// A star in these patterns crosses slashes.
	plain := func(s string) string { return strings.ReplaceAll(eventSuffix.ReplaceAllString(s, ""), "/", "\x01") }
	matched, _ := doublestar.Match(plain(wanted), plain(name)) // What is no pattern may still be a name.
	return matched || plain(wanted) == plain(name)
}

// A verdict is how a commit stands with the checks that are wanted of it.
type verdict struct {
	checks  []forge.Check // those that have reported
	missing []string      // those that have not
	log     string        // of a failed verify command
}

// judgeCI is judge without the hub's own status, which says nothing of tests, though a pattern may match it.
func judgeCI(reported []forge.Check, wanted []string) verdict {
	return judge(withoutReview(reported), wantedOfCI(wanted))
}

func withoutReview(reported []forge.Check) []forge.Check {
	return slices.DeleteFunc(slices.Clone(reported), func(c forge.Check) bool { return c.Name == reviewCheck })
}

func judge(reported []forge.Check, wanted []string) (v verdict) {
	unreadable := slices.DeleteFunc(slices.Clone(reported), func(c forge.Check) bool { return c.State != forge.CheckUnreadable })
	reported = slices.DeleteFunc(slices.Clone(reported), func(c forge.Check) bool { return c.State == forge.CheckUnreadable })
	for _, c := range reported {
		if slices.ContainsFunc(wanted, func(w string) bool { return matches(w, c.Name) }) {
			v.checks = append(v.checks, c)
		}
	}
	for _, w := range wanted {
		if !slices.ContainsFunc(reported, func(c forge.Check) bool { return matches(w, c.Name) }) {
			v.missing = append(v.missing, w)
		}
	}
	// What cannot be read matters unless each wanted check has a plain name, and has reported under it.
	if slices.ContainsFunc(wanted, func(w string) bool {
		return !slices.ContainsFunc(reported, func(c forge.Check) bool { return c.Name == w })
	}) {
		v.checks = append(v.checks, unreadable...)
	}
	return v
}

func (v verdict) first(state forge.CheckState) (forge.Check, bool) {
	if i := slices.IndexFunc(v.checks, func(c forge.Check) bool { return c.State == state }); i >= 0 {
		return v.checks[i], true
	}
	return forge.Check{}, false
}

func (v verdict) failed() bool {
	_, found := v.first(forge.CheckFailed)
	return found
}

func (v verdict) passed() bool {
	_, pending := v.first(forge.CheckPending)
	_, unreadable := v.first(forge.CheckUnreadable)
	return len(v.missing) == 0 && !pending && !unreadable && !v.failed()
}

// awaited names a check that is yet to finish.
func (v verdict) awaited() string {
	if c, found := v.first(forge.CheckPending); found {
		return text.Line(c.Name)
	}
	if c, found := v.first(forge.CheckUnreadable); found {
		return text.Line(strings.Join(v.missing, ", ") + " among the " + c.Name)
	}
	return text.Line(cmp.Or(v.missing...))
}
