-- Owned by internal/events.
CREATE TABLE events (
    id      SERIAL_KEY,
    at      BIGINT NOT NULL,
    project TEXT NOT NULL,
    number  BIGINT NOT NULL,
    run     TEXT NOT NULL,
    kind    TEXT NOT NULL,
    actor   TEXT NOT NULL,
    worker  TEXT NOT NULL,
    detail  TEXT NOT NULL
);
CREATE INDEX events_by_issue ON events (project, number, id);
CREATE INDEX events_by_run ON events (run, id) WHERE run <> '';
CREATE INDEX events_by_time ON events (at);

-- The events that wait for a person and have not been announced yet.
CREATE TABLE alerts (
    event  BIGINT PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    due_at BIGINT NOT NULL,
    tries  BIGINT NOT NULL DEFAULT 0
);
