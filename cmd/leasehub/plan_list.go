package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// listEntry is an issue as a YAML or JSON plan has it.
type listEntry struct {
	ID        wordList `json:"id"         yaml:"id"`
	Title     string   `json:"title"      yaml:"title"`
	Body      string   `json:"body"       yaml:"body"`
	Labels    wordList `json:"labels"     yaml:"labels"`
	After     wordList `json:"after"      yaml:"after"`
	DependsOn wordList `json:"depends_on" yaml:"depends_on"`
}

// wrappedList is the list under a key.
type wrappedList struct {
	Issues []listEntry `json:"issues" yaml:"issues"`
}

const listKeys = "a plan is a list, bare or under issues, whose entries have title, body, labels, after and id"

// wordList is a text, a number, or a list of those.
type wordList []string

func (w *wordList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = wordList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

func (w *wordList) UnmarshalJSON(data []byte) error {
	items := []json.RawMessage{data}
	if data[0] == '[' || string(data) == "null" {
		items = nil
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
	}
	for _, item := range items {
		var word string
		var number json.Number
		if string(item) == "null" || json.Unmarshal(item, &word) != nil && json.Unmarshal(item, &number) != nil {
			return fmt.Errorf("%s is neither a text nor a number", item)
		}
		*w = append(*w, word+number.String())
	}
	return nil
}

func planOf(entries []listEntry) (p plan) {
	for i, e := range entries {
		p = append(p, &plannedIssue{
			where: fmt.Sprintf("the entry at index %d", i), id: strings.Join(e.ID, " "), title: e.Title, body: e.Body,
			labels: splitLabels(e.Labels...), after: slices.Concat(e.After, e.DependsOn),
		})
	}
	return p
}

func readJSONPlan(source string) (plan, error) {
	var list wrappedList
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.DisallowUnknownFields()
	var err error
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		err = decoder.Decode(&list)
	} else {
		err = decoder.Decode(&list.Issues)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(source[:min(int(syntax.Offset), len(source))], "\n"), err)
	}
	if err == nil && decoder.More() {
		err = errors.New("it goes on after the list")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w; %s", err, listKeys)
	}
	return planOf(list.Issues), nil
}

var goTypeName = regexp.MustCompile(` (?:in type|into) \S*main\.\w+`)

func readYAMLPlan(source string) (plan, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	if comment := lostNumber(&document); comment != "" {
		return nil, fmt.Errorf("YAML takes %q for a comment; put the value in quotes", comment)
	}
	var list wrappedList
	decoder := yaml.NewDecoder(strings.NewReader(source))
	decoder.KnownFields(true)
	var err error
	if document.Content[0].Kind == yaml.MappingNode {
		err = decoder.Decode(&list)
	} else {
		err = decoder.Decode(&list.Issues)
	}
	var more []listEntry
	if err == nil {
		if end := decoder.Decode(&more); len(more) > 0 || end != nil && !errors.Is(end, io.EOF) {
			err = errors.New("it has more than one YAML document")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s; %s", goTypeName.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), ""), listKeys)
	}
	return planOf(list.Issues), nil
}

var numberComment = regexp.MustCompile(`(?m)^#\d.*`)

// lostNumber finds a comment that begins like an issue's number, and so was meant as a value.
func lostNumber(node *yaml.Node) string {
	comment := numberComment.FindString(node.LineComment + "\n" + node.HeadComment + "\n" + node.FootComment)
	for i := 0; i < len(node.Content) && comment == ""; i++ {
		comment = lostNumber(node.Content[i])
	}
	return comment
}
