CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY,
    raw_name BLOB,  -- Only where the name on disk is not valid Unicode.
    stat_hash INTEGER,  -- Of the file as it was read; NULL to read it again.
    sha256 BLOB,  -- NULL while the file is pending, and if it is unreadable.
    problem TEXT,
    revision INTEGER  -- The value of revisions.files when the file was read.
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS problems ON files (name) WHERE problem IS NOT NULL;

-- These count the changes to the set of names in `files`, and to any of its rows.
CREATE TABLE IF NOT EXISTS revisions (names INTEGER NOT NULL, files INTEGER NOT NULL);
INSERT INTO revisions SELECT 0, 0 WHERE NOT EXISTS (SELECT * FROM revisions);
