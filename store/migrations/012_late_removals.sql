-- Owned by coordinator, whose doc.go explains the column.
ALTER TABLE issues ADD COLUMN late_removals TEXT NOT NULL DEFAULT '[]';

-- With project first, PostgreSQL could take this index for a look-up by number.
DROP INDEX issues_by_readiness;
CREATE INDEX issues_by_readiness ON issues (readiness, project, status, number);
