package mcp

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/leasehub/leasehub/coordinator"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md from the manifest")

func TestEverySchemaHasOneTypeForEachValue(t *testing.T) {
	for _, set := range manifest() {
		for _, tool := range set.tools {
			for _, schema := range []*jsonschema.Schema{tool.input.Schema(), tool.output()} {
				walk(schema, func(s *jsonschema.Schema) {
					if s.Type == "" || s.Type == "null" || len(s.Types)+len(s.AnyOf)+len(s.OneOf) > 0 {
						t.Errorf("%s has the unportable schema %v", tool.name, s)
					}
				})
			}
		}
	}
}

func TestTheListingStaysSmall(t *testing.T) {
	size := 0
	for _, tool := range listed(coordinator.Admin, []string{"work"}) {
		schema, _ := json.Marshal(tool.InputSchema)
		size += len(tool.Name) + len(tool.Description) + len(schema)
	}
	if t.Logf("the work toolset has %d characters", size); size >= 8_000 {
		t.Error("want under 8,000")
	}
	if tools := len(listed(coordinator.Admin, nil)); tools > 40 {
		t.Errorf("an admin is shown %d tools, and some clients take only 40", tools)
	}
}

// The reference is also the snapshot of the contract: any change to a tool shows in its diff.
func TestTheReferenceMatchesTheManifest(t *testing.T) {
	const path, generated = "../docs/tools.md", "<!-- The rest is generated from the manifest: go test ./mcp -run Reference -update -->\n"
	have, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(have), generated)
	want := introduction + generated + reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(have), want); diff != "" {
		t.Errorf("%s is out of date; run go test ./mcp -run Reference -update\n%s", path, diff)
	}
}

func reference() string {
	var page strings.Builder
	for _, set := range manifest() {
		listing := "It is listed only on request."
		if set.defaultFrom != "" {
			listing = fmt.Sprintf("It is listed by default from the %s role up.", set.defaultFrom)
		}
		fmt.Fprintf(&page, "\n## The `%s` toolset\n\n%s %s\n", set.name, set.purpose, listing)
		for _, tool := range set.tools {
			fmt.Fprintf(&page, "\n### `%s`\n\n%s\n\nLeast role: %s. Tier: %d.\n\n", tool.name, tool.description, tool.role, tool.tier)
			if input := tool.input.Schema(); len(input.Properties) > 0 {
				page.WriteString("| Argument | Type | Meaning |\n|---|---|---|\n")
				for _, name := range input.PropertyOrder {
					kind := typeName(input.Properties[name])
					if slices.Contains(input.Required, name) {
						kind += ", required"
					}
					fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name, kind, input.Properties[name].Description)
				}
				page.WriteString("\n")
			}
			fmt.Fprintf(&page, "Result: %s.\n", fields(tool.output()))
		}
	}
	return page.String()
}

func typeName(s *jsonschema.Schema) string {
	switch {
	case s.Items != nil:
		return typeName(s.Items) + " list"
	case s.Enum != nil:
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", " / ")
	case s.Properties != nil:
		return "{" + fields(s) + "}"
	}
	return s.Type
}

func fields(s *jsonschema.Schema) string {
	return strings.Join(each(s.PropertyOrder, func(name string) string {
		field, shown := s.Properties[name], "`"+name+"`"
		if field.Items != nil {
			field, shown = field.Items, "`"+name+"[]`"
		}
		if field.Properties != nil {
			return shown + " {" + fields(field) + "}"
		}
		if field.Description != "" {
			shown += " (" + strings.TrimSuffix(field.Description, ".") + ")"
		}
		return shown
	}), ", ")
}

func TestNoSentenceIsRepeatedAcrossDescriptions(t *testing.T) {
	saidBy := make(map[string]string)
	for _, tool := range listed(coordinator.Admin, []string{"all"}) {
		for sentence := range strings.SplitSeq(strings.TrimSuffix(tool.Description, "."), ". ") {
			if other, said := saidBy[sentence]; said {
				t.Errorf("%s and %s both say %q", other, tool.Name, sentence)
			}
			saidBy[sentence] = tool.Name
		}
	}
}
