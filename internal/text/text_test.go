package text

import (
	"strings"
	"testing"
)

func TestCleanRemovesWhatCannotBeSeen(t *testing.T) {
	for input, want := range map[string]string{
		"one\r\ntwo\rthree\tfour":         "one\ntwo\nthree\tfour",
		"\x1b[31mred\x00\u009b":           "[31mred",
		"pay\u202eme\u200b\ufeff":         "payme",
		"hi\U000E0041\U000E0100\u3164":    "hi",
		"a\u200db":                        "ab",
		"👩\u200d💻 ❤\ufe0f می\u200cروم":    "👩\u200d💻 ❤\ufe0f می\u200cروم",
		"👩\u200d\u200c\u200d\ufe0f\ufe01": "👩\u200d",
	} {
		if got := Clean(input); got != want {
			t.Errorf("Clean(%+q) = %+q, want %+q", input, got, want)
		}
	}
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	if head, rest := Cut("añb", 2); head != "a" || rest != "ñb" {
		t.Errorf("Cut = %q, %q", head, rest)
	}
}

func TestDefuseStopsMentionsKeywordsAndMarkersOutsideCode(t *testing.T) {
	// A caret stands for the invisible joiner.
	for input, want := range map[string]string{
		"@bot, ask (@acme/team) &#64;bot": "@^bot, ask (@^acme/team) &#64;^bot",
		"@@bot":                           "@^@^bot",
		"mail ops@example.com":            "mail ops@example.com",
		"Fixes #1, closes: acme/api#2":    "F^ixes #1, c^loses: acme/api#2",
		"resolved https://example.com/1":  "r^esolved https://example.com/1",
		"fixed the parser; see #3":        "fixed the parser; see #3",
		"<!-- leasehub:status x -->":      "<!-- ^leasehub:status x -->",
		"`<!--leasehub:x-->`":             "`<!--^leasehub:x-->`",
		"run `npm i @scope/pkg` @bot":     "run `npm i @scope/pkg` @^bot",
		"```\n@Override\n```\n@bot":       "```\n@Override\n```\n@^bot",
		"| `a | @bot` |":                  "| `a | @^bot` |",
		"an open ` tick @bot":             "an open ` tick @^bot",
	} {
		if got := strings.ReplaceAll(Defuse(input), wordJoiner, "^"); got != want {
			t.Errorf("Defuse(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestCodeCannotBeLeft(t *testing.T) {
	if got, want := Code("a`\n@b"), "`a' @"+wordJoiner+"b`"; got != want {
		t.Errorf("Code = %q, want %q", got, want)
	}
}
