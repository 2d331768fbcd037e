package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// night is a hub with a merge queue, an agent that does as it is told, and an admin.
type night struct {
	*hubtest.Site
	hub          *process
	repo         *forgetest.Repo
	agent, admin *hubtest.Client
	reworks      []string // the reason of each
}

const (
	unattended = "policy: {tiers: {merge_pr: 2}}"
	// nightVerify is judgeNight as a command.
	nightVerify = `verify: '! grep BUG *.txt && for f in call_*; do cmp $f lib.txt || exit 1; done'`
)

// judgeNight passes a tree in which no file has a bug, and every caller uses the library's name.
func judgeNight(c forgetest.Commit) error {
	for path, content := range c.Files {
		if strings.Contains(content, "BUG") {
			return fmt.Errorf("%s has a BUG", path)
		}
		if strings.HasPrefix(path, "call_") && content != c.Files["lib.txt"] {
			return fmt.Errorf("%s calls a name that lib.txt lacks", path)
		}
	}
	return nil
}

func newNightRepo(s *hubtest.Site, kind config.Forge) *forgetest.Repo {
	repo := forgetest.NewWithFiles(s, kind, s.DB)
	repo.Commit(s, "main", map[string]string{"lib.txt": "old\n", "call_a.txt": "old\n", "list.txt": "first\n"})
	return repo
}

func startNight(s *hubtest.Site, repo *forgetest.Repo, keys ...string) *night {
	s.Settings = strings.Replace(s.Settings, "200ms", "500ms", 1)
	s.List(repo.Config, keys...)
	n := &night{Site: s, repo: repo}
	n.serve()
	return n
}

// serve starts the hub, at a new address.
func (n *night) serve() {
	n.hub = serve(n.Site)
	n.agent, n.admin = n.As(coordinator.Worker), n.As(coordinator.Admin)
}

// begin queues an issue for each script, and has every one of them begun from the same commit.
func (n *night) begin(scripts ...string) (issues []int, clones []*hubtest.Clone) {
	for _, script := range scripts {
		number := n.repo.Open(n, queued)
		clone := n.agent.Clone(n.agent.Call("claim_issue", `{"number": %d}`, number))
		clone.Run(script + "; git add --all; git commit -qm 'Do the work'")
		issues, clones = append(issues, number), append(clones, clone)
	}
	return issues, clones
}

// handIn pushes and completes, and returns the refusal of a verify command if there is one.
func (n *night) handIn(clone *hubtest.Clone) error {
	clone.Push()
	for {
		done, err := n.agent.Try("complete_issue", `{"lease_id": %q, "usage": {"cost_usd": 1.5}}`, clone.Lease)
		if err != nil || done.Get("status").String() == "completed" {
			return err
		}
	}
}

const mend = `sed -i '/^[<=>]\{7\}/d; s/BUG/fine/' *.txt; for f in call_*; do cp lib.txt $f; done; git add --all; git commit -qm Mend --allow-empty`

func (n *night) complete(clone *hubtest.Clone) {
	err := n.handIn(clone)
	if err != nil && strings.HasPrefix(err.Error(), "verify_failed") {
		n.reworks = append(n.reworks, "verify_failed")
		clone.Run(mend)
		err = n.handIn(clone)
	}
	n.OK(err)
}

// rework does what one claim asks for, if there is one.
func (n *night) rework() {
	claim := n.agent.Call("request_work", `{"wait_seconds": 1}`)
	if claim.Get("status").String() != "claimed" {
		return
	}
	reason := claim.Get("rework.reason").String()
	switch n.reworks = append(n.reworks, reason); reason {
	case "conflict":
		claim.Want("rework.paths", `["list.txt"]`)
	case "checks_failed":
		claim.Want("rework.check", "ci").Mentions("rework.url", "http").Mentions("rework.log", ".txt")
	default:
		claim.Want("rework.reason", "verify_failed").Mentions("rework.log", ".txt")
	}
	clone := n.agent.Clone(claim)
	for _, command := range claim.Get("rework.commands").Array() {
		if out, err := clone.Try(command.String()); err != nil && !strings.Contains(out, "CONFLICT") {
			n.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	clone.Run(mend)
	n.complete(clone)
}

// workUntilLanded reworks what comes back until so many issues have landed, and returns the report.
func (n *night) workUntilLanded(issues int) hubtest.Result {
	n.Helper()
	for landed, since := int64(0), time.Now(); ; n.rework() {
		report := n.admin.Call("get_report", `{}`)
		switch now := report.Get("landed.#").Int(); {
		case now == int64(issues):
			return report
		case now > landed:
			landed, since = now, time.Now()
		// A busy Gitea can keep the queue waiting long enough for that to be listed, with no issue.
		case report.Get("needs_you.#(issue_number>0)").Exists() || time.Since(since) > 5*time.Minute:
			n.Fatalf("the night has stalled: %s", report)
		}
	}
}

func (n *night) wantGreenHistory() []forgetest.Commit {
	n.Helper()
	history := n.repo.History(n, "main")
	for _, commit := range history {
		if err := judgeNight(commit); err != nil {
			n.Errorf("%s on main is red: %v", commit.ID, err)
		}
	}
	return history
}

func (n *night) wantOnlyMain() {
	n.Helper()
	testenv.Eventually(n, func() error {
		left, err := n.repo.Reader.ListBranches(n.Context())
		if len(left) > 1 {
			return fmt.Errorf("these branches are left: %v", left)
		}
		return err
	})
}

// collidingScripts is eleven that are independent, five that append to one file, two that fail
// at first, and a rename with a new caller of the old name.
func collidingScripts() (scripts []string) {
	for i := range 11 {
		scripts = append(scripts, fmt.Sprintf("echo work >own_%d.txt", i))
	}
	for i := range 5 {
		scripts = append(scripts, fmt.Sprintf("echo line %d >>list.txt", i))
	}
	scripts = append(scripts, "echo BUG >bad_1.txt", "echo BUG >bad_2.txt", "echo new | tee lib.txt >call_a.txt", "echo old >call_b.txt")
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(scripts), func(i, j int) { scripts[i], scripts[j] = scripts[j], scripts[i] })
	return scripts
}

func (n *night) twentyIssues(midway func()) {
	issues, clones := n.begin(collidingScripts()...)
	for i, clone := range clones {
		if n.complete(clone); i == len(clones)/2 && midway != nil {
			midway()
		}
	}

	report := n.workUntilLanded(len(issues))
	n.Logf("reworks: %v", n.reworks)
	if len(n.reworks) > 9 {
		n.Errorf("%d reworks, want at most 9", len(n.reworks))
	}
	n.wantAllLanded(issues, report)
}

// wantAllLanded checks the morning after collidingScripts.
func (n *night) wantAllLanded(issues []int, report hubtest.Result) {
	n.Helper()
	history := n.wantGreenHistory()
	if files := history[len(history)-1].Files; len(history) != 2+len(issues) || strings.Count(files["list.txt"], "line") != 5 || len(files) != 4+11+2+1 {
		n.Errorf("main has %d commits, and ends with %v", len(history), files)
	}
	report.Want("needs_you.#", "0").Want("awaiting_review.#", "0")
	if got, want := report.Get("cost_usd").Float(), 1.5*float64(len(issues)); got < want {
		n.Errorf("cost_usd = %v, want at least %v", got, want)
	}
	for _, number := range issues {
		testenv.Eventually(n, func() error {
			if n.repo.Issue(n, number).Open {
				return fmt.Errorf("#%d is open", number)
			}
			return nil
		})
	}
	n.wantOnlyMain()
}

func TestANightOfTwentyIssuesLandsThemAllOnAGreenBranch(t *testing.T) {
	t.Parallel()
	for kind, method := range map[config.Forge]string{config.Gitea: "squash", config.GitHub: "merge"} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := hubtest.New(t, "")
			repo := newNightRepo(s, kind)
			repo.StartCI(t, forgetest.CIOptions{Judge: judgeNight, Branches: branches.InQueue})
			startNight(s, repo, unattended, "merge_queue: {checks: [ci], method: "+method+"}").twentyIssues(nil)
		})
	}
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		s := hubtest.New(t, "")
		s.Settings += "sandbox: {bubblewrap: " + testenv.Bubblewrap(s) + "}\n"
		startNight(s, newNightRepo(s, config.Local), unattended, nightVerify, "merge_queue: {method: squash}").twentyIssues(nil)
	})
	t.Run("two hubs", func(t *testing.T) {
		t.Parallel()
		database := storetest.PostgresURL(t)
		s := hubtest.New(t, database)
		repo := newNightRepo(s, config.GitHub)
		repo.StartCI(t, forgetest.CIOptions{Judge: judgeNight, Branches: branches.InQueue})
		keys := []string{unattended, "merge_queue: {checks: [ci]}"}
		leader := startNight(s, repo, keys...)
		testenv.Eventually(t, func() error { return leader.hub.logged("this_hub_leads=true") })
		// The agents use the other hub, which takes the queue over when the first one dies.
		startNight(hubtest.New(t, database), repo, keys...).twentyIssues(leader.hub.kill)
	})
}

func TestGiteasBranchProtectionIsKeptTo(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, rules forge.MergeRules, keys ...string) (*night, *forgetest.CI) {
		t.Parallel()
		s := hubtest.New(t, "")
		repo := newNightRepo(s, config.Gitea)
		repo.Protect(t, rules)
		repo.AsWriter(t)
		ci := repo.StartCI(t, forgetest.CIOptions{Judge: judgeNight})
		return startNight(s, repo, keys...), ci
	}
	t.Run("required checks", func(t *testing.T) {
		n, _ := start(t, forge.MergeRules{RequiredChecks: []string{"c*"}, Methods: []forge.MergeMethod{forge.Squash}}, unattended, "merge_queue: true")
		_, clones := n.begin("echo work >a.txt", "echo BUG >b.txt")
		for _, clone := range clones {
			n.complete(clone)
		}
		n.workUntilLanded(2)
		if n.wantGreenHistory(); !slices.Equal(n.reworks, []string{"checks_failed"}) {
			t.Errorf("reworks = %v, want one for the failed check", n.reworks)
		}
	})
	t.Run("approvals", func(t *testing.T) {
		n, _ := start(t, forge.MergeRules{RequiredApprovals: 1}, unattended, "merge_queue: {checks: [ci]}")
		_, clones := n.begin("echo work >a.txt")
		n.complete(clones[0])
		pull := n.admin.AwaitPull(1)
		n.admin.Await("awaiting_review.0.reason", "it has 0 of the 1 approvals that the forge requires", "get_report", `{}`)
		n.repo.ApprovePullRequest(t, pull)
		n.workUntilLanded(1)
	})
	t.Run("up to date", func(t *testing.T) {
		// A writer is not told of this rule. The admin's approvals must outlast the hub's updates.
		n, ci := start(t, forge.MergeRules{RequiredChecks: []string{"ci"}, UpToDate: true}, "merge_queue: true")
		_, clones := n.begin("echo work >a.txt", "echo work >b.txt")
		n.repo.Commit(t, "main", map[string]string{"person.txt": "work\n"})
		for _, clone := range clones {
			n.complete(clone)
		}
		n.admin.Await("total", "2", "list_actions", `{"status": "pending"}`)
		for _, id := range n.admin.Call("list_actions", `{"status": "pending"}`).Get("actions.#.action_id").Array() {
			n.admin.Call("approve_action", `{"action_id": %q}`, id.String()).Want("status", "done")
		}
		n.workUntilLanded(2)
		n.admin.Call("list_actions", `{}`).Want("total", "2")
		if updated := slices.DeleteFunc(ci.Runs(), func(c forgetest.Commit) bool { return branches.Issue(c.Branch) == 0 }); len(updated) < 3 || len(n.reworks) > 0 {
			t.Errorf("CI ran on the issues' branches at %v, with the reworks %v; want the hub to have updated them", updated, n.reworks)
		}
		n.wantOnlyMain()
	})
}
