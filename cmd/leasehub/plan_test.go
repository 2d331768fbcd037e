package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPlanReadsTheSameHoweverItIsWritten(t *testing.T) {
	const want = `"Schema, at last" "Two tables." [db priority:high] [] []; "API" "" [] [Schema, at last] [#12]; `
	const markdown = "# Plan\n\nWhy.\n\n## API\nAfter: schema, at last and #12\n\n## Schema, at last\n\nLabels: db, priority:high\n\nTwo tables.\n"
	for name, source := range map[string]string{
		"plain.md":    markdown,
		"windows.txt": "\ufeff" + strings.ReplaceAll(markdown, "\n", "\r\n"),
		"lists.md":    "### 1. Schema, at last\nTwo tables.\n- **Labels:** `db`, `priority:high`\n\n---\n### 2) API\n**Depends on**:\n\n- 1\n- #12\n",
		"lined.md":    "Schema, at last\n---\nTwo tables.\nLabels: [db, priority:high]\n\nAPI\n---\nBlocked by: \"Schema, at last\"; #12.",
		"plan.yml":    "- title: API\n  after: [1, '#12']\n- title: Schema, at last\n  labels: db, priority:high\n  body: |\n    Two tables.\n",
		"-":           "# Plan\nissues:\n- {id: s, title: 'Schema, at last', body: Two tables., labels: [db, 'priority:high']}\n- {title: API, depends_on: 's, #12'}",
		"plan.json":   `[{"title": "Schema, at last", "body": "Two tables.", "labels": ["db", "priority:high"], "after": null}, {"title": "API", "after": [0, "#12"]}]`,
	} {
		p, err := readPlan(name, []byte(source))
		var got strings.Builder
		for _, e := range p {
			var after []string
			for _, earlier := range e.earlier {
				after = append(after, earlier.title)
			}
			fmt.Fprintf(&got, "%q %q %v %v %v; ", e.title, e.body, e.labels, after, e.existing)
		}
		if err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got.String(), err, want)
		}
	}
}

func TestCodeListsAndLowerHeadingsStayInTheBodyOfAPlannedIssue(t *testing.T) {
	const body = "Columns:\n- id: uuid\n- label: text, not null\n\n```sh\n## no heading\nafter: no field\n```\n### Done when\nIt works."
	if p, err := readPlan("plan.md", []byte("## One\n"+body)); err != nil || len(p) != 1 || p[0].title != "One" || p[0].body != body {
		t.Fatalf("got %+v, %v", p, err)
	}
}

func TestABadPlanIsRefusedWithTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"":                                   "no issues",
		"## Caf\xe9":                         "not UTF-8",
		"## A\n## a":                         `line 2 ("a") has the same title or id as line 1`,
		"## A\n##B":                          "line 2 is no heading",
		"## A\nAfter: C":                     `line 1 comes after "C", which is not in the plan`,
		"## A\n## B\nAfter: 1":               `comes after "1"`,
		"## 1. A\n## 2. B\nAfter: #1":        "may be an entry or an issue",
		"## A\nAfter: B\n## B\nAfter: A":     `"A" after "B" after "A"`,
		"- title: A\n  after: #12":           `takes "#12" for a comment`,
		"- title: Mend #12":                  `takes "#12" for a comment`,
		"- title: A\n  afer: B":              "line 2: field afer not found;",
		"- title: A\n---\n- title: B":        "more than one YAML document",
		"- body: A":                          "index 0 has no title",
		"[\n{\"title\": \"A\",}]":            "line 2",
		`[{"title": "A", "after": [null]}]`:  "null is neither",
		`[{"title": "A", "after": [5]}]`:     `comes after "5"`,
		`[{"title": "A", "colour": "blue"}]`: `unknown field "colour"`,
	} {
		if _, err := readPlan("-", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}
