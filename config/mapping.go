package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"
)

// A keyTable gives the reader for each key that a mapping may have.
type keyTable map[string]reader

func (t keyTable) read(v value) error {
	return t.readKeys(v, func(name string) (string, bool) { return name, true })
}

// readTopLevel ignores keys that begin with x-, which are a home for anchors.
func (t keyTable) readTopLevel(v value) error {
	return t.readKeys(v, func(name string) (string, bool) { return name, !strings.HasPrefix(name, "x-") })
}

// readAnyCase accepts the keys in any letter case.
func (t keyTable) readAnyCase(v value) error {
	return t.readKeys(v, func(name string) (string, bool) { return strings.ToLower(name), true })
}

// readKeys visits the entries of a mapping. The function lookup gives the name
// that a key has in the table, or false to ignore the key.
func (t keyTable) readKeys(v value, lookup func(string) (string, bool)) error {
	if v.node.Kind != yaml.MappingNode {
		return v.wrongKind("key: value pairs, whose keys are " + strings.Join(t.names(), ", "))
	}
	v.visitEntries(func(e entry) (string, reader) {
		name, wanted := lookup(e.key.Value)
		if !wanted {
			return "", nil
		}
		if t[name] == nil {
			t.reportUnknown(v, e)
		}
		return name, t[name]
	})
	return nil
}

// visitEntries visits each key of a mapping once, under the name and with the
// reader that find gives it. An entry with no reader is skipped.
func (v value) visitEntries(find func(entry) (string, reader)) {
	first := map[string]entry{}
	for _, e := range v.entries(nil, v.node) {
		name, read := find(e)
		earlier, seen := first[name]
		switch {
		case read == nil:
		case !seen:
			first[name] = e
			v.child(childKey(v.key, name), e.key.Line, e.value).visit(read)
		case earlier.from != e.from:
			first[name] = e // overridden, but still not to be repeated
		case earlier.key != e.key:
			v.decoder.add(e.key.Line, childKey(v.key, name), fmt.Sprintf("already set on line %d; keep one", earlier.key.Line))
		}
	}
}

// An entry is a key and its value, written in the mapping from.
type entry struct {
	key, value, from *yaml.Node
}

// entries appends the entries of a mapping, then those that it merges in with
// <<, so that of two with the same key the first wins.
func (v value) entries(all []entry, mapping *yaml.Node) []entry {
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, val := followAlias(pair[0]), pair[1]
		switch {
		case key.ShortTag() != "!!merge":
			all = append(all, entry{key: key, value: val, from: mapping})
		case merged != nil:
			v.decoder.add(key.Line, v.key, "<< is repeated; merge several anchors with <<: [*a, *b]")
		case followAlias(val).Kind == yaml.SequenceNode:
			merged = followAlias(val).Content
		default:
			merged = []*yaml.Node{val}
		}
	}
	for _, node := range merged {
		if source := followAlias(node); source.Kind == yaml.MappingNode {
			all = v.entries(all, source)
		} else {
			v.decoder.add(node.Line, v.key, "<< merges only keys; write <<: *anchor, for an anchor on key: value pairs")
		}
	}
	return all
}

// reportStray reports an entry that is no misspelling: a piece of a value, or a
// key of the policy in the wrong place. It returns false for any other.
func (v value) reportStray(e entry) bool {
	switch {
	// In braces, a comma or a missing space makes a key out of part of a value,
	// which may be a secret.
	case e.from.Style&yaml.FlowStyle != 0 && isNull(e.value):
		v.decoder.add(e.key.Line, v.key, "an entry has no value; put a space after each colon, and quote a value that holds a comma")
	case new(Policy).keys()[e.key.Value] != nil:
		v.decoder.add(e.key.Line, v.key, fmt.Sprintf(
			"%s belongs directly under policy, at the top of the file or in a project; write policy: {%[1]s: ...}", e.key.Value))
	default:
		return false
	}
	return true
}

func (t keyTable) reportUnknown(v value, e entry) {
	if v.reportStray(e) {
		return
	}
	cause := "unknown key " + quote(e.key.Value)
	if name, ok := nearest(e.key.Value, t.names()); ok {
		cause += fmt.Sprintf(" (did you mean %s?)", name)
		v.decoder.unread[childKey(v.key, name)] = true
	}
	v.decoder.add(e.key.Line, v.key, cause+"; the keys here are "+strings.Join(t.names(), ", "))
}

// nearest returns the first of the names that typo most resembles, if it
// resembles any.
func nearest(typo string, names []string) (string, bool) {
	if !isPlain(typo) {
		return "", false
	}
	typo = strings.ToLower(typo)
	best, bestDistance := "", 0
	for _, name := range names {
		distance := levenshtein.ComputeDistance(typo, name)
		if distance <= len(name)/2 && (best == "" || distance < bestDistance) {
			best, bestDistance = name, distance
		}
	}
	return best, best != ""
}

func (t keyTable) names() []string {
	return slices.Sorted(maps.Keys(t))
}
