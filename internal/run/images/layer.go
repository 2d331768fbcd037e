package images

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/projects"
)

// State is how far the build of a plan has come.
type State string

// The states.
const (
	Missing  State = "missing"
	Building State = "building"
	Built    State = "built"
	Failed   State = "failed"
)

// Where a sandbox has a layer, and the parts of that.
const (
	inside       = "/leasehub/image"
	insideGo     = inside + "/go"
	insidePython = inside + "/python"
	// filesDir has the dependency files as the repository has them, and node_modules among them.
	filesDir = "files"
)

// A layer is the folder of one build, which need not exist.
type layer struct {
	dir string
	// Both are zero unless a build has started.
	plan   Plan
	usedAt time.Time
}

// Dir returns the folder of a project's layers.
func Dir(dataDir string, project projects.Key) string {
	return filepath.Join(dataDir, "images", string(project))
}

func (s *Service) layer(project projects.Key, digest string) layer {
	l := layer{dir: filepath.Join(Dir(s.Config.DataDir, project), digest)}
	content, err := os.ReadFile(l.planFile())
	if info, missing := os.Stat(l.planFile()); err == nil && missing == nil && json.Unmarshal(content, &l.plan) == nil {
		l.usedAt = info.ModTime()
	}
	return l
}

// layers returns those of a project, the last used first.
func (s *Service) layers(project projects.Key) ([]layer, error) {
	entries, err := os.ReadDir(Dir(s.Config.DataDir, project))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var layers []layer
	for _, entry := range entries {
		layers = append(layers, s.layer(project, entry.Name()))
	}
	slices.SortFunc(layers, func(a, b layer) int { return b.usedAt.Compare(a.usedAt) })
	return layers, err
}

func (l layer) planFile() string { return filepath.Join(l.dir, "plan.json") }
func (l layer) root() string     { return filepath.Join(l.dir, "root") }
func (l layer) tmp() string      { return filepath.Join(l.dir, "tmp") }

func (l layer) task() task.Task {
	return task.Task{Evidence: filepath.Join(l.dir, "evidence"), Control: filepath.Join(l.dir, "control")}
}

func (l layer) state() State {
	switch {
	case l.usedAt.IsZero():
		return Missing
	case l.task().Supervised():
		return Building
	}
	if code := l.task().Examine().ExitCode; code != nil && *code == 0 {
		return Built
	}
	return Failed
}

func (l layer) record(plan Plan) error {
	content, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	return maybe.WriteFile(l.planFile(), content, 0o600)
}

// touch notes a use, which keeps the layer from being cleared away.
func (l layer) touch() error { return os.Chtimes(l.planFile(), time.Time{}, time.Now()) }

// remove takes the plan first, so that half a layer is never taken for a built one.
func (l layer) remove() error {
	if err := os.RemoveAll(l.planFile()); err != nil {
		return err
	}
	return worktree.Remove(l.dir)
}
