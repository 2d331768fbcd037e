package config

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// patterns reads globs the way [words] reads words.
func patterns(dst *[]string, parse func(string) (string, error)) reader {
	return list(func(v value) error {
		text, err := v.text()
		if err != nil {
			return err
		}
		for _, written := range splitPatterns(text) {
			if written = strings.TrimSpace(written); written == "" {
				continue
			}
			pattern, err := parse(written)
			if err != nil {
				return err
			}
			*dst = append(*dst, pattern)
		}
		return nil
	})
}

// splitPatterns splits text at the commas that are not part of a glob, as the
// one in *.{yml,yaml} is.
func splitPatterns(text string) []string {
	var parts []string
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(0, depth-1)
		case ',':
			if depth == 0 {
				parts = append(parts, text[start:i])
				start = i + 1
			}
		}
	}
	return append(parts, text[start:])
}

func parseBranchPattern(text string) (string, error) {
	return parsePattern(strings.TrimPrefix(text, "refs/heads/"))
}

func parsePathPattern(text string) (string, error) {
	return parsePattern(cmp.Or(fromRoot(text), "**"))
}

// joinedStars matches a ** that is only part of a name, where it means *.
var joinedStars = regexp.MustCompile(`[^/{,]\*\*|\*\*[^/},]`)

// parsePattern also refuses the valid globs that would guard less than they
// seem to.
func parsePattern(text string) (string, error) {
	switch {
	case !doublestar.ValidatePattern(text):
		return "", errors.New(`invalid pattern; close each [ and {, or write \[ or \{ for the character itself`)
	case joinedStars.MatchString(text):
		return "", errors.New("invalid pattern; ** stands alone between slashes, as in release/** or **/*.sh")
	case strings.HasPrefix(text, "!"):
		return "", errors.New("invalid pattern; ! cannot exclude, so list only what is to be guarded")
	case strings.ContainsAny(text, "\r\n"):
		return "", errors.New("invalid pattern; write several as a list, such as [a, b]")
	}
	return text, nil
}

// fromRoot gives a path in a repository its one spelling, with no slash at
// either end. The root is "".
func fromRoot(name string) string {
	return path.Clean("/" + name)[1:]
}

// matches errs on the side of guarding if the pattern is malformed, which only
// one in a hand-built Policy can be.
func matches(pattern, name string) bool {
	ok, err := doublestar.Match(pattern, name)
	return ok || err != nil
}
