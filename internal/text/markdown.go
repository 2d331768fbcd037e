package text

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"
)

// wordJoiner shows as nothing, and stops a forge from recognising what it splits.
const wordJoiner = "\u2060"

var (
	mention = regexp.MustCompile(`(?i)(^|[^a-z0-9/])(@|&#0*64;|&#x0*40;|&commat;)`)
	closing = regexp.MustCompile(`(?i)(c|f|r)((?:lose[sd]?|ix(?:e[sd])?|esolve[sd]?|eopen(?:s|ed)?)[\s:*_\[\\<]*(?:https?://|(?:[\w.-]+/[\w.-]+)?[#!]\d|gh-\d))`)
	marker  = regexp.MustCompile(`(?i)(<!--\s*)(leasehub)`)

	parser = goldmark.DefaultParser()
)

// Defuse returns Markdown that reads the same but, posted on a forge, mentions
// nobody, closes no issue and holds none of the hub's markers. Code keeps its at
// signs and keywords, since forges ignore them there and people copy it.
func Defuse(s string) string {
	if s = Clean(s); strings.Contains(s, "<!--") {
		s = marker.ReplaceAllString(s, "$1"+wordJoiner+"$2")
	}
	return rewrite(s, defuseProse, func(code string) string { return code })
}

// WithoutCode returns Markdown with its code spans and fenced blocks emptied.
func WithoutCode(s string) string {
	return rewrite(s, func(prose string) string { return prose }, func(string) string { return "" })
}

// rewrite passes each stretch of s through the function for its kind.
func rewrite(s string, prose, code func(string) string) string {
	var result strings.Builder
	done := 0
	for _, segment := range codeSegments([]byte(s)) {
		if segment.Start >= done {
			result.WriteString(prose(s[done:segment.Start]))
			result.WriteString(code(s[segment.Start:segment.Stop]))
			done = segment.Stop
		}
	}
	return result.String() + prose(s[done:])
}

// Code returns s as one Markdown code span, for a name that must stay a name.
func Code(s string) string {
	return "`" + Defuse(strings.ReplaceAll(Line(s), "`", "'")) + "`"
}

// DefuseMentions is Defuse for a pull request, whose closing keywords are meant to work.
func DefuseMentions(s string) string {
	return rewrite(Clean(s), splitMentions, func(code string) string { return code })
}

// The patterns are slow, and most text lacks a character that each needs.
func defuseProse(s string) string {
	if s = splitMentions(s); !strings.ContainsAny(s, "#!/") && !strings.Contains(strings.ToLower(s), "gh-") {
		return s
	}
	return closing.ReplaceAllString(s, "$1"+wordJoiner+"$2")
}

func splitMentions(s string) string {
	// Twice, because a match uses up the character that the next one needs before it.
	for i := 0; i < 2 && strings.ContainsAny(s, "@&"); i++ {
		s = mention.ReplaceAllString(s, "$1$2"+wordJoiner)
	}
	return strings.ReplaceAll(s, wordJoiner+wordJoiner, wordJoiner)
}

// codeSegments finds the contents of code spans and fenced blocks, in order.
func codeSegments(source []byte) []markdown.Segment {
	if !bytes.ContainsAny(source, "`~") {
		return nil
	}
	var segments []markdown.Segment
	_ = ast.Walk(parser.Parse(markdown.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			segments = append(segments, node.Lines().Sliced(0, node.Lines().Len())...)
		case *ast.Text:
			// In a table, a bar would end the cell and so the span.
			if node.Parent().Kind() == ast.KindCodeSpan && !bytes.Contains(node.Segment.Value(source), []byte("|")) {
				segments = append(segments, node.Segment)
			}
		}
		return ast.WalkContinue, nil
	}) // The walker returns no error.
	return segments
}
