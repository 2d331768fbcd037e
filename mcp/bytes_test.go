package mcp_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

// editor is a worker who writes to one branch.
type editor struct {
	*hubtest.Client
	site          *hubtest.Site
	repo          *forgetest.Repo
	branch, lease string
}

// onEachBranch runs test on an issue's branch and on another, on each forge, with some files in main.
func onEachBranch(t *testing.T, files map[string]string, test func(e editor)) {
	t.Parallel()
	for _, kind := range forgetest.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := hubtest.New(t, "")
			repo := forgetest.NewWithFiles(s, kind, s.DB)
			main := repo.Commit(s, "main", files)
			repo.Open(s, "status:queued")
			s.List(repo.Config)
			s.Start()
			agent := s.As(worker)
			claim := agent.Call("claim_issue", `{"number": 1}`)
			test(editor{agent, s, repo, claim.Get("branch").String(), claim.Get("lease_id").String()})
			if kind != config.Local { // It has no other branches to write to.
				s.OK(repo.Writer.CreateBranch(s.Context(), "other", main))
				test(editor{agent, s, repo, "other", ""})
			}
		})
	}
}

func (e editor) write(path, content string, notUTF8 bool) string {
	return fmt.Sprintf(`{"lease_id": %q, "branch": %q, "path": %q, "content": %q, "not_utf8": %t}`, e.lease, e.branch, path, content, notUTF8)
}

func (e editor) wantStored(written hubtest.Result, want string) {
	e.site.Helper()
	if e.lease != "" {
		e.Await("undelivered", "", "get_issue", `{"number": 1}`)
	}
	path := written.Get("path").String()
	_, file, err := e.repo.Reader.OpenFile(e.site.Context(), written.Get("commit").String(), path)
	e.site.OK(err)
	defer file.Close()
	if got, err := io.ReadAll(file); err != nil || string(got) != want {
		e.site.Errorf("%s on %s holds %q, %v; want %q", path, e.branch, got, err, want)
	}
}

func TestAFileThatIsNotUTF8LosesNoByte(t *testing.T) {
	files := map[string]string{"latin.c": "// \xa9 1999\nputs(\"\\xA9\");\nold\n", "sjis.txt": "\x93\xfa\x96\x7b\n", "wide.txt": "\xff\xfea\x00", "fine.txt": "\ufffd\n"}
	onEachBranch(t, files, func(e editor) {
		read := e.Call("read_file", `{"path": "latin.c"}`).Want("not_utf8", "true").Mentions("note", "not UTF-8")
		read.Want("content", "// \\xA9 1999\nputs(\"\\x5CxA9\");\nold\n")
		e.Call("read_file", `{"path": "latin.c", "start_line": 2, "end_line": 2}`).Want("not_utf8", "true").Want("content", "puts(\"\\x5CxA9\");\n")
		e.Call("read_file", `{"path": "fine.txt"}`).Want("not_utf8", "")

		edited := strings.Replace(read.Get("content").String(), "old", "new", 1)
		for path, content := range map[string]string{"latin.c": edited, "sjis.txt": "\ufffd\n", "wide.txt": "a"} {
			e.Refused("invalid_argument: would lose bytes", "write_file", e.write(path, content, false))
		}
		e.Refused("invalid_argument: U+FFFD", "write_file", e.write("latin.c", "// \ufffd 1999\n", true))
		e.Refused("invalid_argument: not UTF-8", "write_file", strings.Replace(e.write("new.txt", "BYTE", false), "BYTE", "\xa9", 1))
		e.wantStored(e.Call("write_file", e.write("latin.c", edited, true)), strings.Replace(files["latin.c"], "old", "new", 1))
		e.wantStored(e.Call("write_file", e.write("sjis.txt", "日本\n", true)), "日本\n")
		e.wantStored(e.Call("write_file", e.write("fine.txt", "\ufffd \\xA9\n", false)), "\ufffd \\xA9\n")

		e.Call("write_file", e.write("latin.c", strings.Replace(edited, `\xA9`, `\xAE`, 1), true))
		e.Call("get_diff", `{"head": %q}`, e.branch).Want("not_utf8", "true").Mentions("diff", "-// \\xA9 1999\n+// \\xAE 1999\n").Mentions("diff", "+日本\n")
	})
}

func TestAWriteStoresTheBlobThatGitAddWould(t *testing.T) {
	files := map[string]string{".gitattributes": "*.bat text eol=crlf\n*.c ident\n*.psd filter=lfs -text\n", "raw/.gitattributes": "*.bat -text\n"}
	onEachBranch(t, files, func(e editor) {
		e.wantStored(e.Call("write_file", e.write("win/run.bat", "a\r\nb\r\n", false)), "a\nb\n")
		e.Refused("conflict: already has this content", "write_file", e.write("win/run.bat", "a\r\nb\r\n", false))
		e.wantStored(e.Call("write_file", e.write("raw/deep/run.bat", "a\r\n", false)), "a\r\n")
		e.wantStored(e.Call("write_file", e.write("a.c", "$Id: 1 $\r\n", false)), "$Id$\r\n")
		e.Refused("invalid_argument: Push it with git", "write_file", e.write("art/logo.psd", "layers", false))

		// The branch's own attributes count, and not the default branch's.
		e.Call("write_file", e.write("win/.gitattributes", "*.txt text\n", false))
		e.wantStored(e.Call("write_file", e.write("win/a.txt", "a\r\n", false)), "a\n")
	})
}

func TestDiffsAndPreviewsHaveNamesAsTheyWereTyped(t *testing.T) {
	onEachForge(t, func(s *hubtest.Site, repo *forgetest.Repo) {
		repo.Commit(s, "names", map[string]string{"café.txt": "\xa9\n", "日本/a  b.txt": "new\n"})
		agent, pull := s.As(worker), openPull(s, repo, "names")
		for _, arguments := range []string{`{"head": "names"}`, fmt.Sprintf(`{"number": %d}`, pull)} {
			agent.Call("get_diff", arguments).Mentions("diff", "diff --git a/café.txt b/café.txt\n").Mentions("diff", "+++ b/日本/a  b.txt")
		}
		agent.Await("mergeable", "yes", "get_pr", `{"number": %d}`, pull)
		asked := agent.Call("merge_pr", `{"number": %d}`, pull).Mentions("preview", "(café.txt, 日本/a  b.txt)")
		asked.Mentions("preview", "+++ b/café.txt\n").Mentions("preview", "+\\xA9\n").Mentions("preview", "not UTF-8")
		agent.Call("list_files", `{"ref": "names", "path": "日本"}`).Want("files.0.path", "日本/a  b.txt")
	})
}
