-- Owned by projects.
CREATE TABLE phases (
    project    TEXT PRIMARY KEY,
    phase      TEXT NOT NULL, -- in force
    configured TEXT NOT NULL  -- the last phase that a config put in force
);

-- What each hub's config is known to say, so that an edit of it can be told.
CREATE TABLE phase_sources (
    project TEXT NOT NULL,
    source  TEXT NOT NULL,
    phase   TEXT NOT NULL,
    PRIMARY KEY (project, source)
);
