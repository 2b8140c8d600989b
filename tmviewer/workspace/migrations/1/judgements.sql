-- Ground truth. Marks are known by their SHA-256; a name is only the one a mark had at the time.
CREATE TABLE truth_lists (
    list TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL
);

CREATE TABLE truth_queries (
    list TEXT NOT NULL REFERENCES truth_lists,
    query TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Queries of one class are relevant to each other. Empty for none.
    class_name TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (list, query)
) WITHOUT ROWID;

CREATE TABLE judgements (
    list TEXT NOT NULL,
    query TEXT NOT NULL,
    mark TEXT NOT NULL,
    name TEXT NOT NULL,
    relevant INTEGER NOT NULL CHECK (relevant IN (0, 1)),
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (list, query, mark),
    FOREIGN KEY (list, query) REFERENCES truth_queries
) WITHOUT ROWID;

-- The candidates last pooled for a query, as a JSON array: progress is counted against them.
CREATE TABLE truth_pools (
    query TEXT PRIMARY KEY,
    marks TEXT NOT NULL
);
