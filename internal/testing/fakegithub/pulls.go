package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// GitHub's limits on what it shows of a pull request.
const (
	maxListedFiles = 3000
	maxDiffFiles   = 300
)

// A pull is an issue with two branches.
//
// GitHub follows a push and looks for conflicts in the background. Here that work
// is done just after each read of the pull request, so the first read after a push
// shows the old head, and the first after its creation no verdict.
type pull struct {
	*issue
	head, base             string
	headCommit, baseCommit string
	draft, fromFork        bool
	mergeable              *bool
	files                  []changedFile
	mergeCommit            string
	reviews                []*review
	lineComments           []lineComment
}

type changedFile struct {
	path, formerPath     string
	additions, deletions int
}

// ClosePullRequest closes a pull request without merging it.
func (r *Repo) ClosePullRequest(number int) { r.change(number, (*issue).close) }

// follow brings an open pull request up to date with its branches.
func (p *pull) follow() {
	if p.closed != nil {
		return
	}
	git := p.repo.git()
	tips := git.tips(p.headRef(), "refs/heads/"+p.base)
	head, base := cmp.Or(tips[p.headRef()], p.headCommit), cmp.Or(tips["refs/heads/"+p.base], p.baseCommit)
	if head == p.headCommit && base == p.baseCommit {
		return
	}
	if head != p.headCommit {
		p.touch()
		p.dequeue()
	}
	p.headCommit, p.baseCommit, p.mergeable, p.files = head, base, nil, nil
	records := git.records("diff", "--find-renames", "--numstat", "-z", base+"..."+head, "--")
	for i := 0; i < len(records); i++ {
		fields := strings.SplitN(records[i], "\t", 3)
		file := changedFile{path: fields[2], additions: int(integer(fields[0])), deletions: int(integer(fields[1]))}
		if file.path == "" { // a rename, whose names follow
			file.formerPath, file.path = records[i+1], records[i+2]
			i += 2
		}
		p.files = append(p.files, file)
	}
}

// onPull resolves the pull request in the path.
func onPull(next func(*call, *pull) reply) handler {
	return func(c *call) reply {
		for _, p := range c.repo.pulls {
			if int64(p.number) == integer(c.PathValue("number")) {
				return next(c, p)
			}
		}
		return notFound
	}
}

func getPull(c *call, p *pull) reply {
	if c.accepts("diff") {
		if len(p.files) > maxDiffFiles {
			return failure(http.StatusNotAcceptable, fmt.Sprintf("Sorry, the diff exceeded the maximum number of files (%d).", maxDiffFiles))
		}
		return respondAs("diff", p.repo.git().diff(p.baseCommit, p.headCommit))
	}
	if p.closed == nil && p.repo.git().branch(p.base) != p.baseCommit {
		p.mergeable = nil
	}
	out := respond(http.StatusOK, p.wireInFull())
	if p.follow(); p.closed == nil && p.mergeable == nil {
		_, clean := p.repo.git().merge(p.baseCommit, p.headCommit)
		p.mergeable = &clean
	}
	return out
}

func listPulls(c *call) reply {
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	found := slices.DeleteFunc(slices.Clone(c.repo.pulls), func(p *pull) bool { return state != "all" && state != p.state() })
	query := c.URL.Query()
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(found, func(a, b *pull) int { return a.updated.Compare(b.updated) })
	}
	// Only the order of creation runs latest first unless asked.
	if direction := query.Get("direction"); direction == "desc" || (direction == "" && query.Get("sort") != "updated") {
		slices.Reverse(found)
	}
	return pageByNumber(c, found, (*pull).wire)
}

func listPullFiles(c *call, p *pull) reply {
	return pageByNumber(c, p.files[:min(len(p.files), maxListedFiles)], p.wireFile)
}

func createPull(c *call) reply {
	var req struct {
		Title string `json:"title"`
		Body  string `json:"body"`
		Head  string `json:"head"`
		Base  string `json:"base"`
		Draft bool   `json:"draft"`
	}
	if json.Unmarshal(c.body, &req) != nil {
		return malformed
	}
	git := c.repo.git()
	switch head, base := git.branch(req.Head), git.branch(req.Base); {
	case strings.TrimSpace(req.Title) == "":
		return invalid("PullRequest", "title", "missing_field")
	case head == "":
		return invalid("PullRequest", "head", "invalid")
	case base == "":
		return invalid("PullRequest", "base", "invalid")
	case git.isAncestor(head, base):
		return invalidBecause("PullRequest", fmt.Sprintf("No commits between %s and %s", req.Base, req.Head))
	case c.repo.hasOpenPull(req.Head, req.Base):
		return invalidBecause("PullRequest", fmt.Sprintf("A pull request already exists for %s:%s.", c.repo.owner, req.Head))
	}
	p := &pull{issue: c.repo.open(req.Title, c.account.login), head: req.Head, base: req.Base, draft: req.Draft}
	p.isPull, p.body = true, req.Body
	p.follow()
	c.repo.pulls = append(c.repo.pulls, p)
	return respond(http.StatusCreated, p.wireInFull())
}

func (r *Repo) hasOpenPull(head, base string) bool {
	return slices.ContainsFunc(r.pulls, func(p *pull) bool { return p.closed == nil && !p.fromFork && p.head == head && p.base == base })
}

// editPull changes only the state.
func editPull(c *call, p *pull) reply {
	var req struct {
		State string `json:"state"`
	}
	if json.Unmarshal(c.body, &req) != nil {
		return malformed
	}
	switch {
	case req.State == "closed":
		p.close()
	case req.State == "open" && p.closed != nil:
		if reason := p.whyStayClosed(); reason != "" {
			return invalidBecause("PullRequest", "state cannot be changed. "+reason)
		}
		p.closed = nil
		p.touch()
	}
	return respond(http.StatusOK, p.wireInFull())
}

func (p *pull) whyStayClosed() string {
	git := p.repo.git()
	switch head := git.tips()[p.headRef()]; {
	case p.mergeCommit != "":
		return "The pull request has been merged."
	case head == "":
		return fmt.Sprintf("The %s branch has been deleted.", p.head)
	case !git.isAncestor(p.headCommit, head):
		return fmt.Sprintf("The %s branch was force-pushed or recreated.", p.head)
	case p.repo.hasOpenPull(p.head, p.base):
		return fmt.Sprintf("There is already an open pull request from %s to %s.", p.head, p.base)
	}
	return ""
}

func mergePull(c *call, p *pull) reply {
	var req struct {
		Head   string `json:"sha"`
		Method string `json:"merge_method"`
	}
	if json.Unmarshal(c.body, &req) != nil {
		return malformed
	}
	p.follow()
	tree, clean := c.repo.git().merge(p.baseCommit, p.headCommit)
	switch {
	case req.Head != "" && req.Head != p.headCommit:
		return failure(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case p.draft:
		return failure(http.StatusMethodNotAllowed, "Pull Request is still a draft")
	case p.closed != nil || !clean:
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	method := cmp.Or(req.Method, "merge")
	if reason := p.whyRefused(method); reason != "" {
		return failure(http.StatusMethodNotAllowed, reason)
	}
	if !p.land(tree, method) {
		return failure(http.StatusMethodNotAllowed, "Base branch was modified. Review and try the merge again.")
	}
	return respond(http.StatusOK, mergeJSON{SHA: p.mergeCommit, Merged: true, Message: "Pull Request successfully merged"})
}

// land commits the merged tree, unless the base has moved. It makes one commit for a
// rebase, as for a squash.
func (p *pull) land(tree, method string) bool {
	git, parents := p.repo.git(), []string{p.baseCommit}
	if method == "merge" {
		parents = append(parents, p.headCommit)
	}
	commit := git.commit(tree, fmt.Sprintf("%s (#%d)", p.title, p.number), parents...)
	if _, ok := git.try("update-ref", "refs/heads/"+p.base, commit, p.baseCommit); !ok {
		return false
	}
	p.mergeCommit, p.mergeable = commit, nil
	p.close()
	p.closeIssues()
	return true
}

var closingWords = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)\b`)

// closeIssues closes what a pull request into the default branch says it closes.
func (p *pull) closeIssues() {
	for _, match := range closingWords.FindAllStringSubmatch(p.body, -1) {
		if n := integer(match[1]); p.base == "main" && n >= 1 && n <= int64(len(p.repo.issues)) {
			p.repo.issues[n-1].close()
		}
	}
}
