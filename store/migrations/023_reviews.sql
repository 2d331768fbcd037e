-- Owned by coordinator. A review's lease has its pr_number and last_commit from the start.
ALTER TABLE leases ADD COLUMN is_review BOOLEAN NOT NULL DEFAULT FALSE;

-- Owned by internal/code/reviews.
CREATE TABLE review_requests (
    project     TEXT NOT NULL,
    number      BIGINT NOT NULL,
    pr_number   BIGINT NOT NULL, -- 0 on a local project
    head        TEXT NOT NULL,
    base_branch TEXT NOT NULL,
    state       TEXT NOT NULL,
    needed      BIGINT NOT NULL,
    failures    BIGINT NOT NULL,
    offered_at  BIGINT NOT NULL,
    diff        TEXT NOT NULL DEFAULT '',
    diff_cut    BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (project, number)
);

CREATE TABLE verdicts (
    id        SERIAL_KEY,
    project   TEXT NOT NULL,
    number    BIGINT NOT NULL,
    lease_id  TEXT NOT NULL UNIQUE,
    caller_id TEXT NOT NULL,
    reviewer  TEXT NOT NULL,
    head      TEXT NOT NULL,
    approves  BOOLEAN NOT NULL,
    summary   TEXT NOT NULL,
    comments  TEXT NOT NULL,
    given_at  BIGINT NOT NULL,
    stale     BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX verdicts_by_issue ON verdicts (project, number);

-- The tokens that have pushed or handed in an issue's unmerged work.
CREATE TABLE authors (
    project   TEXT NOT NULL,
    number    BIGINT NOT NULL,
    caller_id TEXT NOT NULL,
    PRIMARY KEY (project, number, caller_id)
);
-- Who pushed under earlier leases was not kept, so each of their holders may have.
INSERT INTO authors (project, number, caller_id)
SELECT DISTINCT l.project, l.number, l.caller_id FROM leases l JOIN issues i ON i.project = l.project AND i.number = l.number WHERE i.is_open
UNION SELECT project, number, pusher_id FROM branches WHERE head <> '';

-- Owned by internal/code/pulls: what is yet to be posted on a pull request.
CREATE TABLE pull_posts (
    id          SERIAL_KEY,
    project     TEXT NOT NULL,
    number      BIGINT NOT NULL, -- its issue's, or else its own
    pr_number   BIGINT NOT NULL,
    is_status   BOOLEAN NOT NULL,
    content     TEXT NOT NULL,
    enqueued_at BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,
    sent        BIGINT NOT NULL DEFAULT 0, -- how often it may have reached the forge
    tries       BIGINT NOT NULL DEFAULT 0,
    problem     TEXT NOT NULL DEFAULT '',
    permanent   BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX pull_posts_by_pull ON pull_posts (project, pr_number, id);
