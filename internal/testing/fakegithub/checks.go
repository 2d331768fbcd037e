package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A check is the latest result of a check run or of a status.
type check struct {
	repo         *Repo
	id           int64
	isRun, isJob bool
	run          *WorkflowRun // of a job
	commit, name string
	result       string
	summary      *string
	log          string
	at           time.Time
}

// SetCheckRun reports a check run on a commit. The result is one of GitHub's
// conclusions, or "pending" for a run that has none yet.
func (r *Repo) SetCheckRun(commit, name, result string) {
	r.setCheck(check{isRun: true, commit: commit, name: name, result: result})
}

// SetStatus reports a status on a commit: error, failure, pending or success.
func (r *Repo) SetStatus(commit, name, state string) {
	r.setCheck(check{commit: commit, name: name, result: state})
}

func (r *Repo) setCheck(latest check) {
	r.Server.locked(func() { r.putCheck(latest) })
}

func (r *Repo) putCheck(latest check) check {
	latest.repo, latest.id, latest.at = r, r.Server.newID(), r.Server.now()
	if latest.isJob && latest.run == nil {
		latest.run = r.usualRun(latest.commit)
	}
	r.checks = append(slices.DeleteFunc(r.checks, func(c check) bool {
		apart := c.run != latest.run && (c.run != nil && !c.run.followsJobs || latest.run != nil && !latest.run.followsJobs)
		return !apart && c.isRun == latest.isRun && c.commit == latest.commit && c.name == latest.name
	}), latest)
	return latest
}

func (r *Repo) checksOf(commit string, runs bool) []check {
	return slices.DeleteFunc(slices.Clone(r.checks), func(c check) bool { return c.isRun != runs || c.commit != commit })
}

func listCheckRuns(c *call) reply {
	commit, ok := c.repo.git().peel(c.PathValue("sha"), "commit")
	if !ok {
		return noCommit(c.PathValue("sha"))
	}
	all := c.repo.checksOf(commit, true)
	page, link := pageOf(c, all)
	out := respond(http.StatusOK, checkRunsJSON{TotalCount: len(all), CheckRuns: wireAll(page, check.wireRun)})
	out.link = link
	return out
}

func getCombinedStatus(c *call) reply {
	commit, ok := c.repo.git().peel(c.PathValue("sha"), "commit")
	if !ok {
		return notFound
	}
	all := c.repo.checksOf(commit, false)
	page, link := pageOf(c, all)
	api := c.repo.apiURL() + "/commits/" + commit
	out := respond(http.StatusOK, combinedStatusJSON{
		State:      combine(all),
		SHA:        commit,
		TotalCount: len(all),
		Statuses:   wireAll(page, check.wireStatus),
		Repository: c.repo.wire(),
		CommitURL:  api,
		URL:        api + "/status",
	})
	out.link = link
	return out
}

func combine(statuses []check) string {
	some := func(state string) bool {
		return slices.ContainsFunc(statuses, func(c check) bool { return c.result == state })
	}
	switch {
	case some("error") || some("failure"):
		return "failure"
	case some("pending") || len(statuses) == 0:
		return "pending"
	}
	return "success"
}

type checkRunsJSON struct {
	TotalCount int            `json:"total_count"`
	CheckRuns  []checkRunJSON `json:"check_runs"`
}

type checkRunJSON struct {
	identity
	Name         string        `json:"name"`
	HeadSHA      string        `json:"head_sha"`
	Status       string        `json:"status"`
	Conclusion   *string       `json:"conclusion"`
	StartedAt    time.Time     `json:"started_at"`
	CompletedAt  *time.Time    `json:"completed_at"`
	HTMLURL      string        `json:"html_url"`
	DetailsURL   null          `json:"details_url"`
	ExternalID   null          `json:"external_id"`
	CheckSuite   *suiteJSON    `json:"check_suite"`
	App          *appJSON      `json:"app"`
	Output       runOutputJSON `json:"output"`
	PullRequests [0]null       `json:"pull_requests"`
}

type suiteJSON struct {
	ID int64 `json:"id"`
}

type runOutputJSON struct {
	Title            null    `json:"title"`
	Summary          *string `json:"summary"`
	Text             null    `json:"text"`
	AnnotationsCount int     `json:"annotations_count"`
	AnnotationsURL   string  `json:"annotations_url"`
}

func (c check) wireRun() checkRunJSON {
	api := fmt.Sprintf("%s/check-runs/%d", c.repo.apiURL(), c.id)
	out := checkRunJSON{
		identity:  identify(c.id, api),
		Name:      c.name,
		HeadSHA:   c.commit,
		Status:    "in_progress",
		StartedAt: c.at,
		HTMLURL:   fmt.Sprintf("%s/runs/%d", c.repo.htmlURL(), c.id),
		Output:    runOutputJSON{Summary: c.summary, AnnotationsURL: api + "/annotations"},
	}
	if c.isJob {
		out.App, out.CheckSuite = new(c.repo.Server.wireApp(1, actionsSlug)), &suiteJSON{c.run.suite}
	}
	if c.result != "pending" {
		out.Status, out.Conclusion, out.CompletedAt = "completed", &c.result, &c.at
	}
	return out
}

type combinedStatusJSON struct {
	State      string         `json:"state"`
	SHA        string         `json:"sha"`
	TotalCount int            `json:"total_count"`
	Statuses   []statusJSON   `json:"statuses"`
	Repository repositoryJSON `json:"repository"`
	CommitURL  string         `json:"commit_url"`
	URL        string         `json:"url"`
}

type statusJSON struct {
	identity
	Context     string    `json:"context"`
	State       string    `json:"state"`
	TargetURL   string    `json:"target_url"`
	Description *string   `json:"description"`
	AvatarURL   null      `json:"avatar_url"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

func (c check) wireStatus() statusJSON {
	return statusJSON{
		identity:    identify(c.id, c.repo.apiURL()+"/statuses/"+c.commit),
		Context:     c.name,
		State:       c.result,
		Description: c.summary,
		TargetURL:   fmt.Sprintf("https://ci.example.com/runs/%d", c.id),
		CreatedAt:   c.at,
		UpdatedAt:   c.at,
	}
}
