package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const (
	fileName    = "server.yaml"
	maxFileSize = 1 << 20
)

// Load reads and checks the file at path and fills in the defaults. It creates
// nothing. If the file is missing, the error wraps [io/fs.ErrNotExist]. If its
// content is wrong, the error has a line "FILE:LINE: cause" for each problem.
//
// A project with no forge token is not an error, so that one project cannot
// keep the others from being served.
func Load(path string) (*Config, error) {
	return load(path, needCredentials)
}

// Locate is [Load] for commands that only need to find a hub or its store, and
// often run without the hub's environment. A project's credential or webhook
// secret, a policy's notify_url or notify_secret, an image source or a TLS file that
// names an unset variable counts as left out, so the result must not be used to
// reach a forge, to notify, to build or to serve.
func Locate(path string) (*Config, error) {
	return load(path, skipCredentials)
}

// ForFolder returns the config for a folder that has no file: one local project
// named after it, whose Path is set if the folder is the root of a git checkout.
// DataDir is the default for dir/server.yaml, so the backlog is still there once
// that file is written.
func ForFolder(dir string) (*Config, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, fmt.Errorf("find folder: %w", err)
	}
	project := ProjectConfig{Name: nameForFolder(dir), Forge: Local}
	// In a linked worktree or a submodule, .git is a file.
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		project.Path = dir
	}
	if project, err = project.Normalize(); err != nil {
		return nil, err
	}

	cfg := Defaults()
	cfg.Projects = []ProjectConfig{project}
	if cfg.DataDir, err = defaultDataDir(dir, fileName); err != nil {
		return nil, err
	}
	return cfg, nil
}

func load(path string, policy credentialPolicy) (*Config, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("read config: %w", err)
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find config: %w", err)
	}
	dir, err := realPath(filepath.Dir(abs))
	if err != nil {
		return nil, fmt.Errorf("find config: %w", err)
	}

	d := newDecoder(dir, policy)
	cfg, found := d.parse(data)
	if err := found.errIn(path); err != nil {
		return nil, err
	}
	cfg.Path, cfg.origin = abs, origin{file: path, lines: d.lines}

	if cfg.DataDir == "" {
		if cfg.DataDir, err = defaultDataDir(dir, filepath.Base(cfg.Path)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return cfg, nil
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return data, nil
}
