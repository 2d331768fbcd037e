package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

// submit presses a button once it is enabled, and waits for the notice that answers it.
func (b browser) submit(button, notice string) {
	b.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.disabled", button), "false")
	b.press(button)
	b.sees(".banner.good", notice)
}

// fitsAPhone checks that the page has no markup of other people's, and needs no scrolling sideways.
func (b browser) fitsAPhone() {
	b.Helper()
	b.await(`[innerWidth, document.documentElement.scrollWidth, document.querySelectorAll("main script, main img").length]`, "360,360,0")
}

func TestAPersonLandsWorkThroughTheQueueInABrowser(t *testing.T) {
	t.Parallel()
	const markup = `<script>document.title = "ran"</script><img src=x>`
	s := hubtest.New(t, "")
	repo := forgetest.NewWithFiles(s, config.GitHub, s.DB)
	s.List(repo.Config, "merge_queue: {checks: [ci]}")
	mayFinish := make(chan struct{})
	repo.StartCI(t, forgetest.CIOptions{Judge: func(c forgetest.Commit) error {
		if strings.HasPrefix(c.Branch, "leasehub/queue/") {
			select {
			case <-mayFinish:
			case <-t.Context().Done():
			}
		}
		return nil
	}})
	for _, title := range []string{markup, "Retry uploads"} {
		_, err := repo.Tracker.CreateIssue(t.Context(), forge.NewIssue{Title: title, Labels: []string{queued}})
		s.OK(err)
	}
	serve(s)
	agent, project := s.As(coordinator.Worker), repo.Config.Name
	var entries []string
	for number := 1; number <= 2; number++ {
		claim := agent.Call("claim_issue", `{"number": %d}`, number)
		lease, branch := claim.Get("lease_id"), claim.Get("branch")
		agent.Call("create_branch", `{"lease_id": %q, "branch": %q}`, lease, branch)
		agent.Call("write_file", `{"lease_id": %q, "branch": %q, "path": "%d.txt", "content": "fixed\n"}`, lease, branch, number)
		agent.Call("complete_issue", `{"lease_id": %q, "summary": "Why it is right", "usage": {"cost_usd": 1.25}}`, lease)
		entries = append(entries, fmt.Sprintf("%s-%d", project, agent.AwaitPull(number)))
	}
	second := strings.TrimPrefix(entries[1], project+"-")

	tab := newBrowser(t)
	tab.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(signInLink(s)))
	tab.sees("#nav .count", "2")
	tab.sees("#report", "$2.50 spent")
	tab.sees("#awaiting-review", markup)
	tab.fitsAPhone()
	tab.submit("#pause-"+project+" button", "is paused")

	tab.press(`#nav a[href=inbox]`)
	tab.sees("#pending pre", "Why it is right")
	tab.sees("#pending .added", "+fixed")
	tab.await(`document.querySelector("#pending .facts a")?.href`, "/pull/")
	tab.fitsAPhone()
	tab.do(chromedp.Click(chromedp.CSS("#pending > :first-child .tick")), chromedp.Click(chromedp.CSS("#pending > :last-child .tick")))
	tab.submit("#ticked button", "2 actions are approved")

	tab.do(chromedp.Navigate(s.URL + "/queue"))
	tab.sees(".entries > :nth-child(2) .place", "2")
	tab.submit("#remove-"+entries[1]+" button", "is out of the merge queue")
	tab.submit("#retry-"+entries[1]+" button", "#"+second+" is in the merge queue")
	tab.submit("#resume-"+project+" button", "is running")
	tab.sees("#entry-"+entries[1]+" .check", "ci: pending")
	tab.fitsAPhone()

	tab.press("#entry-" + entries[1] + " a")
	tab.sees("#landing", "Place 2 in the merge queue")
	tab.sees("#landing", "ci: passed")
	tab.sees("main", "$1.25 spent")
	tab.fitsAPhone()

	tab.press("#nav a")
	tab.sees("#landing .count", "2")
	tab.await(`window.loaded = "once"`, "once")
	close(mayFinish)
	tab.sees("#landed .count", "2")
	tab.sees(".queue", "Nothing waits to land")
	tab.await("window.loaded", "once")
	tab.press("#report h2 a")
	tab.sees(".page-report #landed", "0 rounds")
	tab.fitsAPhone()
	agent.Call("read_file", `{"path": "2.txt"}`).Want("content", "fixed\n")
}
