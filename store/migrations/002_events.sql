-- Owned by internal/events.
CREATE TABLE events (
    id      SERIAL_KEY,
    at      BIGINT NOT NULL,
    project TEXT NOT NULL,
    number  BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    actor   TEXT NOT NULL,
    worker  TEXT NOT NULL,
    detail  TEXT NOT NULL
);
CREATE INDEX events_by_issue ON events (project, number, id);
CREATE INDEX events_by_time ON events (at);
