package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/text"
)

// inside is where a sandbox has those parts of the runner's folder that it may see.
const inside = "/leasehub"

// box returns a sandbox that has nothing of any attempt.
func (r *Runner) box() sandbox.Box {
	if r.opts.NoSandbox {
		return sandbox.Box{Unconfined: true}
	}
	box := runs.BareBox(r.opts.Sandbox)
	box.Hidden = append(slices.Clone(r.opts.Hidden), r.folder.top)
	if home, err := os.UserHomeDir(); err == nil && home != "/" {
		box.Hidden = append(box.Hidden, home)
	}
	return box
}

// seenAt returns the path at which a command finds something in the runner's folder.
func (r *Runner) seenAt(host string) string {
	if r.opts.NoSandbox {
		return host
	}
	return path.Join(inside, filepath.ToSlash(strings.TrimPrefix(host, r.folder.own)))
}

func (r *Runner) mount(host string, writable bool) sandbox.Mount {
	return sandbox.Mount{Host: host, Path: r.seenAt(host), Writable: writable}
}

// launch says how to start the agent now, with so many US dollars to spend if that is positive. A plain
// command's program is found as the user's shell would find it, and shown to the sandbox wherever it lies.
func (r *Runner) launch(budget float64) (agent.Launch, error) {
	w := agent.WithBudget(r.opts.Worker, budget)
	var shown []string
	if contained := r.opts.Sandbox.Container.Image != "" && !r.opts.NoSandbox; w.Preset == "" && !contained {
		program, err := r.findProgram(w.Command[0])
		if err != nil {
			return agent.Launch{}, err
		}
		w.Command, shown = append([]string{program}, w.Command[1:]...), r.unlessVisible(program)
	}
	prepare := agent.Prepare
	if r.opts.NoSandbox {
		prepare, shown = agent.PrepareUnconfined, nil
	}
	launch, err := prepare(w)
	launch.Toolchains = append(launch.Toolchains, shown...)
	for _, variable := range launch.Secrets {
		if isSetting(variable) {
			launch.Env = append(launch.Env, variable)
		}
	}
	launch.Secrets = slices.DeleteFunc(launch.Secrets, isSetting)
	return launch, err
}

// isSetting reports whether a NAME=value is too plain to be a secret. Masking such a
// value would break the JSON in which an agent reports its usage and its provider's failures.
func isSetting(variable string) bool {
	_, value, _ := strings.Cut(variable, "=")
	value = strings.TrimSpace(value)
	return len(value) <= 3 || value == "true" || value == "false"
}

func (r *Runner) findProgram(name string) (string, error) {
	for _, dir := range r.opts.Sandbox.ReadOnly {
		if program, err := exec.LookPath(filepath.Join(dir, "bin", name)); err == nil && filepath.Base(name) == name {
			return program, nil
		}
	}
	program, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("the agent cannot be started: %w", err)
	}
	return filepath.Abs(program)
}

// unlessVisible returns a file, unless it lies in a folder that the sandbox has anyway.
func (r *Runner) unlessVisible(file string) []string {
	if slices.ContainsFunc(slices.Concat([]string{"/usr", "/bin", "/sbin"}, r.opts.Sandbox.ReadOnly), func(dir string) bool {
		return strings.HasPrefix(file, dir+string(filepath.Separator))
	}) {
		return nil
	}
	return []string{file}
}

// checkAgent fails now on what would otherwise fail every issue.
func (r *Runner) checkAgent(ctx context.Context) error {
	if _, err := r.launch(0); err != nil {
		return err
	}
	if _, err := exec.LookPath("git"); err != nil {
		return fmt.Errorf("%w; install git 2.38 or later", err)
	}
	var said strings.Builder
	code, err := r.box().Run(ctx, "git version", &said, &said)
	switch {
	case errors.Is(err, sandbox.ErrUnavailable) && !r.opts.NoSandbox:
		return fmt.Errorf("%w. Or pass --no-sandbox, which lets the agent do all that you can", err)
	case err == nil && code != 0:
		return fmt.Errorf("git does not run in the sandbox: %s; install it under /usr, or name its folder with --read-only",
			cmp.Or(text.Line(said.String()), "it gave no reason"))
	}
	return err
}
