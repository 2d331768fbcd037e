package config_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/leasehub/leasehub/config"
)

func forFolder(t *testing.T, dir string) *config.Config {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o700))
	cfg, err := config.ForFolder(dir)
	must(t, err)
	return cfg
}

func TestFolderBecomesOneLocalProject(t *testing.T) {
	isolate(t)
	for folder, name := range map[string]string{
		"notes":           "notes",
		"My Notes (2024)": "My-Notes-2024",
		".dotfiles":       "dotfiles",
		"site.git":        "site",
		"日本語":             "project",
	} {
		cfg := forFolder(t, filepath.Join(tempDir(t), folder))
		equal(t, cfg.Path, "")
		equal(t, cfg.Projects, []project{{Name: name, Owner: "local", Repo: name, Forge: config.Local, Phase: config.Development}})
	}
}

func TestCheckoutBecomesTheProjectsPath(t *testing.T) {
	isolate(t)
	dir := tempDir(t)
	must(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	t.Chdir(dir)
	equal(t, forFolder(t, ".").Projects[0].Path, dir)
}

func TestDataDirSurvivesWritingAFileAndIsNotCreated(t *testing.T) {
	home := isolate(t)
	dir := filepath.Join(tempDir(t), "hub")
	hash := sha256.Sum256([]byte(filepath.Join(dir, "server.yaml")))
	want := filepath.Join(home, "state", "leasehub", fmt.Sprintf("hub-%x", hash[:4]))

	equal(t, forFolder(t, dir).DataDir, want)
	cfg, err := config.Load(write(t, dir, oneProject))
	must(t, err)
	equal(t, cfg.DataDir, want)

	created, err := os.ReadDir(home)
	must(t, err)
	equal(t, len(created), 0)
}

func TestDataDirIsTheSameThroughASymlink(t *testing.T) {
	isolate(t)
	dir, link := tempDir(t), filepath.Join(tempDir(t), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip(err)
	}
	want := forFolder(t, dir).DataDir
	equal(t, forFolder(t, link).DataDir, want)
	cfg, err := config.Load(write(t, link, oneProject))
	must(t, err)
	equal(t, cfg.DataDir, want)
}

func TestRelativeStateHomeGivesWayToThePlatformsFolder(t *testing.T) {
	home := isolate(t)
	t.Setenv("XDG_STATE_HOME", "state")
	t.Setenv("LocalAppData", filepath.Join(home, "local"))
	want := ".local/state"
	switch runtime.GOOS {
	case "darwin":
		want = "Library/Application Support"
	case "windows":
		want = "local"
	}
	equal(t, filepath.Dir(load(t, oneProject).DataDir), filepath.Join(home, want, "leasehub"))
}

func TestHomeIsNeededOnlyForTheDefaultDataDir(t *testing.T) {
	for _, name := range []string{"HOME", "USERPROFILE", "LocalAppData", "XDG_STATE_HOME"} {
		t.Setenv(name, "")
	}
	cfg := load(t, "data_dir: data\n"+oneProject)
	equal(t, cfg.DataDir, filepath.Join(filepath.Dir(cfg.Path), "data"))

	_, noHome := os.UserHomeDir()
	equal(t, refusal(t, oneProject), fmt.Sprintf("server.yaml: no default for data_dir: %v; set data_dir or XDG_STATE_HOME", noHome))
}
