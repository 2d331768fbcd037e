package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// parseDocument returns the root of the one YAML document in data. The tree is
// small enough to walk with its aliases followed.
func parseDocument(data []byte) (*yaml.Node, *problem) {
	var root *yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		err := stream.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, syntaxProblem(err, data)
		}
		if isNull(doc.Content[0]) {
			continue // a stray --- hides nothing
		}
		if root != nil {
			return nil, &problem{line: doc.Line, cause: "a second YAML document starts here; remove the --- and keep one set of keys"}
		}
		root = doc.Content[0]
	}
	if root == nil {
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1}, nil
	}
	if _, bad := (expandedSizes{}).measure(root); bad != nil {
		return nil, bad
	}
	return root, nil
}

const (
	maxExpandedSize = 4 * maxFileSize
	nodeOverhead    = 8 // so that empty nodes count too
	measuring       = -1
)

// expandedSizes holds the size that nodes would have with their aliases written
// out. Remembering them keeps the time linear in the size of the file.
type expandedSizes map[*yaml.Node]int

func (sizes expandedSizes) measure(n *yaml.Node) (int, *problem) {
	if n.Kind == yaml.AliasNode {
		// An anchor comes before its aliases, so it is measured or is an ancestor.
		if sizes[n.Alias] == measuring {
			return 0, &problem{line: n.Line, cause: "this alias is inside its own anchor"}
		}
		return sizes[n.Alias], nil
	}
	sizes[n] = measuring
	size := nodeOverhead + len(n.Value)
	for _, child := range n.Content {
		childSize, bad := sizes.measure(child)
		if bad != nil {
			return 0, bad
		}
		if size += childSize; size > maxExpandedSize {
			return 0, &problem{line: child.Line, cause: "the file is over 4 MiB with its aliases written out; nest fewer of them"}
		}
	}
	sizes[n] = size
	return size, nil
}

// The YAML library reports syntax errors only as text.
var (
	syntaxError   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
)

// noBreakSpace finds a line that was pasted from a web page with U+00A0 in its
// indentation or after its key. YAML then fails some lines later.
var noBreakSpace = regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{A0}`)

var codeFence = regexp.MustCompile("(?m)^```")

const (
	indentHint  = "check the indentation and quotes from this line on"
	bracketHint = `close the bracket, and inside { } or [ ] write "${VAR}" in quotes`
	tabHint     = "indent with spaces, not tabs"
	escapeHint  = "put a value with backslashes in single quotes"
)

// syntaxHints says what to do about the errors that people meet most.
var syntaxHints = []struct {
	match, hint string
	zeroBased   bool // the library's parser counts lines from 0, its scanner from 1
}{
	{"did not find expected key", indentHint, true},
	{"did not find expected '-'", indentHint, true},
	{"did not find expected <document start>", indentHint, true},
	{"did not find expected node content", indentHint, true},
	{"did not find expected ','", bracketHint, true},
	{"could not find expected ':'", "write key: value, with a space after the colon", false},
	{"mapping values are not allowed", `check the indentation, and quote a value that holds ": "`, false},
	{"cannot start any token", tabHint + ", and quote a value that starts with a symbol", false},
	{"expected alphabetic or numeric", "quote a value that starts with * or &", false},
	{"tab character", tabHint, false},
	{"escape", escapeHint, false},
	{"hexdecimal", escapeHint, false},
}

func syntaxProblem(err error, data []byte) *problem {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // the library leaves out the first line
	cause := parts[2]

	// The name is left out because it may be a secret that starts with a star.
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		if at := bytes.Index(data, []byte("*"+anchor[1])); at >= 0 {
			line = lineAt(data, at)
		}
		return &problem{line: line, cause: "an alias has no anchor above it; define the anchor first, or quote a value that starts with *"}
	}
	if strings.Contains(cause, "UTF-") || strings.Contains(cause, "control characters") {
		return &problem{cause: cause + "; save the file as plain UTF-8 text"}
	}
	if at := noBreakSpace.FindIndex(data); at != nil {
		return &problem{line: lineAt(data, at[0]), cause: "invalid YAML: a no-break space (U+00A0); replace it with a plain space"}
	}
	if at := codeFence.FindIndex(data); at != nil {
		return &problem{line: lineAt(data, at[0]), cause: "invalid YAML: a Markdown code fence; remove the lines that start with ```"}
	}
	for _, h := range syntaxHints {
		if strings.Contains(cause, h.match) {
			if h.zeroBased {
				line++
			}
			cause += "; " + h.hint
			break
		}
	}
	return &problem{line: max(line, 1), cause: "invalid YAML: " + cause}
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:offset], []byte("\n"))
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func followAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
