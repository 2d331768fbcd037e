package store

import "time"

// SetPatience shortens the wait for PostgreSQL.
func (db *DB) SetPatience(patience time.Duration) { db.engine.(*postgresEngine).patience = patience }
