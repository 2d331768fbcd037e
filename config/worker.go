package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// Worker is a worker profile: a command, such as a coding agent, to which a task can be delegated.
type Worker struct {
	// Preset is claude, codex or gemini, or empty. It supplies the command, the login and the
	// hosts of that program. Command then replaces its command, and Env and Hosts add to its own.
	Preset string

	// Command is the program and its arguments, as the sandbox sees them. The task
	// arrives on its standard input.
	Command []string

	// Args follow the command's own arguments, such as a preset's.
	Args []string

	// Env names the variables of the hub's environment that it gets. Their values are
	// masked in its log.
	Env []string

	// Hosts are those that it may reach with any request, such as its model's endpoint.
	Hosts []string

	// Timeout stops one turn of it, and IdleTimeout one in which it has printed nothing
	// and changed no file for that long. The defaults are 1h and 15m.
	Timeout     time.Duration
	IdleTimeout time.Duration

	// MayAsk lets it wait for the answer to a question.
	MayAsk bool

	// Price turns its tokens into dollars where it reports none itself.
	Price Price
}

// Price is what a million tokens cost, in US dollars. The zero value is no price.
type Price struct {
	Input, Output float64
	// CachedInput is for input that the provider read from its cache. Zero means as Input.
	CachedInput float64
}

// NewWorker returns a profile with the default timeouts, and nothing to run yet.
func NewWorker() Worker { return Worker{Timeout: time.Hour, IdleTimeout: 15 * time.Minute} }

func (c *Config) readWorkers(v value) error {
	if v.node.Kind != yaml.MappingNode {
		return v.wrongKind("name: profile pairs, such as {coder: {command: [my-agent, --headless]}}")
	}
	c.Workers = map[string]Worker{}
	v.visitEntries(func(e entry) (string, reader) {
		name := strings.ToLower(e.key.Value)
		return name, func(v value) error {
			if !IsProfileName(name) {
				return errors.New("invalid name; " + profileNameRule)
			}
			w := NewWorker()
			err := w.keys().read(v)
			mistyped := v.decoder.unread[childKey(v.key, "command")] || v.decoder.unread[childKey(v.key, "preset")]
			if c.Workers[name] = w; err == nil && len(w.Command) == 0 && w.Preset == "" && !mistyped {
				return errors.New("it needs a command, such as command: [my-agent, --headless], or a preset, such as preset: claude")
			}
			return err
		}
	})
	return nil
}

func (w *Worker) keys() keyTable {
	return keyTable{
		"preset":       parsed(&w.Preset, parsePreset),
		"command":      w.readCommand,
		"args":         literalArguments(&w.Args),
		"price":        w.Price.read,
		"env":          checkedWords(&w.Env, parseVariableName),
		"hosts":        checkedWords(&w.Hosts, parseHost),
		"timeout":      parsed(&w.Timeout, ParseDuration),
		"idle_timeout": parsed(&w.IdleTimeout, ParseDuration),
		"may_ask":      parsed(&w.MayAsk, parseBool),
	}
}

// readCommand takes a list as it is written, and a single text as a script for bash.
func (w *Worker) readCommand(v value) error {
	if v.node.Kind == yaml.ScalarNode {
		if strings.TrimSpace(v.node.Value) != "" {
			w.Command = []string{"bash", "-c", v.node.Value}
		}
		return nil
	}
	return literalArguments(&w.Command)(v)
}

func literalArguments(dst *[]string) reader {
	return list(func(v value) error {
		if v.node.Kind != yaml.ScalarNode {
			return v.wrongKind("one argument; quote it")
		}
		*dst = append(*dst, v.node.Value)
		return nil
	})
}

func parsePreset(text string) (string, error) {
	if name := strings.ToLower(text); slices.Contains([]string{"claude", "codex", "gemini"}, name) {
		return name, nil
	}
	return "", fmt.Errorf("unknown preset %s; use claude, codex or gemini", quote(text))
}

func (p *Price) read(v value) error {
	err := keyTable{
		"input":        parsed(&p.Input, parseTokenPrice),
		"cached_input": parsed(&p.CachedInput, parseTokenPrice),
		"output":       parsed(&p.Output, parseTokenPrice),
	}.read(v)
	mistyped := v.decoder.unread[childKey(v.key, "input")] || v.decoder.unread[childKey(v.key, "output")]
	if err == nil && (p.Input == 0 || p.Output == 0) && !mistyped {
		return errors.New("it needs both input and output, in US dollars for a million tokens")
	}
	return err
}

func parseTokenPrice(text string) (float64, error) {
	if price, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64); err == nil && price > 0 && price <= 1e6 {
		return price, nil
	}
	return 0, fmt.Errorf("invalid price %s; write the US dollars for a million tokens, above 0, such as 1.25", quote(text))
}

const profileNameRule = "use up to 40 of a-z 0-9 _ -, beginning with a letter or digit"

var (
	profileName  = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// IsProfileName reports whether name can be that of a worker or an image profile.
func IsProfileName(name string) bool { return len(name) <= 40 && profileName.MatchString(name) }

func parseProfileName(text string) (string, error) {
	if name := strings.ToLower(text); IsProfileName(name) {
		return name, nil
	}
	return "", fmt.Errorf("invalid name %s; %s", quote(text), profileNameRule)
}

// parseVariableName leaves the text out of its error, since it may be a secret itself.
func parseVariableName(text string) (string, error) {
	if !variableName.MatchString(text) {
		return "", errors.New("not the name of a variable; write only the name, as in [API_KEY], and set it in the hub's environment")
	}
	return text, nil
}
