package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/labels"
)

// Complexity is how hard an issue is, by its label complexity:VALUE. Without one it is Low.
// As a limit, the empty one allows all.
type Complexity string

// The complexities.
const (
	Low    Complexity = "low"
	Medium Complexity = "medium"
	High   Complexity = "high"
)

var complexities = []Complexity{Low, Medium, High}

// ParseComplexity reads a complexity or its label, in any spelling. The empty text is no limit.
func ParseComplexity(name string) (Complexity, error) {
	level := Complexity(strings.TrimPrefix(labels.Key(name), labels.Complexity))
	if level != "" && !slices.Contains(complexities, level) {
		return "", Invalid("%q is no complexity; write low, medium or high", name)
	}
	return level, nil
}

func (level Complexity) label() string { return labels.Complexity + string(level) }

// above returns the complexities that a limit does not allow.
func (level Complexity) above() []Complexity {
	if level == "" {
		return nil
	}
	return complexities[slices.Index(complexities, level)+1:]
}

// lower returns the stricter of two limits.
func (level Complexity) lower(other Complexity) Complexity {
	if len(other.above()) > len(level.above()) {
		return other
	}
	return level
}

// complexity is the highest that the issue's labels name, or are about to.
func (is *issue) complexity() Complexity {
	for _, level := range slices.Backward(complexities) {
		if level == is.escalation || labels.Contains(is.Labels, level.label()) {
			return level
		}
	}
	return Low
}

// escalate raises an issue's complexity a step, and reports false if there is none higher.
func (is *issue) escalate() bool {
	higher := is.complexity().above()
	if len(higher) > 0 {
		is.escalation = higher[0]
	}
	return len(higher) > 0
}

// escalationWrites returns the label to add and those to remove, for the forge to show the issue's escalation.
func (is *issue) escalationWrites() (writes labelWrites) {
	if is.escalation == "" {
		return writes
	}
	level := is.complexity()
	if !labels.Contains(is.Labels, level.label()) {
		writes.add = []string{level.label()}
	}
	for _, lower := range complexities[:slices.Index(complexities, level)] {
		for _, name := range is.Labels {
			if labels.Key(name) == lower.label() {
				writes.remove = append(writes.remove, name)
			}
		}
	}
	return writes
}

// escalatedLabels returns an issue's labels as they will be once the forge shows its escalation.
func (is *issue) escalatedLabels() []string {
	if is.escalation == "" {
		return is.Labels
	}
	writes := is.escalationWrites()
	return append(minus(is.Labels, writes.remove), writes.add...)
}

// writeEscalation is safe to repeat. The escalation stays until a read finds nothing left to write.
func (d *delivery) writeEscalation(ctx context.Context) error {
	writes := d.issue.escalationWrites()
	for _, label := range writes.add {
		name, err := d.c.spelling(ctx, d.issue.project, label)
		if err == nil {
			err = d.tracker.AddLabel(ctx, d.issue.Number, name)
		}
		if err != nil {
			return fmt.Errorf("writing the label %s: %w", label, err)
		}
	}
	for _, name := range writes.remove {
		if err := d.tracker.RemoveLabel(ctx, d.issue.Number, name); err != nil {
			return fmt.Errorf("removing the label %s: %w", name, err)
		}
	}
	return nil
}
