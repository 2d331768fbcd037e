package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"

	"github.com/leasehub/leasehub/internal/code/worktree"
)

// folder is the part of the runners' folder that one runner has to itself:
//
//	logs/PROJECT-ISSUE-TIME.log         every runner's logs, one an attempt
//	N/repos/KEY.git                     the cache from which clones borrow their objects
//	N/clones/PROJECT-ISSUE-TIME/work    a clone, with the agent's other folders beside it
//
// N is the lowest number that no running runner has, so a runner that is started again
// finds its cache.
type folder struct {
	top, own string
	lock     *flock.Flock
	copies   worktree.Copies
	// fetching makes each attempt fetch for itself, as the hub shows a holder its own branch.
	fetching sync.Mutex
}

func openFolder(dir string) (*folder, error) {
	top, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{top: top}
	if err := os.MkdirAll(f.logs(), 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --dir", err)
	}
	for n := 1; ; n++ {
		f.own = filepath.Join(top, strconv.Itoa(n))
		f.lock, f.copies.Dir = flock.New(f.own+".lock"), filepath.Join(f.own, "repos")
		if locked, err := f.lock.TryLock(); err != nil {
			return nil, fmt.Errorf("locking %s: %w", f.lock.Path(), err)
		} else if locked {
			return f, os.MkdirAll(f.clones(), 0o700)
		}
	}
}

func (f *folder) logs() string   { return filepath.Join(f.top, "logs") }
func (f *folder) clones() string { return filepath.Join(f.own, "clones") }

// homeIn returns the agent's home in an attempt's folder. It may hold a login, and so is never kept.
func homeIn(attempt string) string { return filepath.Join(attempt, "home") }

// leftClones counts the clones of attempts that could not save their work, or were killed.
func (f *folder) leftClones() (int, error) {
	left, err := os.ReadDir(f.clones())
	for _, attempt := range left {
		err = errors.Join(err, worktree.Remove(homeIn(filepath.Join(f.clones(), attempt.Name()))))
	}
	return len(left), err
}
