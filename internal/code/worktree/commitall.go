package worktree

import (
	"context"
	_ "embed"
	"strings"

	"github.com/leasehub/leasehub/internal/text"
)

//go:embed commitall.sh
var commitAll string

// CommitAll commits whatever was left uncommitted in a worktree, which its box must be
// able to write, and returns the commit that is then checked out. The copy has that
// commit, as the parent of the one at ref. More says that a stash or another branch has
// work which it lacks. The error is ErrGit for a worktree that is in no state to be
// handed in, such as one with conflict markers, or one that has left the branch behind.
func (w Worktree) CommitAll(ctx context.Context, to *Copy, branch, message, ref string) (commit string, more bool, err error) {
	if err := w.bring(ctx, commitAll+"\ncommit_all "+text.ShellWord(branch)+" "+text.ShellWord(message), to, ref); err != nil {
		return "", false, err
	}
	parents, _, err := to.ask(ctx, "rev-parse", ref+"^@")
	commit, _, more = strings.Cut(parents, "\n")
	return commit, more, err
}
