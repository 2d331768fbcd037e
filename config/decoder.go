package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// credentialPolicy says whether an unset variable in a credential is an error.
type credentialPolicy int

const (
	needCredentials credentialPolicy = iota
	skipCredentials
)

// A decoder collects the problems of one file, and remembers enough about each
// key to place those that checks find later.
type decoder struct {
	dir    string // what relative paths start from
	policy credentialPolicy

	lines    map[string]int        // by key
	nodes    map[string]*yaml.Node // by key, with aliases followed
	expanded map[string]string     // by key, the values that came from variables
	unread   map[string]bool       // keys that are in the file but gave no value
	problems problems
}

func newDecoder(dir string, policy credentialPolicy) *decoder {
	return &decoder{
		dir:      dir,
		policy:   policy,
		lines:    map[string]int{},
		nodes:    map[string]*yaml.Node{},
		expanded: map[string]string{},
		unread:   map[string]bool{},
	}
}

// parse decodes and checks the content of a file. The Config is of use only if
// there are no problems.
func (d *decoder) parse(data []byte) (*Config, problems) {
	root, bad := parseDocument(data)
	if bad != nil {
		return nil, problems{*bad}
	}
	cfg := Defaults()
	value{decoder: d, node: root, line: root.Line}.visit(cfg.keys().readTopLevel)
	cfg.check(d)
	return cfg, d.problems
}

// line returns the line of key or, if the file leaves it out, of the nearest
// key around it.
func (d *decoder) line(key string) int {
	for key != "" && d.lines[key] == 0 {
		key = parentKey(key)
	}
	return d.lines[key]
}

// reportf records what a check found, unless the key could not be read: to call
// it missing as well would only mislead.
func (d *decoder) reportf(key, format string, args ...any) {
	for k := key; !d.unread[k]; k = parentKey(k) {
		if k == "" {
			d.add(d.line(key), key, fmt.Sprintf(format, args...))
			return
		}
	}
}

func (d *decoder) add(line int, key, cause string) {
	if text, ok := d.expanded[key]; ok {
		// Any variable may hold a secret, however short.
		cause = strings.ReplaceAll(cause, strconv.Quote(text), "from the environment")
	}
	d.problems = append(d.problems, problem{line: line, key: key, cause: cause})
}

// A reader stores a value of the file in its place in a Config.
type reader func(value) error

// A value is a node and its place in the file.
type value struct {
	decoder      *decoder
	node         *yaml.Node
	key          string
	line         int
	inCredential bool
}

func (v value) child(key string, line int, node *yaml.Node) value {
	v.key, v.line, v.node = key, line, followAlias(node)
	return v
}

// visit calls read, unless v is empty and so keeps its default, and records the
// error.
func (v value) visit(read reader) {
	d := v.decoder
	d.lines[v.key], d.nodes[v.key] = v.line, v.node

	var err error
	switch n := v.node; {
	// YAML takes !word for a tag and &word for an anchor, which would turn a
	// secret that starts with either into nothing.
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str", isNull(n) && n.Anchor != "":
		err = errors.New("a value that starts with ! or & needs quotes")
	case !isNull(n):
		err = read(v)
	}
	if err == nil {
		return
	}
	d.unread[v.key] = true
	if _, unset := errors.AsType[unsetError](err); unset && v.inCredential && d.policy == skipCredentials {
		return
	}
	d.add(v.line, v.key, err.Error())
}

// text returns a scalar as it is spelt, whatever type YAML would give it, with
// its variables expanded and without surrounding space.
func (v value) text() (string, error) {
	if v.node.Kind != yaml.ScalarNode {
		return "", v.wrongKind("a single value")
	}
	text, err := expand(v.node.Value)
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(text)
	if strings.Contains(v.node.Value, "${") {
		v.decoder.expanded[v.key] = text
	}
	return text, nil
}

// item returns the value at index i of a list.
func (v value) item(i int) value {
	node := v.node.Content[i]
	return v.child(itemKey(v.key, i), node.Line, node)
}

func (v value) wrongKind(want string) error {
	found := "a single value"
	switch v.node.Kind {
	case yaml.MappingNode:
		found = "keys"
	case yaml.SequenceNode:
		found = "a list"
	}
	return fmt.Errorf("found %s; expected %s", found, want)
}
