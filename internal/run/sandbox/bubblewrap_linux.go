package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

func (b Box) runInBubblewrap(ctx context.Context, command string, stdout, stderr io.Writer) (int, error) {
	if group := newCgroup(b.Limits); group != nil {
		defer group.remove()
		code, err := b.runInGroup(ctx, group, command, stdout, stderr)
		if group.ranOutOfMemory() && b.Limits.Memory > 0 {
			return code, b.Limits.pastMemory()
		}
		// Otherwise the command never started, perhaps since no process may be born into a cgroup here.
		if !errors.Is(err, ErrUnavailable) {
			return code, err
		}
	}
	return b.runInGroup(ctx, nil, command, stdout, stderr)
}

// runInGroup runs bubblewrap in a cgroup, or for nil in that of this process.
func (b Box) runInGroup(ctx context.Context, group *cgroup, command string, stdout, stderr io.Writer) (int, error) {
	// --die-with-parent fires when the thread that started bubblewrap ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	program, err := exec.LookPath(cmp.Or(b.Program, "bwrap"))
	if err != nil {
		return 0, fmt.Errorf("%w: %w; install bubblewrap, or give its path as sandbox.bubblewrap", ErrUnavailable, err)
	}
	stderrHead := &stderrHead{next: stderr}
	cmd := exec.Command(program, b.arguments()...)
	// Not --clearenv, which leaves bubblewrap's own environment readable in /proc.
	cmd.Env = append([]string{}, b.Env...)
	if cmd.Stdout, cmd.Stderr = stdout, stderrHead; stdout == stderr {
		cmd.Stdout = stderrHead
	}
	cmd.SysProcAttr, cmd.WaitDelay = ownGroup(), 10*time.Second
	if group != nil {
		cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(group.dir.Fd())
	}

	first, stdin, err := start(cmd)
	if err != nil {
		return 0, fmt.Errorf("%w: %s; bubblewrap needs bash and user namespaces, so check the sysctls user.max_user_namespaces and "+
			"kernel.apparmor_restrict_unprivileged_userns, and that every sandbox.read_only folder exists", ErrUnavailable, cmp.Or(stderrHead.String(), err.Error()))
	}
	defer first.Release() //nolint:errcheck // It only closes a descriptor.

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// The kernel ends a pid namespace with its first process, and bubblewrap waits for that.
	context.AfterFunc(ctx, func() { _ = first.Kill() })
	go b.watchProcesses(ctx, first.Pid, group, stop)
	_, _ = io.WriteString(stdin, input(b.Secrets, command, b.Stdin)) // If this fails, the exit code says why.
	_ = stdin.Close()

	err = cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return exitCode(cmd.ProcessState), err
}

// start returns the first process of a sandbox that is checked and waits for its command.
func start(cmd *exec.Cmd) (first *os.Process, stdin io.WriteCloser, err error) {
	var reports [2]*os.File // from bubblewrap, and from the prelude
	for i := range reports {
		var childEnd *os.File
		if reports[i], childEnd, err = os.Pipe(); err != nil {
			return nil, nil, err
		}
		defer reports[i].Close()
		defer childEnd.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, childEnd)
		if err := reports[i].SetDeadline(time.Now().Add(setupTimeout)); err != nil {
			return nil, nil, err
		}
	}
	hostsFile, err := pipeOf(hosts)
	if err != nil {
		return nil, nil, err
	}
	defer hostsFile.Close()
	cmd.ExtraFiles = append(cmd.ExtraFiles, hostsFile)
	if stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	for _, childEnd := range cmd.ExtraFiles {
		_ = childEnd.Close() // So that the child's end is seen.
	}
	if first, err = verify(reports[0], reports[1]); err != nil {
		_ = stdin.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return first, stdin, err
}

// pipeOf returns a pipe from which a short text can be read.
func pipeOf(content string) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	_, err = w.WriteString(content)
	return r, errors.Join(err, w.Close())
}

// verify waits for the prelude, and checks from outside that the sandbox shares no
// namespace that matters with this process.
func verify(info, ready io.Reader) (*os.Process, error) {
	var sandbox struct {
		PID int `json:"child-pid"`
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		return nil, errors.New("bubblewrap did not get as far as the command")
	}
	if err := json.NewDecoder(info).Decode(&sandbox); err != nil {
		return nil, errors.New("bubblewrap did not name the sandbox's process")
	}
	for _, namespace := range []string{"user", "mnt", "pid", "net", "ipc"} {
		ours, _ := os.Readlink("/proc/self/ns/" + namespace)
		theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", sandbox.PID, namespace))
		if err != nil {
			return nil, err
		}
		if theirs == ours {
			return nil, fmt.Errorf("the sandbox has no %s namespace of its own", namespace)
		}
	}
	return os.FindProcess(sandbox.PID)
}
