package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
)

// Unready says why a profile has no layer for a commit. It wraps a *api.Error.
type Unready struct {
	Profile string
	Problem string // words that follow the profile's name
	// Building says that only time is needed, and Command is what a person must run otherwise.
	Building bool
	Command  string
}

// OfCommit reports whether the layer that is wanting is not the default branch's, but one commit's own.
func (u *Unready) OfCommit() bool { return strings.Contains(u.Command, refFlag) }

const refFlag = " --ref "

// Cause is the problem as a clause.
func (u *Unready) Cause() string { return "the image profile " + u.Profile + " " + u.Problem }

func (u *Unready) Error() string { return u.Unwrap().Error() }

func (u *Unready) Unwrap() error {
	return api.NewError(api.NotReady, u.Cause(),
		fmt.Sprintf("Call build_image with profile %s and mode plan, and with ref if the work is not on the default branch; or have a person run `%s`", u.Profile, u.Command))
}

// Resolve returns the layer that a profile has for the dependency files of a commit in
// the hub's copy, or a *Unready if it is missing or stale. It starts any rebuild that
// the config allows.
//
// No profile means the project's. A project with no image key has the default profile
// once that has been built, and until then no layer.
func (s *Service) Resolve(ctx context.Context, p *projects.Project, profile, commit string) (digest string, err error) {
	optional := profile == "" && p.Image == ""
	profile = cmp.Or(profile, profileOf(p))
	if err := checkName(profile); err != nil {
		return "", err
	}
	layers, err := s.layers(p.Key)
	layers = slices.DeleteFunc(layers, func(l layer) bool { return l.plan.Profile != profile })
	if err != nil || optional && !slices.ContainsFunc(layers, func(l layer) bool { return l.state() != Failed }) {
		return "", err
	}
	files, err := s.dependencyFiles(ctx, p.Key, commit)
	if err != nil || optional && len(files) == 0 {
		return "", err
	}

	found := survey(layers, files)
	if l := cmp.Or(found.exact, found.older); l != nil {
		return l.plan.Digest, l.touch()
	}
	if !found.building && !found.failed && s.Config.Images.RebuildOnLockChange {
		if found.building, err = s.rebuild(ctx, p, profile, files, found.stale); err != nil {
			return "", err
		}
	}
	return "", &Unready{Profile: profile, Problem: found.problem(files), Building: found.building, Command: s.buildCommand(ctx, p, profile, commit, files)}
}

// A standing is what a profile's layers have for some dependency files.
type standing struct {
	exact *layer  // built for them
	older *layer  // built for all of them that the hub read at the time
	stale []layer // built for others, the last used first

	building, failed bool
}

func survey(layers []layer, files []File) (found standing) {
	for _, l := range layers {
		switch same, state := len(differences(l.plan.Files, files)) == 0, l.state(); {
		case same && state == Built:
			found.exact = cmp.Or(found.exact, &l)
		case same && state == Building:
			found.building = true
		case same:
			found.failed = true
		case state == Built && !l.plan.AllLocks && len(differences(l.plan.Files, withoutLaterFiles(files))) == 0:
			found.older = cmp.Or(found.older, &l)
		case state == Built:
			found.stale = append(found.stale, l)
		}
	}
	return found
}

func (found standing) problem(files []File) string {
	switch {
	case found.building:
		return "is still being built"
	case found.failed:
		return "failed to build"
	case len(found.stale) > 0:
		return "is stale, since these differ from what it was built for: " + text.Shorten(strings.Join(differences(found.stale[0].plan.Files, files), ", "), 300)
	}
	return "has not been built"
}

// buildCommand names the commit only if the default branch would give another layer.
func (s *Service) buildCommand(ctx context.Context, p *projects.Project, profile, commit string, files []File) string {
	command := "leasehub image build"
	if profile != profileOf(p) {
		command += " " + profile
	}
	command += " --project " + p.Name
	head, err := s.Copies.Of(p.Key).Head()
	if err == nil && head.Commit != commit {
		if base, err := s.dependencyFiles(ctx, p.Key, head.Commit); err != nil || len(differences(base, files)) > 0 {
			command += fmt.Sprintf("%s%.12s", refFlag, commit)
		}
	}
	return command
}
