-- Owned by coordinator, whose doc.go explains the columns that reconcile labels.

-- One row: the hub that runs the background jobs, and when it last said so.
CREATE TABLE pulse (
    leader TEXT NOT NULL,
    at     BIGINT NOT NULL
);
INSERT INTO pulse (leader, at) VALUES ('', 0);

CREATE TABLE mirrors (
    project   TEXT PRIMARY KEY,
    origin    TEXT NOT NULL DEFAULT '', -- the repository and label names that were mirrored
    admits    TEXT NOT NULL DEFAULT '', -- the phase rule that ready_queue was built for
    resume_at TEXT NOT NULL DEFAULT '', -- the forge's cursor
    synced_at BIGINT NOT NULL DEFAULT 0,
    full_at   BIGINT NOT NULL DEFAULT 0,
    problem   TEXT NOT NULL DEFAULT ''
);

CREATE TABLE issues (
    project     TEXT NOT NULL,
    number      BIGINT NOT NULL,
    -- The hub's state.
    revision    BIGINT NOT NULL DEFAULT 0,
    status      TEXT NOT NULL DEFAULT '',
    seen        TEXT NOT NULL DEFAULT '[]',
    want        TEXT NOT NULL DEFAULT '[]',
    unsure      TEXT NOT NULL DEFAULT '[]',
    late        TEXT NOT NULL DEFAULT '[]',
    late_until  BIGINT NOT NULL DEFAULT 0,
    touched     BOOLEAN NOT NULL DEFAULT FALSE,
    leased      BOOLEAN NOT NULL DEFAULT FALSE,
    blocked     BOOLEAN NOT NULL DEFAULT FALSE,
    readiness   TEXT NOT NULL DEFAULT 'closed',
    attempts    BIGINT NOT NULL DEFAULT 0,
    queued_at   BIGINT NOT NULL DEFAULT 0,
    note        TEXT NOT NULL DEFAULT '',
    note_owed   BOOLEAN NOT NULL DEFAULT FALSE,
    note_marker TEXT NOT NULL DEFAULT '',
    note_id     BIGINT NOT NULL DEFAULT 0,
    -- The forge's copy.
    forge_id    BIGINT NOT NULL DEFAULT 0,
    is_open     BOOLEAN NOT NULL DEFAULT FALSE,
    gone        BOOLEAN NOT NULL DEFAULT FALSE,
    created_at  BIGINT NOT NULL DEFAULT 0,
    updated_at  BIGINT NOT NULL DEFAULT 0,
    labels      TEXT NOT NULL DEFAULT '[]',
    assignees   TEXT NOT NULL DEFAULT '[]',
    blockers    TEXT NOT NULL DEFAULT '[]',
    author      TEXT NOT NULL DEFAULT '',
    url         TEXT NOT NULL DEFAULT '',
    title       TEXT NOT NULL DEFAULT '',
    body        TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (project, number)
);
CREATE INDEX issues_by_readiness ON issues (project, readiness, number);

-- A row for each ready issue and each facet that a worker can filter by.
CREATE TABLE ready_queue (
    project TEXT NOT NULL,
    number  BIGINT NOT NULL,
    facet   TEXT NOT NULL,
    place   BIGINT NOT NULL,
    PRIMARY KEY (project, number, facet)
);
CREATE INDEX ready_queue_in_order ON ready_queue (facet, place, number);
CREATE INDEX ready_queue_by_project ON ready_queue (project, facet, place, number);

CREATE TABLE dependencies (
    project        TEXT NOT NULL,
    number         BIGINT NOT NULL,
    ref            TEXT NOT NULL,   -- owner/repo#12, or the text that could not be read
    target_project TEXT NOT NULL,   -- empty outside the hub
    target         BIGINT NOT NULL,
    state          TEXT NOT NULL,
    check_at       BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (project, number, ref)
);
CREATE INDEX dependencies_by_target ON dependencies (target_project, target);

CREATE TABLE leases (
    id              TEXT PRIMARY KEY,
    project         TEXT NOT NULL,
    number          BIGINT NOT NULL,
    caller_id       TEXT NOT NULL,
    caller_name     TEXT NOT NULL,
    worker          TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    attempt         BIGINT NOT NULL,
    was_queued      BOOLEAN NOT NULL,
    claimed_at      BIGINT NOT NULL,
    renewed_at      BIGINT NOT NULL,
    expires_at      BIGINT NOT NULL,
    graced          BOOLEAN NOT NULL DEFAULT FALSE,
    note            TEXT NOT NULL DEFAULT '',
    ended_at        BIGINT NOT NULL DEFAULT 0,
    outcome         TEXT NOT NULL DEFAULT '',
    message         TEXT NOT NULL DEFAULT '',
    pr_number       BIGINT NOT NULL DEFAULT 0,
    model           TEXT NOT NULL DEFAULT '',
    input_tokens    BIGINT NOT NULL DEFAULT 0,
    output_tokens   BIGINT NOT NULL DEFAULT 0,
    cost_usd        DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX leases_one_live ON leases (project, number) WHERE ended_at = 0;
CREATE UNIQUE INDEX leases_by_key ON leases (caller_id, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX leases_by_issue ON leases (project, number, claimed_at);
CREATE INDEX leases_by_end ON leases (ended_at, expires_at);

-- A row for each issue that the forge does not yet show as it should.
CREATE TABLE outbox (
    project   TEXT NOT NULL,
    number    BIGINT NOT NULL,
    owed_at   BIGINT NOT NULL,
    due_at    BIGINT NOT NULL,
    tries     BIGINT NOT NULL DEFAULT 0,
    problem   TEXT NOT NULL DEFAULT '',
    permanent BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (project, number)
);
CREATE INDEX outbox_by_due ON outbox (project, due_at);

CREATE TABLE outbox_comments (
    id      SERIAL_KEY,
    project TEXT NOT NULL,
    number  BIGINT NOT NULL,
    owed_at BIGINT NOT NULL,
    marker  TEXT NOT NULL,
    body    TEXT NOT NULL,
    tried   BOOLEAN NOT NULL DEFAULT FALSE,
    problem TEXT NOT NULL DEFAULT '' -- set when it can never be posted
);
CREATE INDEX outbox_comments_by_issue ON outbox_comments (project, number, id);

-- When a worker last asked for work and got none. An empty project stands for all.
CREATE TABLE idle_workers (
    caller_name TEXT NOT NULL,
    worker      TEXT NOT NULL,
    project     TEXT NOT NULL,
    seen_at     BIGINT NOT NULL,
    PRIMARY KEY (caller_name, worker, project)
);
