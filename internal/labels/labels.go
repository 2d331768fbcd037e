// Package labels reads and spells labels as repositories write them: status:needs-qc,
// Status::Needs QC and status/needs_qc are one label.
package labels

import (
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/text"
)

// The scopes that mean something to the hub, as the keys of their labels begin.
const (
	Status     = "status:"
	Priority   = "priority:"
	Complexity = "complexity:"
	Agent      = "agent:"
)

// Hyphenate joins the words of a label's value as its key does.
var Hyphenate = strings.NewReplacer(" ", "-", "_", "-").Replace

// split cuts a label at its separator, which is ":", "::" or "/" with any spaces
// around it. Without one, the whole label is the scope.
func split(label string) (scope, separator, value string) {
	at := strings.IndexAny(label, ":/")
	if at < 0 {
		return label, "", ""
	}
	scope, value = strings.TrimRight(label[:at], " "), strings.TrimLeft(label[at+1:], ": ")
	return scope, label[len(scope) : len(label)-len(value)], value
}

// Key is the same for all spellings of a label. A medium priority is the normal one.
func Key(label string) string {
	scope, separator, value := split(strings.ToLower(text.Line(label)))
	if separator == "" {
		return scope
	}
	if key := scope + ":" + Hyphenate(value); key != Priority+"medium" {
		return key
	}
	return Priority + "normal"
}

// IsLock reports whether a label is lock:NAME, in any spelling.
func IsLock(label string) bool {
	scope, _, name := split(label)
	return name != "" && strings.EqualFold(strings.TrimSpace(scope), "lock")
}

// Contains reports whether a list has a label, in any spelling.
func Contains(list []string, label string) bool { return index(list, label) >= 0 }

func index(list []string, label string) int {
	key := Key(label)
	return slices.IndexFunc(list, func(other string) bool { return Key(other) == key })
}

// Values returns the values of the labels of one scope.
func Values(list []string, scope string) []string {
	var values []string
	for _, label := range list {
		if value, ok := strings.CutPrefix(Key(label), scope); ok {
			values = append(values, value)
		}
	}
	return values
}

// Spell returns label as a repository with the existing labels writes it. A new label
// takes the style of others in its scope, the preferred ones first.
func Spell(label string, existing []string, preferred func(label string) bool) string {
	if slices.Contains(existing, label) {
		return label
	}
	if i := index(existing, label); i >= 0 {
		return existing[i]
	}
	if scope, separator, value := split(label); separator != "" {
		first := slices.DeleteFunc(slices.Clone(existing), func(name string) bool { return !preferred(name) })
		for _, name := range append(first, existing...) {
			if theirScope, theirs, _ := split(name); theirs != "" && strings.EqualFold(theirScope, scope) {
				return theirScope + theirs + value
			}
		}
	}
	return label
}
