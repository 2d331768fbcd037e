-- Owned by coordinator: see thread.go, question.go, locks.go and complexity.go.
ALTER TABLE issues ADD COLUMN comment_count BIGINT NOT NULL DEFAULT -1; -- not known
ALTER TABLE issues ADD COLUMN thread_read TEXT NOT NULL DEFAULT '';
ALTER TABLE issues ADD COLUMN question TEXT NOT NULL DEFAULT '';
ALTER TABLE issues ADD COLUMN escalation TEXT NOT NULL DEFAULT '';
ALTER TABLE leases ADD COLUMN told_comment BIGINT NOT NULL DEFAULT 0;
ALTER TABLE leases ADD COLUMN text_changed BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE threads (
    project TEXT NOT NULL,
    number  BIGINT NOT NULL,
    thread  TEXT NOT NULL,
    PRIMARY KEY (project, number)
);

CREATE TABLE locks (
    project TEXT NOT NULL,
    number  BIGINT NOT NULL,
    name    TEXT NOT NULL,    -- the label's key
    in_use  BOOLEAN NOT NULL, -- else it is kept for rework that is yet to be claimed
    PRIMARY KEY (project, number, name)
);
CREATE INDEX locks_by_name ON locks (project, name);

-- Owned by internal/auth.
ALTER TABLE tokens ADD COLUMN max_complexity TEXT NOT NULL DEFAULT '';

-- Owned by internal/code/branches: the paths that each unmerged branch changes.
CREATE TABLE branch_paths (
    project TEXT NOT NULL,
    number  BIGINT NOT NULL,
    path    TEXT NOT NULL,
    PRIMARY KEY (project, number, path)
);
CREATE INDEX branch_paths_by_path ON branch_paths (project, path);
