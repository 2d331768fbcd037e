// Package projects is the registry of the projects that a hub serves: it leads
// from a name or an owner/repo pair to a project's forge, phase and tags.
package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/github"
	"github.com/leasehub/leasehub/store"
)

var (
	// ErrNotFound means that no project has the name or owner/repo pair.
	ErrNotFound = errors.New("no such project")
	// ErrDuplicate means that a project already has the name or owner/repo pair.
	ErrDuplicate = errors.New("project already registered")
)

// Registry holds the projects. Its methods take a project's name or owner/repo
// in any letter case, and are safe for concurrent use.
type Registry struct {
	db     *store.DB
	source string

	changing sync.Mutex                // held by Register and Replace
	budgets  map[string]*github.Budget // by credential

	mu       sync.RWMutex
	projects []*Project          // in the order of registration
	byKey    map[string]*Project // by lower-case name and owner/repo
	active   string              // a key of byKey, if the project is still there
}

// NewRegistry returns an empty registry that keeps phases and local backlogs in
// db. Source is a lasting name for the config that its projects come from; it may
// be empty unless several configs share db.
func NewRegistry(db *store.DB, source string) *Registry {
	return &Registry{db: db, source: source, budgets: make(map[string]*github.Budget)}
}

// Register adds a project. It makes no request to the forge, and a missing or
// unreadable credential is no error here: the project's clients report it, so
// that one project cannot keep the others from being served.
func (r *Registry) Register(ctx context.Context, cfg config.ProjectConfig) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.install(ctx, r.List(), []config.ProjectConfig{cfg})
}

// Replace makes list the whole registry, or else changes nothing. A project whose
// config is as before stays the same *Project.
func (r *Registry) Replace(ctx context.Context, list []config.ProjectConfig) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.install(ctx, nil, list)
}

func (r *Registry) install(ctx context.Context, kept []*Project, added []config.ProjectConfig) error {
	all := kept
	for _, given := range added {
		cfg, err := given.Normalize()
		if err != nil {
			return fmt.Errorf("registering %q: %w", cmp.Or(given.Name, given.Repo), err)
		}
		p, err := r.Get(cfg.Name)
		if err != nil || p.broken != nil || !reflect.DeepEqual(p.ProjectConfig, cfg) {
			p = r.connect(cfg)
		}
		all = append(all, p)
	}
	byKey := make(map[string]*Project)
	for _, p := range all {
		for _, key := range p.keys() {
			if byKey[key] != nil {
				return fmt.Errorf("%w: %s", ErrDuplicate, key)
			}
			byKey[key] = p
		}
	}
	if err := r.adoptPhases(ctx, all[len(kept):]); err != nil {
		return fmt.Errorf("registering projects: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.projects, r.byKey = all, byKey
	return nil
}

// Get returns a project, or ErrNotFound.
func (r *Registry) Get(name string) (*Project, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	p := r.byKey[strings.ToLower(strings.TrimSpace(name))]
	if p == nil {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, name)
	}
	return p, nil
}

// List returns every project in the order of registration.
func (r *Registry) List() []*Project {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.projects)
}

// Active returns the project that a read falls back on when neither the call nor
// its token names one: the first, unless SetActive chose another. No write uses it.
func (r *Registry) Active() (*Project, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	switch {
	case r.byKey[r.active] != nil:
		return r.byKey[r.active], nil
	case len(r.projects) > 0:
		return r.projects[0], nil
	}
	return nil, fmt.Errorf("%w: the registry is empty", ErrNotFound)
}

// SetActive chooses the project that Active returns.
func (r *Registry) SetActive(name string) error {
	p, err := r.Get(name)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = strings.ToLower(p.Name)
	return nil
}

// TrackerFor returns a project's issue tracker.
func (r *Registry) TrackerFor(name string) (forge.IssueTracker, error) {
	p, err := r.Get(name)
	if err != nil {
		return nil, err
	}
	return p.Tracker()
}
