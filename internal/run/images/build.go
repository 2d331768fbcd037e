package images

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/run/task"
)

// PlanBuild proposes to build the plan that has a digest, which must be the profile's
// plan now. Carrying that out starts the build, and does not wait for its end.
func (s *Service) PlanBuild(ctx context.Context, caller coordinator.Caller, req Request, digest string) (actions.Plan[Status], error) {
	var plan actions.Plan[Status]
	if digest == "" {
		return plan, api.NewError(api.InvalidArgument, "a build needs the digest of its plan", "Call build_image with mode plan")
	}
	d, err := s.draft(ctx, caller, req)
	if err != nil {
		return plan, err
	}
	if plan.Pin = d.Digest; digest != d.Digest {
		return plan, api.NewError(
			api.Conflict,
			"that is not the digest of the plan as the dependency files and the sources now stand",
			"Call build_image with mode plan, and the same profile and ref")
	}
	state := s.layer(d.key, d.Digest).state()
	plan.Summary, plan.Preview = fmt.Sprintf("Build the image profile %s of %s", d.Profile, d.Project), d.preview()
	plan.Guard, plan.Applied = "it downloads code that runs will execute", state == Building || state == Built
	plan.Run = func(context.Context) (Status, error) {
		err := s.build(d)
		return s.status(d), err
	}
	return plan, nil
}

// build starts a plan's build, in place of one that has failed but of no other.
func (s *Service) build(d Draft) error {
	if s.Program == "" {
		return api.ErrNoSupervisor
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.layer(d.key, d.Digest)
	// A hub that died just after starting a build has left its task, and no plan.
	if !l.task().Supervised() && l.state() != Built {
		if err := l.prepare(d.Files); err != nil {
			return err
		}
		if _, err := task.Start(s.Program, s.spec(l, d)); err != nil {
			return api.NoSandbox(err.Error())
		}
	}
	d.AllLocks = true
	return l.record(d.Plan)
}

// prepare leaves a layer with the dependency files and nothing else.
func (l layer) prepare(files []File) error {
	if err := l.remove(); err != nil {
		return err
	}
	dir := filepath.Join(l.root(), filesDir)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Mkdir(l.tmp(), 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if err := errors.Join(root.MkdirAll(path.Dir(f.Path), 0o700), root.WriteFile(f.Path, f.Content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// spec has the layer at the path where runs will have it, since installers write that into files.
func (s *Service) spec(l layer, d Draft) task.Spec {
	box := s.Box()
	box.Dir = path.Join(inside, filesDir)
	box.Mounts = append(slices.Clip(box.Mounts),
		sandbox.Mount{Host: l.root(), Path: inside, Writable: true},
		sandbox.Mount{Host: l.tmp(), Path: "/tmp", Writable: true})
	return task.Spec{
		Task: l.task(),
		Box:  box,
		// -v logs each step as it is written. The layer must be on disk before the exit code that vouches for it.
		Command:   "set -ev\n" + strings.Join(d.Steps, "\n") + "\nsync -f " + inside,
		Timeout:   min(s.Config.Sandbox.Timeout, s.Config.Sandbox.MaxTimeout),
		MaxOutput: s.Config.Sandbox.MaxOutput,
		Secrets:   d.secrets,
		Mute:      true,
		Network:   task.Network{ReadOnly: d.Hosts},
	}
}
