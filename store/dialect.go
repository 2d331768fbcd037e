package store

// Dialect supplies the clauses that differ between the databases. They are empty
// on SQLite, where a write has the whole database to itself.
type Dialect struct{ postgres bool }

// Dialect returns the dialect of the transaction's database.
func (tx *Tx) Dialect() Dialect { return Dialect{postgres: tx.db.postgres != nil} }

// Lock ends a SELECT, and holds the rows it read from a table, or a list of them, until the transaction ends.
func (d Dialect) Lock(table string) string {
	if !d.postgres {
		return ""
	}
	return " FOR UPDATE OF " + table
}

// LockFree is Lock, but passes over rows that another transaction holds.
func (d Dialect) LockFree(table string) string {
	if !d.postgres {
		return ""
	}
	return d.Lock(table) + " SKIP LOCKED"
}

// LockRows holds the rows that the clauses from FROM on select, in a table or a list of them.
// Unlike a query that locks what it reads, the next statement sees all that was committed
// during the wait, in other tables too. It costs no round trip.
func (tx *Tx) LockRows(tables, from string, args ...any) error {
	if tx.db.postgres == nil {
		return nil
	}
	return tx.Exec(`SELECT `+from+tx.Dialect().Lock(tables), args...)
}

// PlanByIndex has the rest of the transaction's queries take their order from an index
// wherever one has it, and be planned only once. PostgreSQL would sort a whole table to
// find its first row when stale statistics make it expect few.
func (tx *Tx) PlanByIndex() error {
	if tx.failed == nil {
		tx.failed = tx.session.planByIndex()
	}
	return tx.failed
}
