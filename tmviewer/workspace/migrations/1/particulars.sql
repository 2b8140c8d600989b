-- One row of the register. Rows are joined to images when they are used, so that an image that
-- arrives later finds its row.
CREATE TABLE particulars (
    id INTEGER PRIMARY KEY,
    -- The number without punctuation and leading zeros or, where there is none, "/" and the file.
    key TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL DEFAULT '',
    number TEXT NOT NULL DEFAULT '',
    name TEXT NOT NULL DEFAULT '',
    owner TEXT NOT NULL DEFAULT '',
    status TEXT NOT NULL DEFAULT '',
    filed TEXT NOT NULL DEFAULT '',
    priority TEXT NOT NULL DEFAULT '',
    registered TEXT NOT NULL DEFAULT '',
    expires TEXT NOT NULL DEFAULT '',
    nice TEXT NOT NULL DEFAULT '',
    goods TEXT NOT NULL DEFAULT '',
    vienna TEXT NOT NULL DEFAULT '',
    us_codes TEXT NOT NULL DEFAULT ''
);

CREATE TABLE particulars_imports (
    id INTEGER PRIMARY KEY,
    -- Random, so that arrays cached for one state of the table are never taken for another's.
    revision TEXT NOT NULL,
    source TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL
);
