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

	"github.com/jackc/pgx/v5"

	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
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

// fillDisk adds remarks until one is refused for a full disk, and wants all the others stored.
func fillDisk(t *testing.T, db *store.DB) (acknowledged int) {
	t.Helper()
	for ; ; acknowledged++ {
		if err := db.Write(t.Context(), addRemark); err != nil {
			wantCause(t, err, store.ErrFull)
			wantRemarks(t, db, acknowledged)
			return acknowledged
		}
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
	hasty.SetTimeout(time.Second)
	wantCause(t, hasty.Write(t.Context(), func(tx *store.Tx) error {
		return errors.Join(addRemark(tx), tx.Exec(`SELECT pg_sleep(20)`))
	}), store.ErrUnavailable)
	testenv.Eventually(t, func() error { return hasty.Write(t.Context(), func(*store.Tx) error { return nil }) })
	wantRemarks(t, other, 0)
}

func TestACrashOfPostgresLosesNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	server := storetest.NewServer(t)
	db := storetest.Postgres(t, server.URL)
	for before, mode := range []string{"fast", "immediate"} {
		wantCause(t, db.Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Changed(`DELETE FROM local_comments`)
			server.Stop(mode)
			return err
		}), store.ErrUnavailable)
		wantCause(t, db.Write(t.Context(), addRemark), store.ErrUnavailable)

		server.Start()
		testenv.Eventually(t, func() error { return db.Write(t.Context(), addRemark) })
		wantRemarks(t, db, before+1)
	}
}

func TestOnceAnOutageIsNoticedNoBrokenConnectionFailsACall(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.PostgresURL(t))
	db := storetest.Postgres(t, proxy.URL)
	var useAtOnce func(connections int) error
	useAtOnce = func(connections int) error {
		if connections == 0 {
			return nil
		}
		return db.Write(t.Context(), func(tx *store.Tx) error { return errors.Join(addRemark(tx), useAtOnce(connections-1)) })
	}
	succeed(t, errors.Join(useAtOnce(8), useAtOnce(8))) // The driver tests a connection at its first reuse.

	proxy.Stop()
	wantCause(t, db.Write(t.Context(), addRemark), store.ErrUnavailable)
	proxy.Start()
	succeed(t, useAtOnce(8))
	wantRemarks(t, db, 3*8)
}

func TestAFullDiskOfPostgresAcknowledgesNothingThatItLacks(t *testing.T) {
	t.Parallel()
	server := storetest.NewServer(t)
	db := storetest.Postgres(t, server.URL)
	admin, err := pgx.Connect(t.Context(), server.URL)
	succeed(t, err)
	defer admin.Close(t.Context())
	administer := func(statements ...string) {
		for _, statement := range statements {
			_, err := admin.Exec(t.Context(), statement)
			succeed(t, err)
		}
	}
	administer(
		`CREATE TABLESPACE small LOCATION '`+server.SmallDisk+`'`,
		`CREATE TABLE ballast TABLESPACE small AS SELECT generate_series(1, 150000)`,
		`ALTER TABLE local_comments SET TABLESPACE small, ALTER body SET STORAGE EXTERNAL`, // Remarks would compress to nothing.
	)
	acknowledged := fillDisk(t, db)

	administer(`DROP TABLE ballast`)
	succeed(t, db.Write(t.Context(), addRemark))
	wantRemarks(t, db, acknowledged+1)
}

func TestACorruptPageOfPostgresIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	server := storetest.NewServer(t)
	db := storetest.Postgres(t, server.URL)
	succeed(t, db.Write(t.Context(), addRemark))
	file, err := store.Get(t.Context(), db, func(tx *store.Tx) (string, error) {
		return store.Column[string](tx.QueryRow(`SELECT pg_relation_filepath('local_comments')`))
	})
	succeed(t, err)

	server.Stop("fast")
	succeed(t, os.WriteFile(filepath.Join(server.Data, file), bytes.Repeat([]byte{0xff}, 8192), 0o600))
	server.Start()
	db = storetest.Postgres(t, server.URL)
	_, err = countRemarks(t, db)
	wantCause(t, err, store.ErrCorrupt)
	wantCause(t, db.Write(t.Context(), addRemark), store.ErrCorrupt)
	wantCause(t, db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec(`DO $$ BEGIN RAISE index_corrupted; END $$`) }), store.ErrCorrupt)
}

func TestAMistakeIsNotAnOutage(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		err := db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec(`UPDATE leadership SET leader = NULL`) })
		if err == nil || errors.Is(err, store.ErrUnavailable) {
			t.Errorf("got %v, want the constraint's own error", err)
		}
	})
}

func TestAPausedTransactionLosesItsLocks(t *testing.T) {
	t.Parallel()
	url := storetest.PostgresURL(t)
	other := storetest.Postgres(t, url) // It is first, so that the migrations have all the time they need.
	paused := storetest.Postgres(t, url+"&idle_in_transaction_session_timeout=2000")
	lead := func(tx *store.Tx) error {
		_, err := tx.Changed(`UPDATE leadership SET at = 1`)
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
	acknowledged := fillDisk(t, db)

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
