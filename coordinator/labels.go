package coordinator

import (
	"slices"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/text"
)

const (
	statusPrefix     = "status:"
	priorityPrefix   = "priority:"
	complexityPrefix = "complexity:"
	agentPrefix      = "agent:"
)

// labelKey is [text.LabelKey], with medium read as the normal priority.
func labelKey(label string) string {
	key := text.LabelKey(label)
	if key == priorityPrefix+"medium" {
		return priorityPrefix + "normal"
	}
	return key
}

// labelValues returns the values of the labels whose keys begin with prefix.
func labelValues(labels []string, prefix string) []string {
	var values []string
	for _, label := range labels {
		if value, ok := strings.CutPrefix(labelKey(label), prefix); ok {
			values = append(values, value)
		}
	}
	return values
}

// vocabulary translates between statuses and the labels configured for them.
type vocabulary struct {
	label  map[string]string // by status
	status map[string]string // by label key
}

func newVocabulary(cfg config.Labels) vocabulary {
	v := vocabulary{
		label: map[string]string{
			statusQueued:     cfg.Queued,
			statusClaimed:    cfg.Claimed,
			statusNeedsQC:    cfg.NeedsQC,
			statusNeedsHuman: cfg.NeedsHuman,
			statusDone:       cfg.Done,
		},
		status: map[string]string{statusPrefix + "in-progress": statusClaimed, statusPrefix + statusClaimed: statusClaimed},
	}
	for status, label := range v.label {
		v.status[labelKey(label)] = status
	}
	return v
}

// statusOf returns the status that a label stands for, or statusNone.
func (v vocabulary) statusOf(label string) string {
	key := labelKey(label)
	if status, own := v.status[key]; own {
		return status
	}
	if strings.HasPrefix(key, statusPrefix) {
		return key
	}
	return statusNone
}

// statuses returns the set of statuses among labels.
func (v vocabulary) statuses(labels []string) []string {
	var found []string
	for _, label := range labels {
		if status := v.statusOf(label); status != statusNone {
			found = append(found, status)
		}
	}
	return union(found, nil)
}

// asWanted returns labels as they will be once the forge shows the wanted statuses.
func (v vocabulary) asWanted(labels, want []string) []string {
	kept := slices.DeleteFunc(slices.Clone(labels), func(label string) bool {
		status := v.statusOf(label)
		return status != statusNone && !slices.Contains(want, status)
	})
	for _, status := range intersect(minus(want, v.statuses(kept)), ownStatuses) {
		kept = append(kept, v.label[status])
	}
	return kept
}

// spell returns label as a repository with the existing labels writes it. A new
// label takes the style of its siblings, the hub's own before others.
func (v vocabulary) spell(label string, existing []string) string {
	if slices.Contains(existing, label) {
		return label
	}
	key := labelKey(label)
	if i := slices.IndexFunc(existing, func(name string) bool { return labelKey(name) == key }); i >= 0 {
		return existing[i]
	}
	if scope, separator, value := text.SplitLabel(label); separator != "" {
		own := slices.DeleteFunc(slices.Clone(existing), func(name string) bool { return v.status[labelKey(name)] == statusNone })
		for _, name := range append(own, existing...) {
			if theirScope, theirs, _ := text.SplitLabel(name); theirs != "" && strings.EqualFold(theirScope, scope) {
				return theirScope + theirs + value
			}
		}
	}
	return label
}
