-- Every reference from work to an image, with the name that the image has in that work.
CREATE VIEW work_references (sha256, kind, name) AS
SELECT sha256, 'correction', path FROM corrections
UNION ALL SELECT sha256, 'correction history', path FROM correction_history
UNION ALL SELECT query, 'ground-truth query', name FROM truth_queries
UNION ALL SELECT mark, 'judgement', name FROM judgements WHERE grade IS NOT NULL
UNION ALL SELECT mark, 'judgement', name FROM adjudications WHERE grade IS NOT NULL
UNION ALL SELECT sha256, 'case', query_name FROM cases WHERE sha256 IS NOT NULL
UNION ALL SELECT sha256, 'citation', name FROM citations WHERE sha256 IS NOT NULL;

-- The last known files of the marks that have work or particulars.
CREATE TABLE tracked_files (
    sha256 TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Files that were first seen together have the same number; later ones have a higher one.
    generation INTEGER NOT NULL DEFAULT 0,
    -- 'detached': other pixels have replaced the file. 'dismissed': the window has listed that.
    status TEXT NOT NULL DEFAULT 'attached' CHECK (status IN ('attached', 'detached', 'dismissed')),
    PRIMARY KEY (sha256, name)
) WITHOUT ROWID;

-- Names of images from outside the collection are no files of it, so they are left out.
INSERT OR IGNORE INTO tracked_files (sha256, name)
SELECT sha256, name FROM work_references
WHERE name != '' AND sha256 NOT IN (SELECT sha256 FROM kept_images)
UNION
SELECT sha256, name FROM citations JOIN case_searches ON case_searches.id = search_id
WHERE sha256 IS NOT NULL AND json_extract(record, '$.recipe.folder') = '';

-- Identifies an image after it was re-saved. Both values are empty if it cannot be decoded.
CREATE TABLE pixel_digests (
    sha256 TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    dimensions TEXT NOT NULL
) WITHOUT ROWID;

-- Resolves the SHA-256 in a file that was exported before its image was re-saved.
CREATE TABLE former_hashes (
    former_sha256 TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL
) WITHOUT ROWID;

-- Particulars also join an image by the names that it had before it was moved.
CREATE TABLE former_names (
    name TEXT NOT NULL,
    former_name TEXT NOT NULL,
    PRIMARY KEY (name, former_name)
) WITHOUT ROWID;
