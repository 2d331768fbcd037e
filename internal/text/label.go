package text

import "strings"

// Hyphenate joins the words of a label's value as its key does.
var Hyphenate = strings.NewReplacer(" ", "-", "_", "-").Replace

// SplitLabel cuts a label at its separator, which is ":", "::" or "/" with any
// spaces around it. Without one, the whole label is the scope.
func SplitLabel(label string) (scope, separator, value string) {
	at := strings.IndexAny(label, ":/")
	if at < 0 {
		return label, "", ""
	}
	scope, value = strings.TrimRight(label[:at], " "), strings.TrimLeft(label[at+1:], ": ")
	return scope, label[len(scope) : len(label)-len(value)], value
}

// LabelKey is the same for all spellings of a label: Status::Needs QC and
// status/needs-qc both give status:needs-qc.
func LabelKey(label string) string {
	scope, separator, value := SplitLabel(strings.ToLower(Line(label)))
	if separator == "" {
		return scope
	}
	return scope + ":" + Hyphenate(value)
}
