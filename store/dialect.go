package store

// Dialect supplies the clauses that differ between the databases. They are empty
// on SQLite, where a write has the whole database to itself.
type Dialect struct{ postgres bool }

// Dialect returns the dialect of the transaction's database.
func (tx *Tx) Dialect() Dialect { return Dialect{postgres: tx.db.postgres != nil} }

// Lock ends a SELECT, and holds the rows it read from table until the transaction ends.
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

// AvoidSorts has the rest of the transaction's queries take their order from an index
// wherever one has it. Without fresh statistics PostgreSQL expects few rows, and would
// sort a whole table to find its first.
func (tx *Tx) AvoidSorts() error {
	if tx.db.postgres == nil {
		return nil
	}
	return tx.Exec(`SET LOCAL enable_sort = off`)
}
