package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// Sandbox holds the limits of the commands that runs execute.
type Sandbox struct {
	// Container takes the place of bubblewrap if it has an image, which it has
	// exactly when the file says backend: container.
	Container Container

	// Bubblewrap is the path of the bwrap program. The default is to find it on PATH.
	Bubblewrap string

	// ReadOnly holds the absolute paths of toolchains outside /usr that commands
	// may read. The bin folder of each is put on their PATH.
	ReadOnly []string

	// ReadOnlyDomains are the exact hosts, each as HOST or HOST:PORT, to which any
	// command may send GET, HEAD and OPTIONS. By default there are none.
	ReadOnlyDomains []string

	// Timeout stops a command that asks for no other, and MaxTimeout is the most
	// that it may ask for. The defaults are 30m and 8h.
	Timeout    time.Duration
	MaxTimeout time.Duration

	// MaxOutput stops a command that has printed this many bytes. The default is 128MB.
	MaxOutput int64

	// MaxProcesses stops a command that reaches this many. The default is 1024.
	MaxProcesses int

	// Memory stops a command in bubblewrap whose processes hold more bytes than this
	// together. By default there is no limit. The key sets Container.Memory too.
	Memory int64

	// MaxCPUTime stops a command that has used this much processor time, and MaxDisk one
	// whose new and changed files take more bytes than this. By default neither is limited.
	MaxCPUTime time.Duration
	MaxDisk    int64
}

// Container holds the settings of the container back end.
type Container struct {
	// Image must be on the machine already, and have bash and git.
	Image string

	// Program is podman or docker, by name or path. The default is the first of them on PATH.
	Program string

	// GlobalArgs come before each of the program's commands, and RunArgs after run.
	GlobalArgs, RunArgs []string

	// Memory is the most bytes that a command may use. The default is 4GB.
	Memory int64
}

func (s *Sandbox) read(v value) error {
	var contained bool
	keys := s.keys()
	keys["backend"] = parsed(&contained, isContainerBackend)
	if err := keys.read(v); err != nil || v.decoder.unread[childKey(v.key, "backend")] || v.decoder.unread[childKey(v.key, "image")] {
		return err
	}
	switch hasImage := s.Container.Image != ""; {
	case contained && !hasImage:
		return errors.New("backend: container needs an image that has bash and git; name it as sandbox.image")
	case hasImage && !contained:
		return errors.New("only a container has an image; add backend: container, or remove the image")
	}
	return nil
}

func isContainerBackend(text string) (bool, error) {
	contained := strings.EqualFold(text, "container")
	if !contained && !strings.EqualFold(text, "bubblewrap") {
		return false, fmt.Errorf("invalid back end %s; write bubblewrap or container, which is podman or docker", quote(text))
	}
	return contained, nil
}

// program reads a path, or leaves a bare name to be found on PATH.
func program(dst *string) reader {
	return func(v value) error {
		if err := verbatim(dst)(v); err != nil || filepath.Base(*dst) == *dst {
			return err
		}
		return filePath(dst)(v)
	}
}

// arguments reads a list whose items, unlike those of words, may hold commas or be empty.
func arguments(dst *[]string) reader {
	return func(whole value) error {
		return list(func(v value) error {
			text, err := v.text()
			if text != "" || whole.node.Kind == yaml.SequenceNode {
				*dst = append(*dst, text)
			}
			return err
		})(whole)
	}
}

func (s *Sandbox) keys() keyTable {
	return keyTable{
		"image":       verbatim(&s.Container.Image),
		"program":     program(&s.Container.Program),
		"global_args": arguments(&s.Container.GlobalArgs),
		"run_args":    arguments(&s.Container.RunArgs),
		"memory": func(v value) error {
			err := parsed(&s.Memory, parseSize)(v)
			s.Container.Memory = cmp.Or(s.Memory, s.Container.Memory)
			return err
		},
		"bubblewrap": filePath(&s.Bubblewrap),
		"read_only": list(func(v value) error {
			var path string
			err := filePath(&path)(v)
			if path != "" {
				s.ReadOnly = append(s.ReadOnly, path)
			}
			return err
		}),
		"read_only_domains": checkedWords(&s.ReadOnlyDomains, parseHost),
		"timeout":           parsed(&s.Timeout, ParseDuration),
		"max_timeout":       parsed(&s.MaxTimeout, ParseDuration),
		"max_output":        parsed(&s.MaxOutput, parseSize),
		"max_cpu_time":      parsed(&s.MaxCPUTime, ParseDuration),
		"max_disk":          parsed(&s.MaxDisk, parseSize),
		"max_processes":     parsed(&s.MaxProcesses, parsePositive),
	}
}
