package runs

import (
	"errors"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/internal/run/images"
)

func TestOnlyWhatIsMissingFromTheEnvironmentIsAFault(t *testing.T) {
	needs := images.Needs{Command: "leasehub image build", Files: []images.File{
		{Path: "package.json", Content: []byte(`{"devDependencies": {"jest": "1", "@acme/word": "1"}}`)},
		{Path: "requirements.txt", Content: []byte("pytest\ntyping-extensions>=4\nPyYAML==6\n")},
	}}
	const build, install, offline, work = "image build", "sandbox.read_only", "read_only_domains", ""
	for _, c := range []struct{ output, withoutImage, withImage string }{
		{"bash: line 1: cargo: command not found", install, install},
		{"make: go: No such file or directory\nmake: *** [Makefile:2: test] Error 127", install, install},
		{"/usr/bin/env: ‘node’: No such file or directory", install, install},
		{"bash: line 1: just: command not found", install, install},
		{"go: go.mod requires go >= 1.99 (running go 1.26.0; GOTOOLCHAIN=local)", install, install},
		{`app.go:2:8: example.com/greet@v1.0.0: Get "https://go.example.com/example.com/greet/@v/v1.0.0.zip": dial tcp: lookup go.example.com`, build, offline},
		{"npm error code EAI_AGAIN", build, offline},
		{"sh: 1: jest: not found", build, work},
		{"Error: Cannot find module '@acme/word'", build, work},
		{"/usr/bin/python3: No module named pytest", build, work},
		{"ModuleNotFoundError: No module named 'typing_extensions'", build, work},
		{"ModuleNotFoundError: No module named 'yaml'", build, work},

		{"check.sh: line 3: gerp: command not found", work, work},
		{"bash: line 1: ./check.sh: No such file or directory", work, work},
		{"Error: Cannot find module './jest'", work, work},
		{"ModuleNotFoundError: No module named 'helpers'", work, work},
		{"app.go:2:8: no required module provides package example.com/other", work, work},
		{"cannot find module providing package example.com/other: module lookup disabled by GOPROXY=off", work, work},
		{`    api_test.go:9: Get "https://api.example.com/": dial tcp: lookup api.example.com: no such host`, work, work},
		{"    store_test.go:12: node: not found", work, work},
		{"    store_test.go:12: loading: test: not found", work, work},
	} {
		for hasImage, want := range map[bool]string{false: c.withoutImage, true: c.withImage} {
			fault, is := errors.AsType[*Fault](diagnose(c.output, "just test && ./check.sh", hasImage, needs))
			if is != (want != work) || is && !strings.Contains(fault.Cure, want) {
				t.Errorf("%q, with an image %v: %v, want the cure %q", c.output, hasImage, fault, want)
			}
		}
	}
}
