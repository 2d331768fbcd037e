-- Owned by internal/actions.
CREATE TABLE actions (
    id             TEXT PRIMARY KEY,
    project        TEXT NOT NULL,
    location       TEXT NOT NULL,
    number         BIGINT NOT NULL,
    tool           TEXT NOT NULL,
    arguments      TEXT NOT NULL,
    digest         TEXT NOT NULL, -- of the tool and its arguments
    pin            TEXT NOT NULL,
    summary        TEXT NOT NULL,
    preview        TEXT NOT NULL,
    requester_id   TEXT NOT NULL,
    requester_name TEXT NOT NULL,
    requested_at   BIGINT NOT NULL,
    expires_at     BIGINT NOT NULL,
    status         TEXT NOT NULL,
    changed_at     BIGINT NOT NULL, -- while it runs, the last sign of life from its hub
    decided_by     TEXT NOT NULL DEFAULT '',
    outcome        TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX actions_asked_once ON actions (requester_id, digest, pin) WHERE status IN ('pending', 'running');
CREATE INDEX actions_by_status ON actions (status, requested_at);
