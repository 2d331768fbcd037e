-- Owned by projects.
CREATE TABLE phases (
    project    TEXT PRIMARY KEY,
    phase      TEXT NOT NULL, -- in force
    configured TEXT NOT NULL  -- what the config said when it was last registered
);
