-- Owned by coordinator: see urgency.go. A row that is there already may hold a comment.
ALTER TABLE outbox ADD COLUMN urgency BIGINT NOT NULL DEFAULT 0;
DROP INDEX outbox_by_due;
CREATE INDEX outbox_by_urgency ON outbox (project, urgency, due_at, number);
CREATE INDEX outbox_failing ON outbox (project, enqueued_at) WHERE problem <> '';
CREATE INDEX issues_open ON issues (project, number) WHERE is_open;

-- Owned by forge/local.
CREATE INDEX local_issues_by_version ON local_issues (project, version, number);
CREATE INDEX local_issues_open ON local_issues (project, number) WHERE is_open;

-- Owned by internal/code/pulls.
CREATE INDEX pulls_by_state ON pulls (state, project);

-- Owned by internal/code/reviews.
CREATE INDEX verdicts_by_caller ON verdicts (caller_id);
