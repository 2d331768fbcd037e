package forgetest

import (
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/internal/testing/fakegithub"
)

// CommentAsStranger has someone who may only read a public repository comment on an issue.
func (r *Repo) CommentAsStranger(t testing.TB, number int, body string) {
	t.Helper()
	if r.onGitHub(t, "authors") {
		r.GitHub.Comment(number, fakegithub.Stranger, body)
		return
	}
	_, stranger := r.Gitea.createPerson(t)
	_, _, err := stranger.CreateIssueComment(r.Config.Owner, r.Config.Repo, int64(number), sdk.CreateIssueCommentOption{Body: body})
	must(t, err)
}
