-- An application under examination. Its image is kept in the workspace.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    query_name TEXT NOT NULL,
    done INTEGER NOT NULL DEFAULT 0,
    private_note TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE UNIQUE INDEX cases_by_mark ON cases (sha256, query_name);

CREATE TABLE case_searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    -- JSON: the settings, filters and part, the size of the collection, and the hits as seen.
    record TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE INDEX case_searches_by_case ON case_searches (case_id);

CREATE TABLE citations (
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    score REAL,
    -- The search that found it, whose part and settings explain it.
    search_id INTEGER REFERENCES case_searches (id),
    note TEXT NOT NULL DEFAULT '',
    private_note TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (case_id, name)
);
