package fakegithub

import (
	"cmp"
	"fmt"
)

// ForkRefs is where [Repo.Git] keeps the branches of the fork. The git endpoint hides them.
const ForkRefs = "refs/fork/"

// OpenForkPullRequest has Stranger propose a branch below ForkRefs for main, and
// returns the number.
func (r *Repo) OpenForkPullRequest(title, branch string) (number int) {
	r.Server.locked(func() {
		p := &pull{issue: r.open(title, Stranger), head: branch, base: "main", fromFork: true}
		p.isPull, number = true, p.number
		p.follow()
		r.pulls = append(r.pulls, p)
	})
	return number
}

// Pushed tells the server of a ref that was moved through [Repo.Git], so that its pull request lists as updated.
func (r *Repo) Pushed(ref string) {
	r.Server.locked(func() {
		for _, p := range r.pulls {
			if p.closed == nil && p.headRef() == ref {
				p.touch()
			}
		}
	})
}

func (p *pull) headRef() string {
	if p.fromFork {
		return ForkRefs + p.head
	}
	return "refs/heads/" + p.head
}

// publishPullRefs brings every refs/pull/N/head up to date. It follows the branch of
// an open pull request, and stays at the last head of a closed one.
func (r *Repo) publishPullRefs() {
	if len(r.pulls) == 0 {
		return
	}
	tips := r.git().tips()
	var updates []byte
	for _, p := range r.pulls {
		name, head := fmt.Sprintf("refs/pull/%d/head", p.number), p.headCommit
		if p.closed == nil {
			head = cmp.Or(tips[p.headRef()], head)
		}
		if tips[name] != head {
			updates = fmt.Appendf(updates, "update %s %s\n", name, head)
		}
	}
	if len(updates) > 0 {
		r.git().feed(updates, "update-ref", "--stdin")
	}
}

// closeOrphans closes the pull requests whose branch has been deleted.
func (r *Repo) closeOrphans() {
	tips := r.git().tips()
	for _, p := range r.pulls {
		if p.closed == nil && tips[p.headRef()] == "" {
			p.close()
		}
	}
}
