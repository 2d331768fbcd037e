-- Owned by coordinator: see brakes.go, pause.go and tally.go. An empty project stands for the whole hub.
CREATE TABLE pauses (
    project TEXT PRIMARY KEY,
    why     TEXT NOT NULL
);

-- When people were last told that a day's budget is spent, and what that budget was.
CREATE TABLE budget_alerts (
    project TEXT PRIMARY KEY,
    per_day DOUBLE PRECISION NOT NULL,
    at      BIGINT NOT NULL
);

ALTER TABLE issues ADD COLUMN spent_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE issues ADD COLUMN provider_failures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE issues ADD COLUMN parked_for TEXT NOT NULL DEFAULT '';
ALTER TABLE mirrors ADD COLUMN base_branch TEXT NOT NULL DEFAULT '';

UPDATE issues SET spent_usd = (SELECT coalesce(sum(cost_usd), 0) FROM leases l WHERE l.project = issues.project AND l.number = issues.number)
WHERE is_open AND touched;

INSERT INTO ready_queue (project, number, facet, place)
SELECT q.project, q.number, 'REWORK', q.place FROM ready_queue q JOIN issues i ON i.project = q.project AND i.number = q.number
WHERE q.facet = 'ANY' AND (i.rework LIKE '%"Open":true%'
    OR EXISTS (SELECT 1 FROM pulls p WHERE p.project = i.project AND p.number = i.number AND p.state = 'open'));

-- Owned by internal/code/mergequeue: see rest.go.
ALTER TABLE merge_entries ADD COLUMN rested_for BIGINT NOT NULL DEFAULT 0;
