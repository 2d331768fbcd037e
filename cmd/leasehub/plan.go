package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/text"
)

// A plan is a file's issues, in an order in which they can be opened.
type plan []*plannedIssue

// plannedIssue is an entry of a plan.
type plannedIssue struct {
	where  string // in the file, for errors
	id     string
	title  string
	body   string
	labels []string
	after  []string // as written

	earlier  []*plannedIssue // those of after that are in the plan
	existing []string        // the others, as #12 or owner/repo#12
	number   int             // once it is on the hub
}

var yamlPlan = regexp.MustCompile(`\A(?:\s*(?:#.*|---)\n)*\s*(?:-\s+\{?\s*(?:title|id|body|labels|after)|issues)\s*:`)

// readPlan goes by the file's extension, or else by how it begins.
func readPlan(name string, data []byte) (plan, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(data) || slices.Contains(data, 0) {
		return nil, errors.New("it is not UTF-8 text; save it as that")
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	extension, start := strings.ToLower(filepath.Ext(name)), strings.TrimSpace(source)
	read, indexed := readMarkdownPlan, false
	switch {
	case extension == ".md", extension == ".markdown":
	case extension == ".yaml", extension == ".yml":
		read, indexed = readYAMLPlan, true
	case extension == ".json", strings.HasPrefix(start, "["), strings.HasPrefix(start, "{"):
		read, indexed = readJSONPlan, true
	case yamlPlan.MatchString(source):
		read, indexed = readYAMLPlan, true
	}
	entries, err := read(source)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("it has no issues; write a Markdown heading for each, or a YAML or JSON list with a title in each entry")
	}
	if err := entries.check(); err != nil {
		return nil, err
	}
	return entries.inOrder(indexed)
}

// nameKey is the same for all spellings of a title or an id.
func nameKey(name string) string {
	name = strings.NewReplacer("`", "", "*", "", "’", "'").Replace(norm.NFC.String(name))
	return strings.Trim(strings.Join(strings.Fields(strings.ToLower(text.Line(name))), " "), `"'“”. `)
}

// check finds what the hub would refuse, so that a bad file opens nothing.
func (p plan) check() error {
	const longestTitle, longestBody, longestLabel, mostLabels = 250, 58_000, 50, 19
	for i, e := range p {
		e.title, e.body = text.Line(e.title), strings.TrimRight(strings.TrimLeft(e.body, "\n"), " \t\n")
		same := slices.IndexFunc(p[:i], func(other *plannedIssue) bool {
			return nameKey(other.title) == nameKey(e.title) || e.id != "" && nameKey(other.id) == nameKey(e.id)
		})
		switch {
		case e.title == "":
			return fmt.Errorf("%s has no title", e.where)
		case same >= 0:
			return fmt.Errorf("%s (%q) has the same title or id as %s; each needs its own", e.where, e.title, p[same].where)
		case utf8.RuneCountInString(e.title) > longestTitle:
			return fmt.Errorf("%s has a title of more than %d characters", e.where, longestTitle)
		case utf8.RuneCountInString(e.body) > longestBody:
			return fmt.Errorf("%s has a body of more than %d characters", e.where, longestBody)
		case len(e.labels) > mostLabels || slices.ContainsFunc(e.labels, func(label string) bool { return utf8.RuneCountInString(label) > longestLabel }):
			return fmt.Errorf("%s has more than %d labels, or one of more than %d characters", e.where, mostLabels, longestLabel)
		}
	}
	return nil
}

// inOrder resolves each entry's after. In a list, a number that is no id is an index.
func (p plan) inOrder(indexed bool) (plan, error) {
	after := make([][]int, len(p))
	for i, e := range p {
		for _, name := range p.splitNames(e.after) {
			at := p.find(name)
			index, notNumber := strconv.Atoi(name)
			if at < 0 && indexed && notNumber == nil && index >= 0 && index < len(p) {
				at = index
			}
			ref, isRef := deps.ParseRef(name)
			switch {
			case at >= 0:
				if !slices.Contains(after[i], at) {
					after[i], e.earlier = append(after[i], at), append(e.earlier, p[at])
				}
			case slices.Contains([]string{"", "-", "none", "nothing", "n/a"}, nameKey(name)):
			case !isRef || notNumber == nil:
				return nil, fmt.Errorf("%s comes after %q, which is not in the plan; write an entry's title or id, or #12 for an issue that exists", e.where, name)
			case ref.Owner != "":
				e.existing = append(e.existing, ref.String())
			case p.find(strconv.Itoa(ref.Number)) >= 0:
				return nil, fmt.Errorf("%s comes after %s, which may be an entry or an issue; write %d for the entry, or owner/repo%s", e.where, name, ref.Number, name)
			default:
				e.existing = append(e.existing, name)
			}
		}
	}
	order, cycle := deps.Order(after)
	if cycle != nil {
		var titles []string
		for _, i := range cycle {
			titles = append(titles, strconv.Quote(p[i].title))
		}
		return nil, fmt.Errorf("it has a cycle: %s", strings.Join(titles, " after "))
	}
	ordered := make(plan, len(p))
	for i, at := range order {
		ordered[i] = p[at]
	}
	return ordered, nil
}

func (p plan) find(name string) int {
	key := nameKey(name)
	return slices.IndexFunc(p, func(e *plannedIssue) bool { return key != "" && (nameKey(e.title) == key || nameKey(e.id) == key) })
}

var nameSeparator = regexp.MustCompile(`\s*[,;]\s*(?:and\s+)?|\s+and\s+|\s*\z`)

// splitNames splits lists in prose, but not within a title of the plan.
func (p plan) splitNames(lists []string) (names []string) {
	for _, rest := range lists {
		for rest = strings.TrimSpace(rest); rest != ""; {
			cuts := nameSeparator.FindAllStringIndex(rest, -1)
			cut := cuts[0]
			for _, later := range cuts {
				if p.find(rest[:later[0]]) >= 0 {
					cut = later
				}
			}
			names, rest = append(names, strings.TrimSuffix(rest[:cut[0]], ".")), rest[cut[1]:]
		}
	}
	return names
}

// splitLabels reads labels that may stand in one text, with commas between.
func splitLabels(lists ...string) (labels []string) {
	for label := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if label = strings.Trim(text.Line(label), "`\"' "); label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}
