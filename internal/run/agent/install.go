package agent

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/text"
)

// installation is how a program of this machine is run in a sandbox.
type installation struct {
	setup   string // lines of bash
	command []string
	shown   []string
}

// find looks for a profile's program on PATH.
func (p preset) find(w config.Worker) (installation, error) {
	if len(w.Command) == 0 {
		found, err := p.locate(w.Preset)
		found.command = append(found.command, p.arguments...)
		return found, err
	}
	if found, err := p.locate(w.Command[0]); err == nil && w.Command[0] == w.Preset {
		found.command = append(found.command, w.Command[1:]...)
		return found, nil
	}
	// The profile's own command is the sandbox's to find, in a container's image for one.
	// It may well call the preset's program, which it then has by name if this machine has it.
	found, err := p.locate(w.Preset)
	if err == nil {
		found.setup += fmt.Sprintf("%s() { %s \"$@\"; }; export -f %[1]s\n", w.Preset, text.ShellWords(found.command))
	}
	found.command = slices.Clone(w.Command)
	return found, nil
}

func (p preset) locate(name string) (found installation, err error) {
	program, err := realPath(name)
	if err != nil {
		return found, fmt.Errorf("%s is not on PATH; install %s, as with npm install -g %s", name, p.title, p.npmPackage)
	}
	found.command = []string{program}
	interpreter := interpreterLine(program)
	shown := []string{p.filesOf(program, interpreter != "")}
	if interpreter != "" { // A script is for node, or is a package manager's wrapper of one that is.
		switch node, err := findNode(); {
		case err == nil:
			bin := filepath.Dir(node)
			found.setup = `export PATH="$PATH":` + text.ShellWord(bin) + "\n"
			shown = append(shown, p.filesOf(node, false), filepath.Join(bin, "..", "lib"))
			if strings.Contains(interpreter, "node") {
				found.command = []string{node, program}
			}
		case strings.Contains(interpreter, "node"):
			return installation{}, fmt.Errorf("%s needs node, which cannot be run from PATH: %w", p.title, err)
		}
	}
	for _, path := range shown {
		if _, err := os.Stat(path); err == nil && !holds("/usr", path) && !slices.Contains(found.shown, path) {
			found.shown = append(found.shown, path)
		}
	}
	return found, nil
}

func realPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// findNode asks node where it is, since what is on PATH may be a version manager's shim.
func findNode() (string, error) {
	path, err := exec.Command("node", "-p", "process.execPath").Output()
	if err != nil {
		return "", err
	}
	return realPath(strings.TrimSpace(string(path)))
}

// interpreterLine returns the #! line of a script, and nothing for any other file.
func interpreterLine(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := bufio.NewReader(file).Peek(256) // The file may be shorter.
	if line, _, _ := strings.Cut(string(start), "\n"); strings.HasPrefix(line, "#!") {
		return line
	}
	return ""
}

// filesOf returns the least that must be shown for a program to run. That is never
// a folder which holds the user's home, the program's login or the temporary folder.
func (p preset) filesOf(program string, script bool) string {
	const modules = string(filepath.Separator) + "node_modules"
	dir := filepath.Dir(program)
	if project, _, found := strings.Cut(program, modules+string(filepath.Separator)); found {
		dir = project + modules // What it requires may be anywhere in there.
	} else if _, err := os.Stat(filepath.Join(dir, "..", p.packageFile)); err == nil && p.packageFile != "" {
		dir = filepath.Dir(dir)
	} else if !script && filepath.Base(dir) != "bin" {
		return program
	}
	home, _ := os.UserHomeDir() // With none, there is none to keep out.
	for _, private := range []string{home, p.login.dir(), os.TempDir()} {
		if resolved, err := filepath.EvalSymlinks(private); err == nil && holds(dir, resolved) {
			return program
		}
	}
	return dir
}

func holds(dir, path string) bool {
	within, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(within)
}
