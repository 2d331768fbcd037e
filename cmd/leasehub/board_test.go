package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// browser is a tab of headless Chromium.
type browser struct {
	testing.TB
	tab context.Context
}

func newBrowser(t testing.TB) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Chromium(t)), chromedp.WSURLReadTimeout(2*time.Minute), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium's own sandbox refuses root.
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 10*time.Minute)
	t.Cleanup(stop)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)
	tab, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, tab}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.tab, steps...); err != nil {
		b.Fatal(err)
	}
}

// await waits until a script's value has the words, across any navigation. The page is then
// loaded, so that no late stylesheet moves what is clicked next.
func (b browser) await(script, words string) {
	b.Helper()
	testenv.Eventually(b, func() error {
		value, err := chromedp.Run(b.tab, chromedp.Evaluate[string](`document.readyState == "complete" ? String(`+script+`) : ""`))
		if err == nil && !strings.Contains(value, words) {
			err = fmt.Errorf("%s is %q, want %q in it", script, value, words)
		}
		return err
	})
}

func (b browser) sees(selector, words string) {
	b.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.textContent", selector), words)
}

// press works a link or a button by keyboard.
func (b browser) press(selector string) {
	b.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent("\r"))
}

func signInLink(s *hubtest.Site) string {
	s.Helper()
	link, err := exec.Command(binary, "open", "--config", s.ConfigPath).Output()
	s.OK(err)
	return strings.TrimSpace(string(link))
}

func TestAPersonWatchesAndDecidesInABrowser(t *testing.T) {
	t.Parallel()
	const title = `<script>document.title = "ran"</script><img src=x>`
	b := newRig(hubtest.New(t, ""), config.Gitea, "")
	_, err := b.repo.Tracker.CreateIssue(t.Context(), forge.NewIssue{Title: title, Labels: []string{"status:queued"}})
	b.OK(err)

	tab := newBrowser(t)
	tab.do(chromedp.Navigate(signInLink(b.Site)))
	tab.sees(".is-ready .card", title)
	tab.await(`window.loaded = "once"`, "once")
	b.agent.Call("request_work", `{"worker_id": "night-owl"}`).Want("status", "claimed")
	tab.sees(".is-claimed .card", "night-owl")
	tab.await(`[window.loaded, document.querySelectorAll(".is-ready .card, main script, main img").length]`, "once,0")

	pull := b.repo.OpenPullRequest(t)
	b.agent.Await("mergeable", "yes", "get_pr", `{"number": %d}`, pull)
	b.agent.Call("merge_pr", `{"number": %d}`, pull).Want("status", "confirmation_required")
	tab.sees("#nav .count", "1")
	tab.press(`#nav a[href=inbox]`)
	tab.sees("#pending pre", "Head commit: ")
	tab.press(`#pending .primary`)
	tab.sees(".banner.good", "Done: Merge")
	if merged, err := b.repo.Pulls.GetPullRequest(t.Context(), pull); err != nil || merged.State != forge.PullMerged {
		t.Fatalf("the pull request is %+v, %v", merged, err)
	}

	_, letThrough := b.startGated(`echo '<b>later</b>'; (sleep 2; echo meanwhile) & echo "told $(leasehub ask 'Which way?')" | tee new.txt; sleep 600`)
	tab.do(chromedp.Navigate(b.URL + "/run?id=" + b.run))
	tab.sees("#log", "started")
	letThrough()
	tab.sees("#log", "<b>later</b>")
	tab.sees("form[action=answer]", "Which way?")
	tab.do(chromedp.SendKeys(chromedp.CSS("form[action=answer] textarea"), "north"))
	tab.sees("#log", "meanwhile") // What was typed outlasts an update.
	tab.press("form[action=answer] button")
	tab.sees("#log", "told north")
	tab.press(`a[href$="tab=diff"]`)
	tab.sees(".diff .added", "+told north")
	tab.press("#heading .danger")
	tab.sees(".rows", "autopsy D-03")
}
