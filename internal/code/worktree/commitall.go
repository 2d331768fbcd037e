package worktree

import (
	"context"
	_ "embed"
	"strings"

	"github.com/leasehub/leasehub/internal/text"
)

//go:embed commitall.sh
var commitAll string

// Committed is what is checked out in a worktree, and the work there that it lacks.
type Committed struct {
	Commit string
	// PutAside says that a stash or another branch has some.
	PutAside bool
	// Submodule is the path of one that has edits or commits of its own, or is empty.
	Submodule string
}

// CommitAll commits whatever was left uncommitted in a worktree, which its box must be
// able to write. The copy then has the commit, as the first parent of the one at ref.
// The error is ErrGit for a worktree that is in no state to be handed in, such as one
// with conflict markers, or one that has left the branch behind.
func (w Worktree) CommitAll(ctx context.Context, to *Copy, branch, message, ref string) (c Committed, err error) {
	if err := w.bring(ctx, commitAll+"\ncommit_all "+text.ShellWord(branch)+" "+text.ShellWord(message), to, ref); err != nil {
		return c, err
	}
	saved, _, err := to.ask(ctx, "log", "-1", "--format=%P%n%b", ref, "--")
	parents, submodule, _ := strings.Cut(saved, "\n")
	c.Commit, _, c.PutAside = strings.Cut(parents, " ")
	c.Submodule = submodule
	return c, err
}
