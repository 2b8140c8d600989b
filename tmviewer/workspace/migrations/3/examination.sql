-- JSON: the application's particulars. NULL takes them from the register.
ALTER TABLE cases ADD COLUMN particulars TEXT;
-- JSON: the particulars as an inbox last gave them, to tell its changes from the examiner's.
ALTER TABLE cases ADD COLUMN inbox_particulars TEXT;
-- 1 if query_name is a path in an inbox, and so names no filing of the collection.
ALTER TABLE cases ADD COLUMN is_external INTEGER NOT NULL DEFAULT 0;
-- JSON: the SearchRequest with the case's own settings, filters and part.
ALTER TABLE cases ADD COLUMN request TEXT;
-- The examiner's conclusion. Empty for the one that follows from the decisions.
ALTER TABLE cases ADD COLUMN conclusion TEXT NOT NULL DEFAULT '';
-- Both are NULL until the case is searched, and ignore dismissed hits.
ALTER TABLE cases ADD COLUMN risk REAL;
ALTER TABLE cases ADD COLUMN top_score REAL;
-- Identifies the inputs of the batch that last searched the case.
ALTER TABLE cases ADD COLUMN batch_digest TEXT NOT NULL DEFAULT '';

-- A row is any decision on a hit. The note of a dismissal is its reason.
ALTER TABLE citations ADD COLUMN verdict TEXT NOT NULL DEFAULT 'cited'
    CHECK (verdict IN ('cited', 'dismissed'));
-- The filing's status at the time of the decision. NULL if that is not known.
ALTER TABLE citations ADD COLUMN status TEXT;

UPDATE cases SET request = (
    SELECT record -> '$.request' FROM case_searches
    WHERE case_id = cases.id AND record ->> '$.request.by_image'
        AND record ->> '$.request.batch_directory' = ''
    ORDER BY id DESC LIMIT 1
);
UPDATE cases SET is_external = 1 WHERE EXISTS (
    SELECT 1 FROM case_searches
    WHERE case_id = cases.id AND record ->> '$.request.batch_directory' != ''
);
