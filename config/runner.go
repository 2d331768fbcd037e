package config

import (
	"fmt"
	"path/filepath"
)

// RunnerDir returns the folder where `leasehub work` keeps its clones and logs by default.
func RunnerDir() (string, error) {
	state, err := stateHome()
	if err != nil {
		return "", fmt.Errorf("no default for --dir: %w", err)
	}
	return filepath.Join(state, "leasehub", "work"), nil
}

// ParseHost checks a host as a worker profile's hosts are checked, and returns it as HOST or HOST:PORT.
func ParseHost(text string) (string, error) { return parseHost(text) }
