// Package testenv finds the servers and programs that scripts/test.sh provides,
// and holds the helpers that tests of every package share.
package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Postgres returns the URL of the test PostgreSQL server.
func Postgres(t testing.TB) string { return need(t, "LEASEHUB_TEST_POSTGRES") }

// PostgresPrograms returns the folder with initdb, postgres and their kin.
func PostgresPrograms(t testing.TB) string { return need(t, "LEASEHUB_TEST_POSTGRES_PROGRAMS") }

// PgBouncer returns the path of the pgbouncer program.
func PgBouncer(t testing.TB) string { return need(t, "LEASEHUB_TEST_PGBOUNCER") }

// Gitea returns the URL of the test Gitea server and its administrator's token.
func Gitea(t testing.TB) (url, token string) {
	return need(t, "LEASEHUB_TEST_GITEA_URL"), need(t, "LEASEHUB_TEST_GITEA_TOKEN")
}

// Bubblewrap returns the path of the bwrap program.
func Bubblewrap(t testing.TB) string { return need(t, "LEASEHUB_TEST_BUBBLEWRAP") }

// GitLFS returns the path of the git-lfs program.
func GitLFS(t testing.TB) string { return need(t, "LEASEHUB_TEST_GIT_LFS") }

// Chromium returns the path of the browser.
func Chromium(t testing.TB) string { return need(t, "LEASEHUB_TEST_CHROMIUM") }

// Node returns the path of the node program.
func Node(t testing.TB) string { return need(t, "LEASEHUB_TEST_NODE") }

// NodeModules returns the folder with the packages of scripts/node/package.json.
func NodeModules(t testing.TB) string { return need(t, "LEASEHUB_TEST_NODE_MODULES") }

// Agents returns a PATH with the programs of scripts/agents/package.json, and their node, before all others.
func Agents(t testing.TB) string {
	return strings.Join([]string{need(t, "LEASEHUB_TEST_AGENTS"), filepath.Dir(Node(t)), os.Getenv("PATH")}, string(filepath.ListSeparator))
}

// Release returns the path of the program as it was at the commit in .ci/release.
func Release(t testing.TB) string { return need(t, "LEASEHUB_TEST_RELEASE") }

// provided names what each variable leads to.
var provided = []struct{ variable, name string }{
	{"LEASEHUB_TEST_GITEA_URL", "Gitea"},
	{"LEASEHUB_TEST_POSTGRES", "PostgreSQL"},
	{"LEASEHUB_TEST_POSTGRES_PROGRAMS", "PostgreSQL's programs"},
	{"LEASEHUB_TEST_PGBOUNCER", "PgBouncer"},
	{"LEASEHUB_TEST_BUBBLEWRAP", "bubblewrap"},
	{"LEASEHUB_TEST_GIT_LFS", "git-lfs"},
	{"LEASEHUB_TEST_PODMAN", "podman"},
	{"LEASEHUB_TEST_CHROMIUM", "Chromium"},
	{"LEASEHUB_TEST_NODE", "Node"},
	{"LEASEHUB_TEST_AGENTS", "the agent programs"},
	{"LEASEHUB_TEST_RELEASE", "the released program"},
}

// Missing names the servers and programs that the tests have to do without.
func Missing() (names []string) {
	for _, p := range provided {
		if testing.Short() || os.Getenv(p.variable) == "" {
			names = append(names, p.name)
		}
	}
	return names
}

// Slow skips the test under -short, which is how make quick runs.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left out by -short: make test runs it")
	}
}

// need skips the test when the variable is unset, and fails it in CI. Whatever needs one is slow.
func need(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	value := os.Getenv(name)
	switch {
	case value != "":
	case os.Getenv("CI") == "true":
		t.Fatalf("%s is not set: run the tests with make test", name)
	default:
		t.Skipf("%s is not set: make test runs this suite", name)
	}
	return value
}

// timeout only keeps a broken test from hanging; no test asserts a speed.
const timeout = 4 * time.Minute

// Eventually waits until check returns nil, and otherwise fails the test with
// its last error. It is for state that gives no signal, such as a forge's.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(timeout)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after %v: %v", timeout, err)
		}
		time.Sleep(pause)
	}
}

// TempDir is t.TempDir for a folder that programs work in. Git outlives for a moment
// the program that a test has killed, and may make a file while the folder is removed.
func TempDir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { Eventually(t, func() error { return os.RemoveAll(dir) }) })
	return dir
}
