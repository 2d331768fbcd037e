package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// A source is the text of a YAML file, to be edited in place. Encoding the nodes
// again would lose blank lines, indentation and the places of comments.
//
// The YAML library says where a node starts but not where it ends, so an edit can
// miss in an exotic layout. The caller must parse the result.
type source string

var (
	// lineBreak matches all that the YAML library counts as the end of a line.
	lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	newline   = regexp.MustCompile(`\r\n|[\r\n]`)

	// properties matches the anchor and tag before a value, and comments among them.
	properties  = regexp.MustCompile(`^(?:[&!]\S*\s+|#[^\r\n]*\s+)*`)
	quotedText  = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	blockHeader = regexp.MustCompile(`^[|>][^\r\n]*\s+`)
	colon       = regexp.MustCompile(`^([ \t]*:)[ \t]*(#?)`)
)

const (
	quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	blockStyles  = yaml.LiteralStyle | yaml.FoldedStyle
)

// set gives key the value word in a mapping that is not empty. Neither may need
// quotes. A key that the mapping only merges in is added, to override it.
func (s source) set(mapping *yaml.Node, key, word string) source {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if followAlias(pair[0]).Value == key {
			return s.replaceValue(pair[0], pair[1], word)
		}
	}
	return s.addEntry(mapping, key+": "+word)
}

func (s source) replaceValue(key, val *yaml.Node, word string) source {
	if isBlank(val) {
		return s.fillBlank(key, word)
	}
	start, end, ok := s.span(val)
	switch {
	case !ok:
		return s
	case val.Style&quotedStyles != 0:
		return s.splice(start+1, end-1, word)
	default:
		return s.splice(start, end, word)
	}
}

// fillBlank works from the key, because a value with no text has no place.
func (s source) fillBlank(key *yaml.Node, word string) source {
	_, at, _ := s.span(key)
	switch m := colon.FindStringSubmatch(string(s[at:])); {
	case m == nil:
		return s
	case m[2] != "": // a comment keeps the space before it
		return s.splice(at+len(m[1]), at+len(m[1]), " "+word)
	default:
		return s.splice(at+len(m[1]), at+len(m[0]), " "+word)
	}
}

// addEntry puts entry after the last value whose end is known or, failing that,
// before the first key.
func (s source) addEntry(mapping *yaml.Node, entry string) source {
	first, flow := mapping.Content[0], mapping.Style&yaml.FlowStyle != 0
	separator := ", "
	if !flow {
		separator = cmp.Or(newline.FindString(string(s)), "\n") + strings.Repeat(" ", first.Column-1)
	}
	for i := len(mapping.Content) - 1; i > 0; i -= 2 {
		val := mapping.Content[i]
		_, at, ok := s.span(val)
		if !ok || val.Style&blockStyles != 0 {
			continue
		}
		if !flow {
			at = s.endOfLine(at)
		}
		return s.splice(at, at, separator+entry)
	}
	at := s.offset(first)
	return s.splice(at, at, entry+separator)
}

// span finds the text of an alias or a scalar, with its quotes but without its
// anchor, tag or block header. It fails for other nodes, for a blank, and for
// unquoted text that runs over several lines.
func (s source) span(n *yaml.Node) (start, end int, ok bool) {
	start = s.offset(n)
	start += len(properties.FindString(string(s[start:])))

	var text string
	switch {
	case n.Kind == yaml.AliasNode:
		text = "*" + n.Value
	case n.Style&quotedStyles != 0:
		text = quotedText.FindString(string(s[start:]))
	case n.Style&blockStyles != 0:
		start += len(blockHeader.FindString(string(s[start:])))
		text = strings.TrimSpace(n.Value)
	default:
		text = n.Value
	}
	if text == "" || !strings.HasPrefix(string(s[start:]), text) {
		return start, start, false
	}
	return start, start + len(text), true
}

// offset returns the index of the first byte of n. Columns count characters,
// though not a byte-order mark.
func (s source) offset(n *yaml.Node) int {
	rest := strings.TrimPrefix(string(s), "\ufeff")
	if breaks := lineBreak.FindAllStringIndex(rest, n.Line-1); breaks != nil {
		rest = rest[breaks[len(breaks)-1][1]:]
	}
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return len(s) - len(rest)
}

func (s source) endOfLine(at int) int {
	if next := lineBreak.FindStringIndex(string(s[at:])); next != nil {
		return at + next[0]
	}
	return len(s)
}

func (s source) splice(start, end int, text string) source {
	return s[:start] + source(text) + s[end:]
}

// isBlank reports whether nothing at all is written for n, not even quotes.
func isBlank(n *yaml.Node) bool {
	return isNull(n) && n.Value == ""
}
