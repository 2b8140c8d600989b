-- The WIPO ST.3 code of the office, where the imported file states it. A filing whose number
-- another filing already has is keyed by that number, "/" and its office or image file.
ALTER TABLE particulars ADD COLUMN office TEXT NOT NULL DEFAULT '';
