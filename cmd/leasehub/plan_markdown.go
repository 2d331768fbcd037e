package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"
)

var (
	// planField is a line such as "After: Schema" or "- **Labels:** api".
	planField   = regexp.MustCompile(`(?i)^[\s\x{a0}]*(?:[-*+]\s+)?[*_]*(after|depends[ _-]on|blocked[ _-]by|labels?|id)[*_]*\s*:(?:\*\*|__|[*_]\s)?(.*)$`)
	planItem    = regexp.MustCompile(`^\s*(?:[-*+]|\d+[.)])\s+(.*)$`)
	numbered    = regexp.MustCompile(`^(\d+)[.)]\s+(.*)$`)
	planMatter  = regexp.MustCompile(`(?s)\A---\n\w+:.*?\n---\n`)
	closingRule = regexp.MustCompile(`(?:\A|\n)\s*(?:-{3,}|\*{3,}|_{3,})\s*\z`)
	// unspacedHeading is what Markdown takes for text, and its writer for a heading.
	unspacedHeading = regexp.MustCompile(`^(#+)\x{a0}?\pL`)
)

// planHeading is a heading, on the lines from first up to next.
type planHeading struct {
	level, first, next int
	title              string
}

// readMarkdownPlan makes an issue of each heading of the highest level. Lower ones belong to its body.
func readMarkdownPlan(source string) (p plan, err error) {
	matter := planMatter.FindString(source)
	source = strings.Repeat("\n", strings.Count(matter, "\n")) + source[len(matter):]
	headings, inCode := outline(source)
	if headings = issueHeadings(headings); len(headings) == 0 {
		return nil, nil
	}
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		if match := unspacedHeading.FindStringSubmatch(line); match != nil && !inCode[i] && len(match[1]) == headings[0].level {
			return nil, fmt.Errorf("line %d is no heading without a space after the %s; add one", i+1, match[1])
		}
	}
	for i, h := range headings {
		end := len(lines)
		if i+1 < len(headings) {
			end = headings[i+1].first
		}
		e := &plannedIssue{where: fmt.Sprint("line ", h.first+1), title: h.title}
		if match := numbered.FindStringSubmatch(h.title); match != nil {
			e.id, e.title = match[1], match[2]
		}
		e.readSection(lines[min(h.next, end):end], inCode[min(h.next, end):end])
		p = append(p, e)
	}
	return p, nil
}

// outline returns a document's headings, and for each line whether it is code.
func outline(source string) (headings []planHeading, inCode []bool) {
	data := []byte(source)
	lineOf := func(offset int) int { return strings.Count(source[:offset], "\n") }
	inCode = make([]bool, lineOf(len(source))+1)
	var underlined []planHeading
	document := goldmark.DefaultParser().Parse(markdown.NewReader(data))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It returns no error.
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		start := node.Lines().At(0).Start
		first, count := lineOf(start), node.Lines().Len()
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			copy(inCode[first:], slices.Repeat([]bool{true}, count))
		case *ast.Heading:
			h := planHeading{node.Level, first, first + count, string(node.Lines().Value(data))}
			switch marks := source[strings.LastIndex(source[:start], "\n")+1 : start]; {
			case node.Parent() != document:
			case strings.Contains(marks, "#"):
				headings = append(headings, h)
			default:
				h.next++
				underlined = append(underlined, h)
			}
		}
		return ast.WalkContinue, nil
	})
	if len(headings) == 0 { // Among the other kind, an underline is more likely meant as a rule.
		headings = underlined
	}
	return headings, inCode
}

// issueHeadings passes over a first heading that stands above all others, which is the plan's own title.
func issueHeadings(headings []planHeading) []planHeading {
	if len(headings) == 0 {
		return nil
	}
	byLevel := func(a, b planHeading) int { return a.level - b.level }
	if len(headings) > 1 && headings[0].level < slices.MinFunc(headings[1:], byLevel).level && headings[0].level == 1 {
		headings = headings[1:]
	}
	top := slices.MinFunc(headings, byLevel).level
	return slices.DeleteFunc(headings, func(h planHeading) bool { return h.level != top })
}

// readSection takes the fields out of the lines under a heading. The rest is the body.
func (e *plannedIssue) readSection(lines []string, inCode []bool) {
	var body []string
	var listOf string // the field whose values follow as a list
	for i, line := range lines {
		field, item := planField.FindStringSubmatch(line), planItem.FindStringSubmatch(line)
		switch {
		case field != nil && !inCode[i] && !isText(field[1], item != nil, body):
			value := strings.TrimSpace(field[2])
			if listOf = ""; value == "" {
				listOf = field[1]
			}
			e.setField(field[1], value)
		case listOf != "" && item != nil:
			e.setField(listOf, item[1])
		case listOf != "" && strings.TrimSpace(line) == "":
		default:
			body, listOf = append(body, line), ""
		}
	}
	e.body = closingRule.ReplaceAllString(strings.Join(body, "\n"), "")
}

// isText reports whether what looks like a field more likely describes the work, as a list of a table's columns does.
func isText(name string, inList bool, above []string) bool {
	return strings.TrimSpace(strings.Join(above, "")) != "" && (strings.EqualFold(name, "id") || inList && strings.EqualFold(name, "label"))
}

func (e *plannedIssue) setField(name, value string) {
	if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = value[1 : len(value)-1]
	}
	switch strings.ToLower(name) {
	case "id":
		e.id = value
	case "label", "labels":
		e.labels = append(e.labels, splitLabels(value)...)
	default:
		e.after = append(e.after, value)
	}
}
