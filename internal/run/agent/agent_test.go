//go:build unix

package agent_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/run/agent"
)

// home is a user's home, whose bin folder is all of PATH.
type home struct {
	*testing.T
	dir string
}

// newHome hides the programs and logins of whoever runs the tests.
func newHome(t *testing.T) home {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", dir)
	t.Setenv("PATH", filepath.Join(dir, "bin"))
	return home{t, dir}
}

func (h home) write(name, content string) string {
	path := filepath.Join(h.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		h.Fatal(err)
	}
	return path
}

// install writes a program, and links to it from PATH.
func (h home) install(program, name, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Join(h.dir, "bin"), 0o700), os.Symlink(h.write(name, content), filepath.Join(h.dir, "bin", program))); err != nil {
		h.Fatal(err)
	}
}

func (h home) prepare(w config.Worker) agent.Launch {
	h.Helper()
	launch, err := agent.Prepare(w)
	if err != nil {
		h.Fatal(err)
	}
	return launch
}

func (h home) refused(w config.Worker, words string) {
	h.Helper()
	if _, err := agent.Prepare(w); err == nil || !strings.Contains(err.Error(), words) {
		h.Errorf("got %v, want an error with %q", err, words)
	}
}

const (
	native = "\x7fELF"
	script = "#!/usr/bin/env node\n"
)

func TestOnlyAProgramsOwnFilesAreShown(t *testing.T) {
	for name, tt := range map[string]struct {
		program, content, beside string
		want                     []string
	}{
		"nvm":            {program: "nvm/lib/node_modules/@openai/codex/bin/codex.js", content: script, want: []string{"nvm/lib/node_modules", "nvm/bin", "nvm/lib"}},
		"a project":      {program: "app/node_modules/.pnpm/codex/node_modules/codex.js", content: script, want: []string{"app/node_modules", "nvm/bin", "nvm/lib"}},
		"one file":       {program: "Downloads/codex", content: native, want: []string{"Downloads/codex"}},
		"a package":      {program: ".codex/releases/1/bin/codex", content: native, beside: ".codex/releases/1/codex-package.json", want: []string{".codex/releases/1"}},
		"in the home":    {program: "codex.js", content: script, want: []string{"codex.js", "nvm/bin", "nvm/lib"}},
		"with its login": {program: ".codex/codex.js", content: script, want: []string{".codex/codex.js", "nvm/bin", "nvm/lib"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			t.Setenv("CODEX_API_KEY", "a-key")
			h.install("node", "shims/node", "#!/bin/sh\necho "+h.write("nvm/bin/node", native))
			h.write("nvm/lib/libnode.so", "")
			if h.install("codex", tt.program, tt.content); tt.beside != "" {
				h.write(tt.beside, "{}")
			}
			shown := strings.ReplaceAll(strings.Join(h.prepare(config.Worker{Preset: "codex"}).Toolchains, " "), h.dir+"/", "")
			if want := strings.Join(tt.want, " "); shown != want {
				t.Errorf("it shows %s, want %s", shown, want)
			}
		})
	}
}

func TestWhatIsMissingIsNamedWithItsCure(t *testing.T) {
	h := newHome(t)
	gemini := config.Worker{Preset: "gemini"}
	h.refused(gemini, "npm install -g @google/gemini-cli")
	h.install("gemini", "lib/gemini.js", script)
	h.refused(gemini, "needs node")
	h.write("lib/gemini.js", native)
	h.refused(gemini, "oauth_creds.json; set GEMINI_API_KEY")
	h.write(".gemini/oauth_creds.json", "{}")
	h.refused(gemini, "oauth_creds.json holds no login")
	t.Setenv("GEMINI_API_KEY", "a-key")
	for _, address := range []string{"gateway.example.com", "https://me:password@gateway.example.com"} {
		t.Setenv("GOOGLE_GEMINI_BASE_URL", address)
		h.refused(gemini, "GOOGLE_GEMINI_BASE_URL must be")
	}
	h.refused(config.Worker{Command: []string{"true"}, Env: []string{"LEASEHUB_NEVER_SET"}}, "LEASEHUB_NEVER_SET is not set")
}

func TestAProfileAddsToItsPresetAndABaseURLReplacesTheProvider(t *testing.T) {
	h := newHome(t)
	h.install("claude", "versions/2", native)
	h.write(".claude/.credentials.json", `{"accessToken": "the-token-in-the-file"}`)
	t.Setenv("ANTHROPIC_API_KEY", "a-key")
	t.Setenv("NPM_TOKEN", "a-token")
	w := config.Worker{Preset: "claude", Args: []string{"--model", "opus"}, Env: []string{"NPM_TOKEN"}, Hosts: []string{"packages.example.com"}}
	launch := h.prepare(w)
	if !slices.Equal(launch.Secrets, []string{"NPM_TOKEN=a-token", "ANTHROPIC_API_KEY=a-key"}) ||
		!slices.Equal(launch.Hosts, []string{"packages.example.com", "api.anthropic.com"}) || !strings.HasSuffix(launch.Command, "'--verbose' '--model' 'opus'") {
		t.Errorf("got %+v", launch)
	}
	t.Setenv("ANTHROPIC_BASE_URL", "http://LocalHost:4000/anthropic")
	if launch = h.prepare(w); !slices.Equal(launch.Hosts, []string{"packages.example.com", "localhost:4000"}) {
		t.Errorf("the hosts are %v", launch.Hosts)
	}
}

func TestALoginFileIsInTheNewHomeOnlyWhileTheCommandRuns(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Fatal(err)
	}
	path := os.Getenv("PATH")
	h := newHome(t)
	h.install("gemini", "lib/gemini", "#!/bin/sh\ncat ~/.gemini/oauth_creds.json; env | grep LEASEHUB_LOGIN; echo \" $*\"; exit 3")
	h.write(".gemini/oauth_creds.json", "{\n  \"refresh_token\": \"the-token-in-the-file\"\n}")
	launch := h.prepare(config.Worker{Preset: "gemini", Command: []string{"bash", "-c", "gemini --own"}})
	if strings.Contains(launch.Setup+launch.Command+strings.Join(launch.Env, ""), "the-token") || !slices.Contains(launch.Secrets, "LEASEHUB_LOGIN_0=the-token-in-the-file") {
		t.Errorf("the token is not kept secret: %+v", launch)
	}

	cmd, other := exec.Command(bash, "-c", launch.Setup+launch.Command), t.TempDir()
	cmd.Env = append([]string{"HOME=" + other, "PATH=" + path}, launch.Secrets...)
	printed, _ := cmd.CombinedOutput()
	if want := `{"refresh_token":"the-token-in-the-file"} --own` + "\n"; string(printed) != want || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("it printed %q and ended with %v, want %q and 3", printed, cmd.ProcessState, want)
	}
	if _, err := os.Stat(filepath.Join(other, ".gemini", "oauth_creds.json")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the login is left: %v", err)
	}
}

func TestWithNoSandboxALoginIsTheProgramsOwnAffair(t *testing.T) {
	h := newHome(t)
	h.install("claude", "versions/2", native)
	for range 2 { // with no login file, and then with one
		if launch, err := agent.PrepareUnconfined(config.Worker{Preset: "claude"}); err != nil || launch.Setup != "" {
			t.Errorf("got the setup %q, and %v", launch.Setup, err)
		}
		h.write(".claude/.credentials.json", `{"accessToken": "the-token-in-the-file"}`)
	}
}
