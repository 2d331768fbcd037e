package images

import (
	"context"
	"path"
	"slices"

	"github.com/leasehub/leasehub/projects"
)

// lockFiles are those that only pin what other files ask for.
var lockFiles = []string{"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", pnpmLock, yarnLock, uvLock, poetryLock}

// rebuild starts a build for some files with nobody's approval, and reports whether it has.
// It does so only if the plan is that of a built layer in all but the contents of lock files.
func (s *Service) rebuild(ctx context.Context, p *projects.Project, profile string, files []File, built []layer) (bool, error) {
	built = slices.DeleteFunc(slices.Clone(built), func(l layer) bool {
		return slices.ContainsFunc(differences(l.plan.Files, files), func(name string) bool { return !slices.Contains(lockFiles, path.Base(name)) })
	})
	if len(built) == 0 {
		return false, nil
	}
	d := Draft{Plan: Plan{Profile: profile, Files: files}, Project: p.Name, key: p.Key}
	if err := s.addSteps(ctx, &d); err != nil {
		return false, err
	}
	i := slices.IndexFunc(built, func(l layer) bool { return slices.Equal(l.plan.Steps, d.Steps) && slices.Equal(l.plan.Hosts, d.Hosts) })
	if i < 0 {
		return false, nil
	}
	s.Log.Info("rebuilding an image, as only lock files have changed", "project", p.Name, "profile", profile, "digest", d.Digest, "files", differences(built[i].plan.Files, files))
	return true, s.build(d)
}
