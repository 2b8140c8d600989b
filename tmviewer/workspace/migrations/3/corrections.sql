-- See Correction.revision.
ALTER TABLE corrections ADD COLUMN revision INTEGER NOT NULL DEFAULT 1;
UPDATE corrections SET revision = 2 WHERE standing = 'earlier';
