package config

import (
	"errors"
	"os"
	"regexp"
	"strings"
)

var (
	// reference matches $${, ${NAME} or, failing those, a malformed ${.
	reference = regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_]\w*\})?`)

	// bareReference matches the shell's $TOKEN and $HOME/x, which would otherwise
	// pass for a token and a folder.
	bareReference = regexp.MustCompile(`^\$[A-Z_][A-Z0-9_]*(/|$)`)
)

// unsetError lists the variables of one value that are not in the environment.
type unsetError []string

func (e unsetError) Error() string {
	if len(e) == 1 {
		return "the environment variable " + e[0] + " is not set"
	}
	return "the environment variables " + strings.Join(e, ", ") + " are not set"
}

// expand replaces each ${NAME} with that variable of the environment, and $${
// with ${. What a variable holds is not expanded again.
func expand(text string) (string, error) {
	if bareReference.MatchString(text) {
		return "", errors.New("a variable needs braces; write ${NAME}")
	}
	var unset unsetError
	malformed := false
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		switch ref {
		case "$${":
			return "${"
		case "${":
			malformed = true
			return ref
		}
		name := strings.Trim(ref, "${}")
		content, ok := os.LookupEnv(name)
		if !ok {
			unset = append(unset, name)
		}
		return content
	})
	switch {
	case malformed:
		return "", errors.New("malformed variable; write ${NAME} with only letters, digits and _, or $${ for a literal ${")
	case unset != nil:
		return "", unset
	}
	return text, nil
}
