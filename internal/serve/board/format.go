package board

import (
	"crypto/sha256"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
)

func templateFuncs() template.FuncMap {
	return template.FuncMap{
		"ago":         ago,
		"left":        func(t time.Time) string { return span(time.Until(t)) },
		"stamp":       func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"issueURL":    issueURL,
		"fingerprint": fingerprint,
		"diff":        diffLines,
		"details":     details,
		"markdown":    markdown,
		"dollars":     func(usd float64) string { return fmt.Sprintf("$%.2f", usd) },
		"rounds":      rounds,
		"phases":      config.PhaseNames,
		"words":       func(s string) string { return strings.ReplaceAll(s, "_", " ") },
		"join":        func(list []string) string { return strings.Join(list, ", ") },
		"lines":       func(list []string) string { return strings.Join(list, "\n") },
	}
}

// fingerprint stands for something that a form was about when it was shown.
func fingerprint(shown string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(shown))) }

// span is coarse, so that a live page does not flicker.
func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "under 1 min"
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

func ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return span(time.Since(t)) + " ago"
}

// rounds says how often work came back.
func rounds(n int) string {
	if n == 1 {
		return "1 round"
	}
	return fmt.Sprintf("%d rounds", n)
}

func issueURL(project string, number int) string {
	return "./issue?project=" + url.QueryEscape(project) + "&number=" + strconv.Itoa(number)
}

type diffLine struct{ Kind, Text string }

// diffLines marks the lines of any unified diff in a text. Before its first hunk
// nothing is marked, since prose may begin a line with a dash.
func diffLines(text string) []diffLine {
	var lines []diffLine
	inHunk := false
	for line := range strings.Lines(text) {
		kind := ""
		switch {
		case strings.HasPrefix(line, "@@ "):
			kind, inHunk = "hunk", true
		case strings.HasPrefix(line, "diff --git "):
			kind, inHunk = "file", false
		case inHunk && line[0] == '+':
			kind = "added"
		case inHunk && line[0] == '-':
			kind = "removed"
		}
		lines = append(lines, diffLine{kind, line})
	}
	return lines
}
