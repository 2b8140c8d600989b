-- Every version of a mark's decomposition that a person has made or confirmed.
CREATE TABLE corrections (
    sha256 TEXT NOT NULL,
    path TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('confirmed', 'corrected')),
    standing TEXT NOT NULL CHECK (standing IN ('applied', 'rival', 'earlier')),
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    -- Of the decomposition; NULL while it has no figures.
    digest TEXT,
    decomposition TEXT NOT NULL
);
CREATE INDEX corrections_of_mark ON corrections (sha256, standing, state, digest);
CREATE UNIQUE INDEX one_applied_correction ON corrections (sha256) WHERE standing = 'applied';

-- Every path at which a corrected mark was seen, to offer its correction if that file changes.
CREATE TABLE corrected_files (
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (path, sha256)
) WITHOUT ROWID;

CREATE TABLE corrections_revision (revision INTEGER NOT NULL);
INSERT INTO corrections_revision VALUES (0);
