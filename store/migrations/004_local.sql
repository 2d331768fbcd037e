-- Owned by forge/local.
CREATE TABLE local_backlogs (
    project TEXT PRIMARY KEY,
    issues  BIGINT NOT NULL, -- the last issue number given out
    version BIGINT NOT NULL  -- counts changes; its row lock orders them
);

CREATE TABLE local_issues (
    project    TEXT NOT NULL,
    number     BIGINT NOT NULL,
    version    BIGINT NOT NULL,
    title      TEXT NOT NULL,
    body       TEXT NOT NULL,
    is_open    BOOLEAN NOT NULL,
    labels     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (project, number)
);

CREATE TABLE local_labels (
    project TEXT NOT NULL,
    folded  TEXT NOT NULL,
    name    TEXT NOT NULL,
    PRIMARY KEY (project, folded)
);

CREATE TABLE local_comments (
    id         SERIAL_KEY,
    project    TEXT NOT NULL,
    number     BIGINT NOT NULL,
    body       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX local_comments_by_issue ON local_comments (project, number, id);
