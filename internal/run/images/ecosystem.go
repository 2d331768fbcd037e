package images

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/text"
)

// An ecosystem is all that the hub knows of one package manager.
type ecosystem struct {
	// patterns match the ends of the paths of its dependency files.
	patterns []string

	// key is the one below images that names its source, and configured returns its value.
	key        string
	configured func(config.Images) config.Secret
	// discover asks the machine's own toolchain for the source, and any further hosts of that.
	discover func(context.Context, machine) (address string, hosts []string, err error)

	// install returns the bash commands that install what some files ask for. They run in
	// the folder that has the files, and hold no credential.
	install func(files []File, from source) []string
	// secrets returns the variables by which those get the credential of a source that has one.
	secrets func(from source) []string

	// offline returns the variables, and programs the folders for PATH, that make
	// commands in a worktree use the layer of some files.
	offline  func(files []File, worktree string) []string
	programs func(files []File, worktree string) []string
}

var ecosystems = []ecosystem{goModules, npmPackages, pythonPackages}

func (e ecosystem) owns(name string) bool {
	dir, base := path.Split(name)
	return slices.ContainsFunc(e.patterns, func(pattern string) bool {
		end := base
		if strings.Contains(pattern, "/") {
			end = path.Join(path.Base(dir), base)
		}
		matches, _ := path.Match(pattern, end) // The patterns are well formed.
		return matches
	})
}

func (e ecosystem) filesAmong(files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !e.owns(f.Path) })
}

// foldersWith returns the folders that have a file of some name.
func foldersWith(files []File, name string) []string {
	var dirs []string
	for _, f := range files {
		if path.Base(f.Path) == name {
			dirs = append(dirs, path.Dir(f.Path))
		}
	}
	return dirs
}

// isAbove reports whether a folder has another somewhere below it.
func isAbove(dir, other string) bool {
	return dir != other && (dir == "." || strings.HasPrefix(other, dir+"/"))
}

// within returns a command that runs another in a folder.
func within(dir, command string) string {
	// In a subshell, a failure at any place of an && list ends the build.
	if dir == "." && !strings.Contains(command, " && ") {
		return command
	}
	return "(cd " + text.ShellWord("./"+dir) + " && " + command + ")"
}
