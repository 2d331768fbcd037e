package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/text"
)

// remoteTimeout bounds a fetch or a push, whether or not anyone still waits for it.
const remoteTimeout = time.Hour

// Source is a project, as far as its copy is concerned.
type Source interface {
	Origin(context.Context) (forge.Origin, error)
}

// FetchPull brings in the commits of a pull request, which may be a fork's. No ref points at them.
func (c *Copy) FetchPull(ctx context.Context, source Source, number int) error {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	from, err := source.Origin(ctx)
	if err != nil {
		return err
	}
	return unavailable(c.write(ctx, c.repo("http.extraHeader="+from.Header, "fetch.fsckObjects=true"),
		[]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", from.URL, fmt.Sprintf("refs/pull/%d/head", number)}))
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", forge.ErrUnavailable, text.Shorten(text.Line(err.Error()), 400))
}

var (
	// pushRefusal finds the forge's verdict in the report of git push --porcelain.
	pushRefusal = regexp.MustCompile(`(?m)^!\t\S*:refs/heads/(\S+)\t\[(remote )?rejected\] (.*)$`)
	// lostRace matches the verdicts that mean that the branch has moved.
	lostRace = regexp.MustCompile(`stale info|cannot lock ref|failed to update ref|incorrect old value|already exists`)
)

// Push moves a branch of the forge to a commit if it is still at expected, which is
// empty for a new one. If it is not, the error is forge.ErrConflict; if the forge will
// not have the commit, forge.ErrRejected. After any other error it may have moved.
func (c *Copy) Push(ctx context.Context, source Source, branch, commit, expected string) error {
	return c.PushAll(ctx, source, Move{Branch: branch, From: expected, To: commit})
}

// Move takes a branch from one commit to another. From is empty for a new branch, and To deletes one.
type Move struct {
	Branch, From, To string

	noFiles bool // it makes a first commit that has none, and so suits any working folder
}

// PushAll is Push for several branches at once. After an error some may have moved.
func (c *Copy) PushAll(ctx context.Context, source Source, moves ...Move) error {
	c.remote.Lock()
	defer c.remote.Unlock()
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	to, err := source.Origin(ctx)
	if err != nil {
		return err
	}
	if err := c.sendLFS(ctx, to, moves...); err != nil {
		return err
	}
	args := []string{"push", "--porcelain"}
	var refspecs []string
	var notes strings.Builder
	for _, m := range moves {
		ref := "refs/heads/" + m.Branch
		args, refspecs = append(args, "--force-with-lease="+ref+":"+m.From), append(refspecs, m.To+":"+ref)
		if m.To == "" {
			fmt.Fprintln(&notes, "delete", ref)
		} else {
			fmt.Fprintln(&notes, "update", ref, m.To)
		}
	}
	if filepath.IsAbs(to.URL) {
		// A person's own repository: run none of its hooks, and leave its working folder alone.
		checkedOut := "refuse"
		if moves[0].noFiles {
			checkedOut = "ignore"
		}
		args = append(args, "--receive-pack=git -c core.hooksPath="+os.DevNull+" -c receive.denyCurrentBranch="+checkedOut+" -c receive.autogc=false receive-pack")
	}
	report, err := c.repo("http.extraHeader="+to.Header).Output(ctx, slices.Concat(args, []string{"--", to.URL}, refspecs)...)
	switch refusal := pushRefusal.FindSubmatch(report); {
	case err == nil:
		return c.updateRefs(ctx, notes.String())
	case refusal != nil && lostRace.Match(refusal[3]):
		return Conflictf("%s has just moved", refusal[1])
	case refusal != nil:
		return explainRefusal(string(refusal[3]), remoteRemarks(err))
	case strings.Contains(err.Error(), "returned error: 403"):
		return fmt.Errorf("%w: the hub's credential may not push. %s", forge.ErrForbidden, text.Shorten(remoteRemarks(err), 300))
	}
	return unavailable(errors.Join(err, context.Cause(ctx)))
}
