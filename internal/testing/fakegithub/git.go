package fakegithub

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/git"
)

// objects is the bare git repository behind a Repo. Its methods panic where git
// has no reason to fail.
type objects struct{ git.Repo }

// Git returns the bare repository that holds the commits, for a test to commit in
// as a person would push.
func (r *Repo) Git() (repo git.Repo) {
	r.Server.locked(func() { repo = r.git().Repo })
	return repo
}

// git makes the repository on first use, as most tests never need it.
func (r *Repo) git() objects {
	if r.objects.Dir != "" {
		return r.objects
	}
	dir, err := os.MkdirTemp("", "fakegithub")
	if err != nil {
		panic(err)
	}
	r.objects = objects{git.Repo{Dir: dir, Env: []string{
		"GIT_AUTHOR_NAME=" + committer, "GIT_AUTHOR_EMAIL=" + committerEmail,
		"GIT_COMMITTER_NAME=" + committer, "GIT_COMMITTER_EMAIL=" + committerEmail,
	}}}
	r.objects.run("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
	readme := "# " + r.name + "\n\n"
	r.objects.feed(fmt.Appendf(nil, "commit refs/heads/main\ncommitter %s <%s> %d +0000\ndata 0\nM 100644 inline README.md\ndata %d\n%s",
		committer, committerEmail, r.created.Unix(), len(readme), readme), "fast-import", "--quiet")
	return r.objects
}

const (
	committer      = "stand-in"
	committerEmail = "stand-in@example.com"
)

func (o objects) feed(stdin []byte, args ...string) []byte {
	out, err := o.Feed(context.Background(), bytes.NewReader(stdin), args...)
	if err != nil {
		panic(err)
	}
	return out
}

func (o objects) run(args ...string) string {
	return strings.TrimSuffix(string(o.feed(nil, args...)), "\n")
}

// try runs a command that may say no.
func (o objects) try(args ...string) (string, bool) {
	out, err := o.Output(context.Background(), args...)
	return strings.TrimSuffix(string(out), "\n"), err == nil
}

// records runs a command that ends each record with a zero byte.
func (o objects) records(args ...string) []string {
	return strings.FieldsFunc(string(o.feed(nil, args...)), func(r rune) bool { return r == 0 })
}

// peel returns the full id of the object of a kind that an id leads to.
func (o objects) peel(id, kind string) (string, bool) {
	if id == "" || strings.Trim(id, "0123456789abcdef") != "" {
		return "", false
	}
	return o.try("rev-parse", "--quiet", "--verify", id+"^{"+kind+"}")
}

type ref struct{ name, kind, id string }

// refs lists all the refs, or those at or under the given names.
func (o objects) refs(names ...string) []ref {
	var refs []ref
	for line := range strings.Lines(o.run(append([]string{"for-each-ref", "--format=%(refname) %(objecttype) %(objectname)", "--"}, names...)...)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		refs = append(refs, ref{fields[0], fields[1], fields[2]})
	}
	return refs
}

// tips returns what each ref points to, by its full name.
func (o objects) tips(names ...string) map[string]string {
	tips := map[string]string{}
	for _, r := range o.refs(names...) {
		tips[r.name] = r.id
	}
	return tips
}

func (o objects) ref(name string) (ref, bool) {
	refs := o.refs(strings.ReplaceAll(name, "\x00", ""))
	if i := slices.IndexFunc(refs, func(r ref) bool { return r.name == name }); i >= 0 {
		return refs[i], true
	}
	return ref{}, false
}

// branch returns a branch's commit, or nothing.
func (o objects) branch(name string) string {
	found, _ := o.ref("refs/heads/" + name)
	return found.id
}

func (o objects) commit(tree, message string, parents ...string) string {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return strings.TrimSpace(string(o.feed([]byte(message), args...)))
}

func (o objects) isAncestor(a, b string) bool {
	_, is := o.try("merge-base", "--is-ancestor", a, b)
	return is
}

// merge returns the tree that merges two commits, unless they conflict.
func (o objects) merge(base, head string) (tree string, clean bool) {
	return o.try("merge-tree", "--write-tree", base, head)
}

func (o objects) diff(base, head string) []byte {
	return o.feed(nil, "diff", "--find-renames", base+"..."+head, "--")
}
