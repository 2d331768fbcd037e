-- Owned by internal/auth. Times everywhere are Unix milliseconds, and 0 means none.
CREATE TABLE tokens (
    id             SERIAL_KEY,
    name           TEXT NOT NULL,
    hash           TEXT NOT NULL UNIQUE,
    role           TEXT NOT NULL,
    projects       TEXT NOT NULL,
    active_project TEXT NOT NULL DEFAULT '',
    digest_at      BIGINT NOT NULL DEFAULT 0,
    created_at     BIGINT NOT NULL,
    expires_at     BIGINT NOT NULL,
    revoked_at     BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at = 0;
