-- The titles of an imported classification table. `field` is nice, vienna or us_codes.
CREATE TABLE classification_titles (
    field TEXT NOT NULL,
    code TEXT NOT NULL,
    title TEXT NOT NULL,
    PRIMARY KEY (field, code)
) WITHOUT ROWID;
