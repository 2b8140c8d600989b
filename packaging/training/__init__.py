"""Scripts that produce the files in resources/fitted. They need the extra `training`.

Run them from the repository root: `PYTHONPATH=packaging python -m training.MODULE`.
"""
