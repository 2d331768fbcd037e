package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// resolvePath makes path absolute, starting from dir or, after ~, from the
// user's home.
func resolvePath(dir, path string) (string, error) {
	// A key pasted in place of its file would later show in "no such file" errors.
	if strings.ContainsAny(path, "\r\n\x00") || strings.Contains(path, "-----BEGIN") {
		return "", errors.New("not a path; name a file or folder, on one line")
	}
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		if rest != "" && !os.IsPathSeparator(rest[0]) {
			return "", errors.New("~USER is not expanded; write ~/ for your own home, or the full path")
		}
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot expand ~: %w; write the full path", err)
		}
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}

// realPath gives a file or folder the same name however it was reached, so that
// one config never has two stores.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// defaultDataDir returns the data folder for the config called file in dir, which
// is a real path. The file need not exist.
func defaultDataDir(dir, file string) (string, error) {
	state, err := stateHome()
	if err != nil {
		return "", fmt.Errorf("no default for data_dir: %w; set data_dir or XDG_STATE_HOME", err)
	}
	hash := sha256.Sum256([]byte(filepath.Join(dir, file)))
	return filepath.Join(state, "leasehub", fmt.Sprintf("%s-%x", nameForFolder(dir), hash[:4])), nil
}

// stateHome returns the folder where programs keep a user's state.
func stateHome() (string, error) {
	// The XDG specification says to ignore a relative path.
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if dir := os.Getenv("LocalAppData"); runtime.GOOS == "windows" && dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support"), nil
	case "windows":
		return filepath.Join(home, "AppData", "Local"), nil
	default:
		return filepath.Join(home, ".local", "state"), nil
	}
}
