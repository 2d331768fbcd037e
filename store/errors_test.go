package store_test

import (
	"bytes"
	"errors"
	"os"
	osexec "os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/internal/storetest"
	"github.com/leasehub/leasehub/internal/testenv"
	"github.com/leasehub/leasehub/store"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCause(t *testing.T, err, cause error) {
	t.Helper()
	if !errors.Is(err, store.ErrUnavailable) || !errors.Is(err, cause) {
		t.Fatalf("got %v, want %v", err, cause)
	}
}

func addRemark(tx *store.Tx) error {
	return tx.Exec(`INSERT INTO local_comments (project, number, body, created_at) VALUES ('p', 1, $1, 0)`, strings.Repeat("remark ", 3000))
}

func countRemarks(t *testing.T, db *store.DB) (int, error) {
	return store.Get(t.Context(), db, func(tx *store.Tx) (int, error) {
		return store.Column[int](tx.QueryRow(`SELECT count(*) FROM local_comments WHERE body LIKE '%remark '`))
	})
}

func wantRemarks(t *testing.T, db *store.DB, want int) {
	t.Helper()
	if got, err := countRemarks(t, db); got != want || err != nil {
		t.Fatalf("%d rows are stored (%v), and %d were acknowledged", got, err, want)
	}
}

func TestAConnectionThatBreaksInMidStatementIsUnavailable(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.PostgresURL(t))
	db := storetest.Postgres(t, proxy.URL)
	wantCause(t, db.Write(t.Context(), func(tx *store.Tx) error {
		if err := addRemark(tx); err != nil {
			return err
		}
		go proxy.Stop()
		return tx.Exec(`SELECT pg_sleep(10)`)
	}), store.ErrUnavailable)
	wantCause(t, db.Write(t.Context(), addRemark), store.ErrUnavailable)

	proxy.Start()
	testenv.Eventually(t, func() error { return db.Write(t.Context(), addRemark) })
	wantRemarks(t, db, 1)
}

func TestAServerThatDoesNotAnswerIsUnavailable(t *testing.T) {
	t.Parallel()
	url := storetest.PostgresURL(t)
	hasty, other := storetest.Postgres(t, url), storetest.Postgres(t, url)
	hasty.SetPatience(time.Second)
	wantCause(t, hasty.Write(t.Context(), func(tx *store.Tx) error {
		return errors.Join(addRemark(tx), tx.Exec(`SELECT pg_sleep(20)`))
	}), store.ErrUnavailable)
	testenv.Eventually(t, func() error { return hasty.Write(t.Context(), func(*store.Tx) error { return nil }) })
	wantRemarks(t, other, 0)
}

func TestPostgresOwnFailuresAreNamedAndAcknowledgeNothing(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t, storetest.PostgresURL(t))
	for failure, cause := range map[string]error{
		`SELECT pg_terminate_backend(pg_backend_pid())`: store.ErrUnavailable, // as a shutdown does
		`DO $$ BEGIN RAISE disk_full; END $$`:           store.ErrFull,
		`DO $$ BEGIN RAISE data_corrupted; END $$`:      store.ErrCorrupt,
		`DO $$ BEGIN RAISE index_corrupted; END $$`:     store.ErrCorrupt,
	} {
		wantCause(t, db.Write(t.Context(), func(tx *store.Tx) error { return errors.Join(addRemark(tx), tx.Exec(failure)) }), cause)
		wantRemarks(t, db, 0)
	}
}

func TestAMistakeIsNotAnOutage(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		err := db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec(`UPDATE pulse SET leader = NULL`) })
		if err == nil || errors.Is(err, store.ErrUnavailable) {
			t.Errorf("got %v, want the constraint's own error", err)
		}
	})
}

func TestAPausedTransactionLosesItsLocks(t *testing.T) {
	t.Parallel()
	url := storetest.PostgresURL(t)
	paused, other := storetest.Postgres(t, url+"&idle_in_transaction_session_timeout=500"), storetest.Postgres(t, url)
	lead := func(tx *store.Tx) error {
		_, err := tx.Changed(`UPDATE pulse SET at = 1`)
		return err
	}
	wantCause(t, paused.Write(t.Context(), func(tx *store.Tx) error {
		return errors.Join(lead(tx), other.Write(t.Context(), lead), addRemark(tx))
	}), store.ErrUnavailable)
	wantRemarks(t, other, 0)

	limit, err := store.Get(t.Context(), other, func(tx *store.Tx) (string, error) {
		return store.Column[string](tx.QueryRow(`SHOW idle_in_transaction_session_timeout`))
	})
	if limit != "10s" {
		t.Errorf("by default a transaction may idle for %q (%v)", limit, err)
	}
}

func TestAFullDiskAcknowledgesNothingThatItLacks(t *testing.T) {
	t.Parallel()
	const variable = "LEASEHUB_TEST_SMALL_DISK"
	disk := os.Getenv(variable)
	if disk == "" { // The test runs again where a folder is a file system of 4 MB.
		disk = t.TempDir()
		again := osexec.CommandContext(t.Context(), testenv.Bubblewrap(t), "--dev-bind", "/", "/", "--size", "4194304", "--tmpfs", disk,
			"--setenv", variable, disk, os.Args[0], "-test.run=^"+t.Name()+"$")
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	ballast, path := filepath.Join(disk, "ballast"), filepath.Join(disk, "leasehub.db")
	succeed(t, os.WriteFile(ballast, make([]byte, 2<<20), 0o600))
	db, err := store.OpenSQLite(t.Context(), path)
	succeed(t, err)
	acknowledged := 0
	for err = db.Write(t.Context(), addRemark); err == nil; err = db.Write(t.Context(), addRemark) {
		acknowledged++
	}
	wantCause(t, err, store.ErrFull)
	wantRemarks(t, db, acknowledged)

	succeed(t, os.Remove(ballast))
	succeed(t, errors.Join(db.Write(t.Context(), addRemark), db.Close()))
	db, err = store.OpenSQLite(t.Context(), path)
	succeed(t, err)
	defer db.Close()
	wantRemarks(t, db, acknowledged+1)
}

func TestACorruptFileIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "leasehub.db")
	db, err := store.OpenSQLite(t.Context(), path)
	succeed(t, err)
	succeed(t, errors.Join(db.Write(t.Context(), addRemark), db.Close()))
	content, err := os.ReadFile(path)
	succeed(t, err)

	const pageSize = 4096
	for start := 0; start < len(content); start += pageSize {
		if page := content[start : start+pageSize]; bytes.Contains(page, []byte("remark remark")) {
			clear(page)
		}
	}
	succeed(t, os.WriteFile(path, content, 0o600))
	db, err = store.OpenSQLite(t.Context(), path)
	succeed(t, err)
	_, err = countRemarks(t, db)
	wantCause(t, err, store.ErrCorrupt)
	wantCause(t, db.Write(t.Context(), addRemark), store.ErrCorrupt)
	succeed(t, db.Close())

	clear(content[:pageSize])
	succeed(t, os.WriteFile(path, content, 0o600))
	_, err = store.OpenSQLite(t.Context(), path)
	wantCause(t, err, store.ErrCorrupt)
}
