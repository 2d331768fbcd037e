// Package projects is the registry of the projects that a hub serves: it leads
// from a name or an owner/repo pair to a project's forge, phase and tags.
package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	db *store.DB

	mu       sync.RWMutex
	projects []*Project          // in the order of registration
	byKey    map[string]*Project // by lower-case name and owner/repo
	active   *Project
	budgets  map[string]*github.Budget // by credential
}

// NewRegistry returns an empty registry that keeps phases and local backlogs in db.
func NewRegistry(db *store.DB) *Registry {
	return &Registry{db: db, byKey: make(map[string]*Project), budgets: make(map[string]*github.Budget)}
}

// Register adds a project. It makes no request to the forge, and a missing or
// unreadable credential is no error here: the project's Tracker reports it, so
// that one project cannot keep the others from being served.
func (r *Registry) Register(ctx context.Context, cfg config.ProjectConfig) error {
	name := cmp.Or(cfg.Name, cfg.Repo)
	cfg, err := cfg.Normalize()
	if err != nil {
		return fmt.Errorf("registering %q: %w", name, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.connect(cfg)
	for _, key := range p.keys() {
		if r.byKey[key] != nil {
			return fmt.Errorf("%w: %s", ErrDuplicate, key)
		}
	}
	if err := r.adoptPhase(ctx, cfg); err != nil {
		return fmt.Errorf("registering %q: %w", name, err)
	}
	for _, key := range p.keys() {
		r.byKey[key] = p
	}
	r.projects = append(r.projects, p)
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
	case r.active != nil:
		return r.active, nil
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
	r.active = p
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
