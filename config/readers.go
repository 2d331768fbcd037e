package config

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// parsed reads a single value into dst. An empty one keeps the default.
func parsed[T any](dst *T, parse func(string) (T, error)) reader {
	return func(v value) error {
		text, err := v.text()
		if err != nil || text == "" {
			return err
		}
		result, err := parse(text)
		if err != nil {
			return err
		}
		*dst = result
		return nil
	}
}

func verbatim[T ~string](dst *T) reader {
	return parsed(dst, func(text string) (T, error) { return T(text), nil })
}

// filePath reads a path and makes it absolute.
func filePath(dst *string) reader {
	return func(v value) error {
		return parsed(dst, func(path string) (string, error) { return resolvePath(v.decoder.dir, path) })(v)
	}
}

// words reads a list, or a single value with commas between the words.
func words(dst *[]string) reader {
	return list(func(v value) error {
		text, err := v.text()
		for word := range strings.SplitSeq(text, ",") {
			if word = strings.TrimSpace(word); word != "" {
				*dst = append(*dst, word)
			}
		}
		return err
	})
}

// checkedWords is words, with each passed through parse.
func checkedWords(dst *[]string, parse func(string) (string, error)) reader {
	return func(v value) error {
		err := words(dst)(v)
		for i := 0; i < len(*dst) && err == nil; i++ {
			(*dst)[i], err = parse((*dst)[i])
		}
		return err
	}
}

// list calls add for each item of a list, or once for a single value.
func list(add reader) reader {
	return func(v value) error {
		switch v.node.Kind {
		case yaml.ScalarNode:
			return add(v)
		case yaml.SequenceNode:
			for i := range v.node.Content {
				v.item(i).visit(add)
			}
			return nil
		default:
			return v.wrongKind("a list such as [a, b]")
		}
	}
}

// credential marks a value that [Locate] can do without.
func credential(read reader) reader {
	return func(v value) error {
		v.inCredential = true
		v.visit(read)
		return nil
	}
}

// script reads a shell command as it is written, since its variables are the shell's.
func script(dst *string) reader {
	return func(v value) error {
		if v.node.Kind != yaml.ScalarNode {
			return v.wrongKind("one command for bash, such as make test")
		}
		*dst = strings.TrimSpace(v.node.Value)
		return nil
	}
}
