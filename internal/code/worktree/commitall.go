package worktree

import (
	"context"
	_ "embed"

	"github.com/leasehub/leasehub/internal/text"
)

//go:embed commitall.sh
var commitAll string

// CommitAll commits whatever was left uncommitted in a worktree, which its box must be
// able to write, and returns the commit that is then checked out. The copy has that
// commit, as the parent of the one at ref. The error is ErrGit for a worktree that is
// in no state to be handed in, such as one with conflict markers.
func (w Worktree) CommitAll(ctx context.Context, to *Copy, message, ref string) (commit string, err error) {
	if err := w.bring(ctx, commitAll+"\ncommit_all "+text.ShellWord(message), to, ref); err != nil {
		return "", err
	}
	return to.Resolve(ctx, ref+"^")
}
