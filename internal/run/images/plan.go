package images

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
)

// fetchWait is how long a caller waits for a fetch, which then goes on without it.
const fetchWait = 15 * time.Second

// commitID matches the name of a commit, whole or shortened.
var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// Plan is all that a build would do. It holds no credential.
type Plan struct {
	// Digest covers the other fields.
	Digest  string
	Profile string
	Files   []File
	Steps   []string // bash commands
	Hosts   []string // all that the steps can reach, and only to read

	// AllLocks is set in a stored plan that took in the lock files of pnpm, yarn, uv and
	// Poetry, if there were any. The digest does not cover it.
	AllLocks bool `json:",omitempty"`
}

// Request names a profile, and the branch or commit to plan it for. No project means the
// caller's default, and no profile or branch the project's.
type Request struct {
	Project, Profile, Branch string
}

// Draft is a plan, and what it was made from.
type Draft struct {
	Plan
	Project string
	key     projects.Key
	From    forge.Branch
	// Behind says why the hub's copy may be behind the forge, if it may.
	Behind string

	secrets []string
}

func (s *Service) draft(ctx context.Context, caller coordinator.Caller, req Request) (Draft, error) {
	p, err := s.Coordinator.ProjectToWrite(caller, coordinator.Worker, req.Project)
	if err != nil {
		return Draft{}, err
	}
	req.Profile = cmp.Or(req.Profile, profileOf(p))
	if err := checkName(req.Profile); err != nil {
		return Draft{}, err
	}
	if err := sandbox.Supported(); err != nil {
		return Draft{}, api.NoSandbox(err.Error())
	}
	d := Draft{Plan: Plan{Profile: req.Profile}, Project: p.Name, key: p.Key}
	unfetched := api.FromForge(s.Copies.Of(p.Key).FetchWithin(ctx, p, fetchWait))
	if why, ok := errors.AsType[*api.Error](unfetched); ok {
		d.Behind = why.Message
	}
	if d.From, err = s.branch(ctx, p, req.Branch); err != nil {
		return Draft{}, cmp.Or(unfetched, err)
	}
	if d.Files, err = s.dependencyFiles(ctx, p.Key, d.From.Commit); err != nil {
		return Draft{}, err
	}
	if len(d.Files) == 0 {
		return Draft{}, api.NewError(
			api.NotFound,
			fmt.Sprintf("%s has no go.mod, package.json, requirements.txt or pyproject.toml on %s", p.Name, d.From.Name),
			"Commit one and call again, or call start_run without an image")
	}
	err = s.addSteps(ctx, &d)
	return d, err
}

func (s *Service) branch(ctx context.Context, p *projects.Project, name string) (forge.Branch, error) {
	repo := s.Copies.Of(p.Key)
	if name == "" {
		head, err := repo.Head()
		if err != nil {
			err = api.NewError(api.NotReady, p.Name+" has no commit on its default branch", "Push a first commit")
		}
		return head, err
	}
	// Whatever keeps git from finding it, such as a NUL, no branch has that name.
	commit, _ := repo.Tip(name)
	if commit == "" && commitID.MatchString(name) {
		commit, _ = repo.Resolve(ctx, name+"^{commit}")
	}
	if commit == "" {
		return forge.Branch{}, api.NewError(
			api.NotFound, fmt.Sprintf("%s has no branch %q", p.Name, text.Shorten(name, 100)), "Call list_branches")
	}
	return forge.Branch{Name: name, Commit: commit}, nil
}

// addSteps completes a draft that has its files.
func (s *Service) addSteps(ctx context.Context, d *Draft) error {
	hosts := slices.Clone(s.Config.Images.Hosts)
	for _, e := range ecosystems {
		files := e.filesAmong(d.Files)
		if len(files) == 0 {
			continue
		}
		from, err := s.source(ctx, e)
		if err != nil {
			return err
		}
		d.Steps, hosts = append(d.Steps, e.install(files, from)...), append(hosts, from.hosts...)
		if from.user != nil {
			// No installer reads the second. It has the credential masked even apart from its URL.
			password, _ := from.user.Password()
			d.secrets = append(append(d.secrets, e.secrets(from)...), strings.ToUpper(e.key)+"_SECRET="+cmp.Or(password, from.user.Username()))
		}
	}
	slices.Sort(hosts)
	d.Hosts = slices.Compact(hosts)
	encoded, err := json.Marshal(d.Plan)
	d.Digest = fmt.Sprintf("%x", sha256.Sum256(encoded))
	return err
}

// preview is what a person decides on. The hosts come first, as they matter most.
func (d Draft) preview() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Digest: %s\nFrom: %s at %s\nMay read from: %s\n", d.Digest, d.From.Name, d.From.Commit, strings.Join(d.Hosts, ", "))
	fmt.Fprintf(&b, "\nSteps, in a sandbox that has only the files below:\n  %s\n\nFiles, with their SHA-256:\n", strings.Join(d.Steps, "\n  "))
	for _, f := range d.Files {
		fmt.Fprintf(&b, "  %s  %s\n", f.SHA256, f.Path)
	}
	return b.String()
}
