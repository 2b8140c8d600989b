"""The applicant's report and the audit log, as PDF and DOCX."""
