package images

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func newService(t *testing.T) *Service {
	cfg := config.Defaults()
	cfg.DataDir = t.TempDir()
	return &Service{Config: cfg, Box: func() sandbox.Box { return sandbox.Box{Env: []string{"PATH=" + filepath.Dir(testenv.Node(t))}} }}
}

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// ended leaves a layer of the project api as a build does that ends with an exit code.
func ended(t *testing.T, s *Service, plan Plan, code string) layer {
	l := s.layer("api", plan.Digest)
	ok(t, l.prepare(plan.Files), l.record(plan), os.Mkdir(l.task().Evidence, 0o700),
		os.WriteFile(filepath.Join(l.task().Evidence, "exit.txt"), []byte("EXIT:"+code), 0o600))
	return l
}

func TestSourcesAreTheMachinesUnlessConfigured(t *testing.T) {
	t.Setenv("GOPROXY", "https://me:sesame@go.example.com/mods|https://fallback.example.com,direct")
	t.Setenv("npm_config_registry", "https://npm.example.com:8443/")
	t.Setenv("PIP_INDEX_URL", "https://sesame@pip.example.com/simple")
	s := newService(t)
	plan := func(hosts ...string) Draft {
		d := Draft{Plan: Plan{Files: []File{{Path: "go.mod"}, {Path: "package.json"}, {Path: "requirements/base.txt"}}}}
		ok(t, s.addSteps(t.Context(), &d))
		if !slices.Equal(d.Hosts, hosts) || strings.Contains(d.preview(), "sesame") {
			t.Errorf("want the hosts %q and no credential in:\n%s", hosts, d.preview())
		}
		return d
	}
	first := plan("go.example.com", "npm.example.com:8443", "pip.example.com")
	if !slices.Contains(first.secrets, "GOPROXY=https://me:sesame@go.example.com/mods") {
		t.Errorf("the build would get %q", first.secrets)
	}

	s.Config.Images = config.Images{NPMRegistry: "https://own.example.com", PipIndex: "https://own.example.com", Hosts: []string{"cdn.example.com"}}
	if plan("cdn.example.com", "go.example.com", "own.example.com").Digest == first.Digest {
		t.Error("other sources gave the same digest")
	}

	s.Config.Images = config.Images{}
	t.Setenv("PIP_INDEX_URL", "")
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	if from, err := s.source(t.Context(), pythonPackages); err != nil || len(from.hosts) != 2 {
		t.Errorf("pip's own default has the hosts %q, want one for its index and one for its files: %v", from.hosts, err)
	}

	t.Setenv("GOPROXY", "direct")
	if _, err := s.source(t.Context(), goModules); !errors.Is(err, api.NotReady) || !strings.Contains(err.Error(), "images.go_proxy") {
		t.Errorf("with no proxy: %v", err)
	}
}

func TestOnlyLayersThatAreUnnamedAndLongUnusedAreClearedAway(t *testing.T) {
	s := newService(t)
	layers := []struct {
		digest, profile, code string
		idleDays              int
		want                  State
	}{
		{"a", "old", "1", 20, Missing},
		{"b", "old", "0", 21, Built},
		{"c", "old", "0", 22, Built},
		{"d", "old", "0", 23, Missing},
		{"e", "busy", "0", 1, Built},
		{"f", "busy", "0", 2, Built},
		{"g", "busy", "0", 3, Built},
		{"h", "busy", "1", 4, Failed},
	}
	for _, l := range layers {
		made := ended(t, s, Plan{Digest: l.digest, Profile: l.profile}, l.code)
		ok(t, os.Chtimes(made.planFile(), time.Time{}, time.Now().AddDate(0, 0, -l.idleDays)))
	}
	ok(t, s.cleanUp(t.Context()))
	for _, l := range layers {
		left := s.layer("api", l.digest)
		if _, gone := os.Stat(left.dir); left.state() != l.want || (gone != nil) != (l.want == Missing) {
			t.Errorf("%s is %s, want %s; its folder: %v", l.digest, left.state(), l.want, gone)
		}
	}
	if err := s.Mount(&sandbox.Box{}, "api", "d"); !errors.Is(err, api.NotReady) {
		t.Errorf("with a layer that has gone: %v", err)
	}
}

func TestALayerFromBeforeALockFileWasReadIsStillUsed(t *testing.T) {
	s, manifest := newService(t), File{Path: "package.json", SHA256: "1"}
	now := []File{manifest, {Path: pnpmLock, SHA256: "2"}}
	layers := func(plan Plan) []layer {
		ended(t, s, plan, "0")
		return []layer{s.layer("api", plan.Digest)}
	}
	if found := survey(layers(Plan{Digest: "a", Files: []File{manifest}}), now); found.older == nil {
		t.Errorf("the earlier layer %s", found.problem(now))
	}
	if found := survey(layers(Plan{Digest: "b", Files: []File{manifest}, AllLocks: true}), now); found.older != nil || len(found.stale) != 1 {
		t.Errorf("a layer for which there was no such lock file is not stale: %+v", found)
	}
}

func TestLinkingPackagesReplacesNothingAndStaysInTheWorktree(t *testing.T) {
	s, work, outside := newService(t), t.TempDir(), t.TempDir()
	ok(t, os.MkdirAll(filepath.Join(work, "own", "node_modules", "greet"), 0o700), os.Mkdir(filepath.Join(outside, "below"), 0o700),
		os.Symlink(outside, filepath.Join(work, "link")),
		os.Mkdir(filepath.Join(work, "trap"), 0o700), os.Symlink(outside, filepath.Join(work, "trap", "node_modules")))
	dirs := []string{".", "own", "link", "link/below", "trap", "deleted"}
	plan := Plan{Digest: "a"}
	for _, dir := range dirs {
		plan.Files = append(plan.Files, File{Path: filepath.Join(dir, "package.json")})
	}
	l := ended(t, s, plan, "0")
	for _, dir := range dirs {
		ok(t, os.MkdirAll(filepath.Join(l.root(), filesDir, dir, "node_modules", "greet"), 0o700))
	}
	ok(t, s.Mount(&sandbox.Box{Dir: "/work", Mounts: []sandbox.Mount{{Host: work, Path: "/work", Writable: true}}}, "api", "a"))

	linked := slices.DeleteFunc(dirs, func(dir string) bool {
		_, err := os.Readlink(filepath.Join(work, dir, "node_modules", "greet"))
		return err != nil
	})
	if !slices.Equal(linked, []string{"."}) {
		t.Errorf("the package is linked in %q", linked)
	}
}
