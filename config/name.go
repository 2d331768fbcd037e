package config

import (
	"path/filepath"
	"regexp"
	"strings"
)

const (
	maxNameLength = 100 // the forges' limit for a repository

	repositoryNameRule = "use up to 100 of A-Z a-z 0-9 . _ -"
	projectNameRule    = repositoryNameRule + ", with no - first, no . or .git last, and no Windows device name such as con"
)

var (
	unsafeRun = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

	// windowsDevice is refused everywhere, so that a file means the same on every system.
	windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

func isPathSegment(name string) bool {
	return strings.Trim(name, ".") != "" && len(name) <= maxNameLength && !unsafeRun.MatchString(name)
}

func isRepositoryName(name string) bool {
	return isPathSegment(name) && !strings.HasSuffix(strings.ToLower(name), ".git")
}

// isProjectName reports whether name is safe in a URL path, as a file name and
// as a command's argument.
func isProjectName(name string) bool {
	return isRepositoryName(name) &&
		!strings.HasPrefix(name, "-") && !strings.HasSuffix(name, ".") && !windowsDevice.MatchString(name)
}

// nameForFolder makes a valid project name out of a folder's. Default data
// folders and backlogs are found by it, so its results must never change.
func nameForFolder(dir string) string {
	name := unsafeRun.ReplaceAllString(strings.TrimSuffix(filepath.Base(dir), ".git"), "-")
	name = strings.Trim(name[:min(len(name), maxNameLength)], ".-")
	if !isProjectName(name) {
		return "project"
	}
	return name
}
