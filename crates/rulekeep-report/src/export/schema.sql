-- Times are RFC 3339 in UTC, and NULL where a run records none. Lists and objects are JSON.
CREATE TABLE runs (
    run_id      TEXT PRIMARY KEY,
    host        TEXT NOT NULL,
    session     TEXT NOT NULL,
    root        TEXT NOT NULL,
    parent      TEXT,
    started     TEXT,
    ended       TEXT,
    gated       INTEGER NOT NULL,
    task_passed INTEGER,
    labels      TEXT NOT NULL
);
CREATE TABLE rules (
    run_id     TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    rule       TEXT NOT NULL,
    text       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    check_name TEXT,
    settings   TEXT
);
CREATE TABLE events (
    run_id   TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    step     INTEGER NOT NULL,
    at       TEXT,
    agent    TEXT,
    agent_id TEXT,
    event    TEXT NOT NULL,
    tool     TEXT,
    data     TEXT NOT NULL
);
-- One row for each decision.
CREATE TABLE verdicts (
    run_id   TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    step     INTEGER NOT NULL,
    verdict  TEXT NOT NULL,
    enforced INTEGER NOT NULL,
    policy   TEXT NOT NULL,
    rules    TEXT NOT NULL
);
CREATE TABLE findings (
    run_id   TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    step     INTEGER NOT NULL,
    rule     TEXT NOT NULL,
    level    TEXT NOT NULL,
    observed INTEGER NOT NULL,
    path     TEXT,
    message  TEXT NOT NULL
);
CREATE TABLE violations (
    run_id  TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    step    INTEGER NOT NULL,
    rule    TEXT NOT NULL,
    path    TEXT,
    message TEXT NOT NULL,
    settled TEXT
);
CREATE TABLE deviations (
    root        TEXT NOT NULL,
    task_id     TEXT NOT NULL,
    rule        INTEGER,
    type        TEXT NOT NULL,
    status      TEXT,
    description TEXT NOT NULL,
    location    TEXT,
    data        TEXT NOT NULL
);
CREATE TABLE task_history (
    root       TEXT NOT NULL,
    task_id    TEXT NOT NULL,
    field      TEXT NOT NULL,
    old_value  TEXT,
    new_value  TEXT,
    changed_by TEXT NOT NULL,
    changed_at TEXT NOT NULL,
    note       TEXT NOT NULL
);
CREATE INDEX rules_of_run ON rules (run_id);
CREATE INDEX events_of_run ON events (run_id, step);
CREATE INDEX verdicts_of_run ON verdicts (run_id, step);
CREATE INDEX findings_of_run ON findings (run_id, step);
CREATE INDEX violations_of_run ON violations (run_id, step);
