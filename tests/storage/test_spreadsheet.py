import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmviewer.runtime.errors import UserError
from tmviewer.storage.spreadsheet import unescape_formula, write_csv


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_formulas_are_escaped_and_numbers_are_not(tmp_path):
    path = tmp_path / "table.csv"
    write_csv(path, ["@name"], [["=1+1", " +1", "-x", "Ünal, Ltd", -0.5, 3, None]])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert read_csv(path) == [["'@name"], ["'=1+1", "' +1", "'-x", "Ünal, Ltd", "-0.5", "3", ""]]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(alphabet="'=+-@ \t\r\n\",;aé"))
def test_any_text_round_trips(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any-text.csv"
    write_csv(path, ["text"], [[text]])
    assert unescape_formula(read_csv(path)[1][0]) == text


def test_replacing_file_preserves_permissions(tmp_path):
    path = tmp_path / "table.csv"
    path.touch(0o600)
    before = path.stat().st_mode
    write_csv(path, ["name"], [])
    assert (path.stat().st_mode, read_csv(path)) == (before, [["name"]])


def test_failed_write_preserves_existing_file(tmp_path):
    def iter_failing_rows():
        yield ["new"]
        raise OSError(28, "No space left on device")

    path = tmp_path / "table.csv"
    path.write_text("name,old", "utf-8-sig")
    with pytest.raises(UserError, match="No space left"):
        write_csv(path, ["name"], iter_failing_rows())
    assert [file.read_text("utf-8-sig") for file in tmp_path.iterdir()] == ["name,old"]
