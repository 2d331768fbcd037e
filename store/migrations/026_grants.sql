-- Owned by internal/auth. A grant is a token that a person has given to an OAuth client.
ALTER TABLE tokens ADD COLUMN granted_by BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN client_id TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN resource TEXT NOT NULL DEFAULT '';

-- A grant's code, access tokens and refresh tokens. Only a code has a redirect_uri and a challenge.
CREATE TABLE grant_secrets (
    hash         TEXT PRIMARY KEY,
    token        BIGINT NOT NULL REFERENCES tokens,
    kind         TEXT NOT NULL,
    spent        BOOLEAN NOT NULL DEFAULT FALSE,
    redirect_uri TEXT NOT NULL,
    challenge    TEXT NOT NULL,
    expires_at   BIGINT NOT NULL
);
CREATE INDEX grant_secrets_by_expiry ON grant_secrets (expires_at);

-- The clients that have registered themselves.
CREATE TABLE clients (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    redirect_uris TEXT NOT NULL,
    used          BOOLEAN NOT NULL DEFAULT FALSE,
    expires_at    BIGINT NOT NULL
);
