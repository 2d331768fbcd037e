package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func createLabel(t *testing.T, r *forgetest.Repo, name string, exclusive bool) int64 {
	t.Helper()
	label, _, err := r.Gitea.API.CreateLabel(r.Config.Owner, r.Config.Repo, sdk.CreateLabelOption{Name: name, Color: "#ff0000", Exclusive: exclusive})
	must(t, err)
	return label.ID
}

func wantLabels(t *testing.T, tracker forge.IssueTracker, number int, want ...string) {
	t.Helper()
	issue, err := tracker.GetIssue(t.Context(), number)
	must(t, err)
	if slices.Sort(issue.Labels); !slices.Equal(issue.Labels, want) {
		t.Errorf("#%d has the labels %q, want %q", number, issue.Labels, want)
	}
}

func TestAddingAKnownLabelTakesOneRequest(t *testing.T) {
	r, client := setUp(t)
	first, second := r.Open(t), r.Open(t)
	must(t, client.AddLabel(t.Context(), first, "claimed"))
	r.Proxy.Reset()
	must(t, client.AddLabel(t.Context(), second, "claimed"))
	if requests := r.Proxy.Requests(); len(requests) != 1 {
		t.Errorf("made the requests %v", requests)
	}
}

func TestOneLabelReplacesAnotherWithoutARead(t *testing.T) {
	r, client := setUp(t)
	testenv.Eventually(t, func() error { // An issue's labels are remembered only for a moment, which a busy machine may miss.
		number := r.Open(t, "queued", "bug")
		must(t, client.AddLabel(t.Context(), number, "claimed"))
		r.Proxy.Reset()
		must(t, client.RemoveLabel(t.Context(), number, "queued"))
		requests := r.Proxy.Requests()
		if wantLabels(t, client, number, "bug", "claimed"); len(requests) != 1 {
			return fmt.Errorf("made the requests %v", requests)
		}
		return nil
	})
}

func TestALabelThatCameAfterTheLastAddIsRemovedToo(t *testing.T) {
	r, client := setUp(t)
	number, late := r.Open(t), createLabel(t, r, "late", false)
	must(t, client.AddLabel(t.Context(), number, "claimed"))
	_, _, err := r.Gitea.API.AddIssueLabels(r.Config.Owner, r.Config.Repo, int64(number), sdk.IssueLabelsOption{Labels: []int64{late}})
	must(t, err)
	must(t, client.RemoveLabel(t.Context(), number, "late"))
	wantLabels(t, client, number, "claimed")
}

func TestALabelDeletedSinceItWasCachedIsMadeAgain(t *testing.T) {
	r, client := setUp(t)
	number := r.Open(t)
	for _, use := range []func() error{
		func() error { return client.AddLabel(t.Context(), number, "claimed") },
		func() error {
			created, err := client.CreateIssue(t.Context(), forge.NewIssue{Title: "new", Labels: []string{"claimed"}})
			number = created.Number
			return err
		},
	} {
		must(t, client.AddLabel(t.Context(), number, "claimed"))
		labels, _, err := r.Gitea.API.ListRepoLabels(r.Config.Owner, r.Config.Repo, sdk.ListLabelsOptions{})
		must(t, err)
		must(t, errOf(r.Gitea.API.DeleteLabel(r.Config.Owner, r.Config.Repo, labels[0].ID)))

		must(t, use())
		wantLabels(t, r.Tracker, number, "claimed")
	}
}

func TestALabelRenamedSinceItWasCachedIsLeftAlone(t *testing.T) {
	r, client := setUp(t)
	id := createLabel(t, r, "claimed", false)
	bare, bearer := r.Open(t), r.Open(t, "claimed")
	reader := r.Client(t)
	must(t, errOf(client.ListLabels(t.Context())))
	must(t, errOf(reader.ListLabels(t.Context())))
	_, _, err := r.Gitea.API.EditLabel(r.Config.Owner, r.Config.Repo, id, sdk.EditLabelOption{Name: new("taken")})
	must(t, err)

	must(t, client.AddLabel(t.Context(), bare, "claimed"))
	wantLabels(t, r.Tracker, bare, "claimed")

	wantLabels(t, reader, bearer, "taken")
	must(t, reader.AddLabel(t.Context(), bearer, "claimed"))
	wantLabels(t, r.Tracker, bearer, "claimed", "taken")
}

func TestAnAddThatGiteaIgnoresIsAnError(t *testing.T) {
	r, client := setUp(t)
	createLabel(t, r, "claimed", false)
	r.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, forward http.Handler) {
		if req.Method == http.MethodPost {
			fmt.Fprint(w, "[]")
			return
		}
		forward.ServeHTTP(w, req)
	})
	if err := client.AddLabel(t.Context(), r.Open(t), "claimed"); !errors.Is(err, forge.ErrRejected) {
		t.Errorf("got %v, want ErrRejected", err)
	}
}

func TestRemovingALabelRemovesItsNamesakes(t *testing.T) {
	r, client := setUp(t)
	ids := []int64{createLabel(t, r, "queued", false)}
	must(t, errOf(client.ListLabels(t.Context())))
	ids = append(ids, createLabel(t, r, "queued", false), createLabel(t, r, "Queued", false))
	number := r.Open(t, "bug")
	_, _, err := r.Gitea.API.AddIssueLabels(r.Config.Owner, r.Config.Repo, int64(number), sdk.IssueLabelsOption{Labels: ids})
	must(t, err)
	wantLabels(t, client, number, "Queued", "bug", "queued")

	must(t, client.RemoveLabel(t.Context(), number, "queued"))
	wantLabels(t, client, number, "bug")
}

func TestRemovingALabelThatAnExclusiveOneDisplacedIsNoError(t *testing.T) {
	r, client := setUp(t)
	createLabel(t, r, "status/queued", true)
	createLabel(t, r, "status/claimed", true)
	number := r.Open(t, "status/queued")
	must(t, client.AddLabel(t.Context(), number, "status/claimed"))
	wantLabels(t, client, number, "status/claimed")
	must(t, client.RemoveLabel(t.Context(), number, "status/queued"))
}

func TestAnOrganisationsLabelIsUsedNotCopied(t *testing.T) {
	t.Parallel()
	server := forgetest.NewGitea(t)
	user, _ := server.CreateUser(t, "read:issue")
	org := user + "-org"
	_, _, err := server.API.AdminCreateOrg(user, sdk.CreateOrgOption{Name: org})
	must(t, err)
	_, _, err = server.API.CreateOrgLabel(org, sdk.CreateOrgLabelOption{Name: "Shared", Color: "ff0000"})
	must(t, err)
	server.CreateRepo(t, org, "api")
	client := connect(t, server, server.Token, org, "api")

	issue, err := client.CreateIssue(t.Context(), forge.NewIssue{Title: "new"})
	must(t, err)
	must(t, client.AddLabel(t.Context(), issue.Number, "shared"))
	wantLabels(t, client, issue.Number, "Shared")
	if labels, err := client.ListLabels(t.Context()); err != nil || !slices.Equal(labels, []string{"Shared"}) {
		t.Errorf("ListLabels = %q, %v", labels, err)
	}
	must(t, client.RemoveLabel(t.Context(), issue.Number, "shared"))
	wantLabels(t, client, issue.Number)
}
