ALTER TABLE judgements RENAME TO judgements_1;

-- One row for each assessor (author) of a pair. A grade above 0 is relevant.
CREATE TABLE judgements (
    list TEXT NOT NULL,
    query TEXT NOT NULL,
    mark TEXT NOT NULL,
    author TEXT NOT NULL,
    name TEXT NOT NULL,
    -- NULL is a tombstone: the judgement was withdrawn, and an older import must not restore it.
    grade INTEGER,
    time TEXT NOT NULL,
    PRIMARY KEY (list, query, mark, author),
    FOREIGN KEY (list, query) REFERENCES truth_queries
) WITHOUT ROWID;

INSERT INTO judgements SELECT list, query, mark, author, name, relevant, time FROM judgements_1;
DROP TABLE judgements_1;

-- The grade that an adjudicator (author) chose for a pair. It overrides the assessors' grades.
CREATE TABLE adjudications (
    list TEXT NOT NULL,
    query TEXT NOT NULL,
    mark TEXT NOT NULL,
    name TEXT NOT NULL,
    -- NULL is a tombstone, as in judgements.
    grade INTEGER,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (list, query, mark),
    FOREIGN KEY (list, query) REFERENCES truth_queries
) WITHOUT ROWID;
