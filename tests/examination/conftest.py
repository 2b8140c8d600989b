import pytest

from tests.support import marks
from tests.support.exports import INBOX_CSV, REGISTER_CSV, import_text


@pytest.fixture
def inbox(collection, tmp_path):
    """Applications 901 (the image of 101), 902 (a conflicting wording) and 903 (no conflict)."""
    import_text(collection.work, REGISTER_CSV)
    files = {"a.png": marks.build_small_collection()["trio.png"], "list.csv": INBOX_CSV.encode()}
    return marks.write_files(tmp_path / "inbox", files)
