CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL  -- JSON
) WITHOUT ROWID;

-- Images from outside the collection that lists, cases and corrections refer to.
CREATE TABLE kept_images (
    sha256 TEXT PRIMARY KEY,
    data BLOB NOT NULL
);
