package runs

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/run/sandbox"
)

// inside is where a sandbox has the parts of the data folder that it may see.
const inside = "/leasehub"

func (r Run) workDir() string      { return filepath.Join(r.dir, "work") }
func (r Run) artifactsDir() string { return filepath.Join(r.dir, "artifacts") }
func (r Run) tmpDir() string       { return filepath.Join(r.dir, "tmp") }

// insideDir is the same for every verification, since compilers cache by a file's path.
func (r Run) insideDir(name string) string {
	if r.kind == verifying {
		return path.Join(inside, "runs", string(verifying), name)
	}
	return path.Join(inside, "runs", r.ID, name)
}

func (r Run) insideObjects() string {
	return path.Join(inside, "repos", string(r.Key)+".git", "objects")
}

// BareBox returns the sandbox that every run's starts from, with no folder of a run in it.
func BareBox(limits config.Sandbox) sandbox.Box {
	var search []string
	for _, dir := range limits.ReadOnly {
		search = append(search, filepath.Join(dir, "bin"))
	}
	search = append(search, inside+"/bin", "/usr/local/bin", "/usr/bin", "/bin", "/usr/local/go/bin")
	return sandbox.Box{
		Program:      limits.Bubblewrap,
		Container:    sandbox.Container(limits.Container),
		Toolchains:   limits.ReadOnly,
		Dir:          "/",
		Env:          []string{"PATH=" + strings.Join(search, ":"), "HOME=/tmp", "LANG=C.UTF-8", "TERM=dumb"},
		MaxProcesses: limits.MaxProcesses,
		Limits:       sandbox.Limits{Memory: limits.Memory, CPUTime: limits.MaxCPUTime, Disk: limits.MaxDisk},
	}
}

// box returns a sandbox that has the run's worktree as its working folder, and the
// objects that the worktree shares with the hub's copy.
func (s *Service) box(r Run, writable bool) sandbox.Box {
	hidden := append([]string{s.Config.DataDir, s.Config.Path, s.Config.TLS.KeyFile}, s.Hidden...)
	if home, err := os.UserHomeDir(); err == nil && home != "/" {
		hidden = append(hidden, home)
	}
	for _, p := range s.Registry.List() {
		hidden = append(hidden, p.GitHubApp.PrivateKeyFile, p.Path)
	}
	box := BareBox(s.Config.Sandbox)
	box.Hidden, box.Dir, box.Limits.Reserve = hidden, r.insideDir("work"), s.Disk
	box.Mounts = []sandbox.Mount{
		{Host: filepath.Join(s.Copies.Of(r.Key).Dir, "objects"), Path: r.insideObjects()},
		{Host: r.workDir(), Path: r.insideDir("work"), Writable: writable},
	}
	return box
}

// taskBox returns the sandbox of a run's tasks.
func (s *Service) taskBox(r Run) sandbox.Box {
	box := s.box(r, true)
	box.Mounts = append(box.Mounts,
		sandbox.Mount{Host: r.artifactsDir(), Path: r.insideDir("artifacts"), Writable: true},
		sandbox.Mount{Host: r.tmpDir(), Path: "/tmp", Writable: true},
		sandbox.Mount{Host: r.tmpDir(), Path: "/dev/shm", Writable: true},
		sandbox.Mount{Host: s.Program, Path: inside + "/bin/leasehub"})
	box.Env = append(box.Env, "LEASEHUB_RUN="+r.ID, "LEASEHUB_ARTIFACTS="+r.insideDir("artifacts"))
	return box
}

// BuildBox returns a sandbox with no worktree, in which images are built.
func (s *Service) BuildBox() sandbox.Box {
	box := s.box(Run{}, false)
	box.Dir, box.Mounts = "", []sandbox.Mount{{Host: s.Program, Path: inside + "/bin/leasehub"}}
	return box
}

func (s *Service) worktree(r Run) worktree.Worktree {
	box := s.box(r, false)
	box.Limits = sandbox.Limits{} // The work of a command that passed one must still be saved.
	return worktree.Worktree{Box: box, Objects: r.insideObjects(), Base: r.BaseCommit, Dir: r.workDir()}
}

// Sandbox names the back end that the task was started in, whatever is configured now.
func (t Task) Sandbox() string {
	backend, err := t.files.Backend()
	if err != nil {
		return "unknown" // Its files are gone, or on another hub's machine.
	}
	return backend
}

// sandboxRefusal words the failure of a sandbox, or of git in one, for a caller.
// Any other error, and nil, is returned as it is.
func sandboxRefusal(err error) error {
	switch {
	case errors.Is(err, sandbox.ErrUnavailable):
		return api.NoSandbox(err.Error())
	case errors.Is(err, disk.ErrFull):
		return errNoRoomToSave
	case errors.Is(err, worktree.ErrGit):
		return api.NewError(api.Conflict, err.Error(), "Mend it with run_bash, then call again")
	}
	return err
}
