-- Owned by coordinator: see split.go and family.go.
ALTER TABLE issues ADD COLUMN parent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE issues ADD COLUMN root BIGINT NOT NULL DEFAULT 0;
ALTER TABLE issues ADD COLUMN depth BIGINT NOT NULL DEFAULT 0;
ALTER TABLE issues ADD COLUMN parts BIGINT NOT NULL DEFAULT 0;
ALTER TABLE issues ADD COLUMN parts_due BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE issues ADD COLUMN kin_forgiven_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
CREATE INDEX issues_by_root ON issues (project, root) WHERE root <> 0;

CREATE TABLE parts (
    project  TEXT NOT NULL,
    parent   BIGINT NOT NULL,
    place    BIGINT NOT NULL,           -- among all the parts of the parent, from 0
    digest   TEXT NOT NULL,             -- of the split that asked for it
    lease_id TEXT NOT NULL,             -- that the split ended, if any
    draft    TEXT NOT NULL,
    tried    BOOLEAN NOT NULL DEFAULT FALSE,
    since    TEXT NOT NULL DEFAULT '',  -- a scan's cursor from before the first try
    sent_at  BIGINT NOT NULL DEFAULT 0, -- of a try whose outcome is unknown
    number   BIGINT NOT NULL DEFAULT 0, -- once it is made
    linked   BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (project, parent, place)
);
