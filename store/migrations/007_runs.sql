-- Owned by internal/runs.
CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    project     TEXT NOT NULL,
    number      BIGINT NOT NULL, -- the leased issue, or 0
    lease_id    TEXT NOT NULL,
    owner_id    TEXT NOT NULL,
    owner_name  TEXT NOT NULL,
    title       TEXT NOT NULL,
    branch      TEXT NOT NULL,
    base_branch TEXT NOT NULL,
    base_commit TEXT NOT NULL,
    state       TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    active_at   BIGINT NOT NULL
);
CREATE INDEX runs_by_project ON runs (project, created_at);

-- The autopsy is kept here, outside the evidence that it is about.
CREATE TABLE tasks (
    seq        SERIAL_KEY,
    id         TEXT NOT NULL UNIQUE,
    run        TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    command    TEXT NOT NULL, -- its beginning
    started_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL DEFAULT 0,
    exit_code  BIGINT,
    death_code TEXT NOT NULL DEFAULT '',
    manner     TEXT NOT NULL DEFAULT '',
    evidence   TEXT NOT NULL DEFAULT '',
    verdict    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX tasks_by_run ON tasks (run, seq);
CREATE INDEX tasks_running ON tasks (run) WHERE ended_at = 0;
