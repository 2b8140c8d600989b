"""The register's data on each filing: reading it, joining it to images, and filtering on it."""
