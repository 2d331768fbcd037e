package projects

import (
	"context"
	"errors"
	"fmt"

	"github.com/leasehub/leasehub/forge"
)

// Unusable says why no work on a repository could be handed in, and what would cure that.
type Unusable struct{ Cause, Cure string }

func (u Unusable) String() string { return u.Cause + "; " + u.Cure }

// CheckUsable returns nil unless the project's repository is known to be of no use. One
// whose code the credential may not read is still good for leases.
func (p *Project) CheckUsable(ctx context.Context) (*Unusable, error) {
	_, unusable, err := p.Inspect(ctx)
	return unusable, err
}

// Inspect is CheckUsable, and also returns the repository's default branch if that can be read.
func (p *Project) Inspect(ctx context.Context) (defaultBranch string, unusable *Unusable, err error) {
	reader, err := p.Reader()
	var origin forge.Origin
	if err == nil {
		origin, err = reader.Origin(ctx)
	}
	if err == nil {
		unusable, err = p.whyUnusable(ctx, reader, origin)
	}
	if errors.Is(err, errors.ErrUnsupported) || forge.Permanent(err) {
		err = nil
	}
	return origin.DefaultBranch, unusable, err
}

func (p *Project) whyUnusable(ctx context.Context, reader forge.RepoReader, origin forge.Origin) (_ *Unusable, err error) {
	switch {
	case origin.Archived:
		return &Unusable{p.FullName() + " is archived, and takes no commits", "unarchive it, or set the project's phase to inactive"}, nil
	case origin.SHA256:
		return &Unusable{p.FullName() + " uses SHA-256 object names, and the hub's copies use SHA-1", "move its history to a repository that uses SHA-1"}, nil
	default:
		// Git keeps no branch beside a folder of the same name.
		for _, name := range []string{"leasehub", "leasehub/queue"} {
			if _, err = reader.GetBranch(ctx, name); err == nil {
				return &Unusable{fmt.Sprintf("%s has a branch named %s, so git can make none below %[2]s/", p.FullName(), name), "rename or delete that branch"}, nil
			}
			if p.MergeQueue == nil || !errors.Is(err, forge.ErrGone) {
				break
			}
		}
	}
	return nil, err
}
