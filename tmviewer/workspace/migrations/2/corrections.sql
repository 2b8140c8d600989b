-- Append-only log of every change to a mark's corrections.
CREATE TABLE correction_history (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL,
    -- A value of HistoryAction.
    action TEXT NOT NULL,
    saved_by TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    -- The correction, as in the table corrections. All NULL for the automatic reading.
    decomposition TEXT,
    state TEXT,
    author TEXT,
    time TEXT,
    path TEXT
);
CREATE INDEX correction_history_by_mark ON correction_history (sha256);

INSERT INTO correction_history
SELECT NULL, sha256, iif(standing = 'applied', 'applied', 'stored'), author, time,
    decomposition, state, author, time, path
FROM corrections ORDER BY standing = 'applied', rowid;
