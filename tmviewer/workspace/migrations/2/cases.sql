-- Dropping a table cascades to its children, so all three tables are rebuilt, children dropped first.
ALTER TABLE citations RENAME TO citations_1;
ALTER TABLE case_searches RENAME TO case_searches_1;
ALTER TABLE cases RENAME TO cases_1;

-- An application under examination: an image, a wording or both. The image is in kept_images.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,
    sha256 TEXT,
    query_name TEXT NOT NULL,
    done INTEGER NOT NULL DEFAULT 0,
    private_note TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    wording TEXT,
    CHECK (sha256 IS NOT NULL OR coalesce(wording, '') != '')
);

CREATE TABLE case_searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    -- JSON: the settings, filters and part, the size of the collection, and the hits as seen.
    record TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    -- The examiner's choice whether the report prints this search; NULL for the default rule.
    in_report INTEGER
);

CREATE TABLE citations (
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    sha256 TEXT,
    score REAL,
    -- The search that found it, whose part and settings explain it.
    search_id INTEGER REFERENCES case_searches (id),
    note TEXT NOT NULL DEFAULT '',
    private_note TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    wording TEXT,
    -- The filing's number in the register.
    number TEXT,
    PRIMARY KEY (case_id, name),
    CHECK (sha256 IS NOT NULL OR coalesce(wording, '') != '')
);

-- Carry the AUTOINCREMENT counters over, so that the id of a deleted row is not reused.
UPDATE sqlite_sequence SET name = 'cases' WHERE name = 'cases_1';
UPDATE sqlite_sequence SET name = 'case_searches' WHERE name = 'case_searches_1';
INSERT INTO cases SELECT *, NULL FROM cases_1;
INSERT INTO case_searches SELECT *, NULL FROM case_searches_1;
INSERT INTO citations SELECT *, NULL, NULL FROM citations_1 ORDER BY rowid;

-- The old pages hold private notes, which deleting a case must be able to erase.
PRAGMA secure_delete = ON;
DROP TABLE citations_1;
DROP TABLE case_searches_1;
DROP TABLE cases_1;

CREATE UNIQUE INDEX cases_by_mark ON cases (sha256, query_name);
CREATE UNIQUE INDEX cases_without_image ON cases (query_name) WHERE sha256 IS NULL;
CREATE INDEX case_searches_by_case ON case_searches (case_id);
