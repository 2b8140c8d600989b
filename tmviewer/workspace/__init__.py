"""The work file with its migrations, backups and corrections, and guarded outputs."""
