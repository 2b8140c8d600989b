import random
import subprocess
import sys

import pytest

from tests.support import marks
from tests.support.exports import import_text, parse_export
from tests.support.register_xml import ST66, build_st66_record
from tmviewer.index.collection import Collection
from tmviewer.register.importing import store_records
from tmviewer.register.readers.reading import read_records
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.workspace.work_file import WorkFile


def get_filing_particulars(collection, name):
    path = collection.directory / name
    sha256 = marks.compute_sha256(path.read_bytes()) if path.exists() else ""
    return collection.get_catalogue().get_particulars(name, sha256)


def test_newer_export_updates_only_its_fields(collection):
    import_text(collection.work)
    assert get_filing_particulars(collection, "trio.png")[0].status == "Live/Registered"
    report = import_text(collection.work, "Number,Status\n101,Expired\n900,Live\n")
    assert (report.added, report.updated) == (1, 1)
    (trio,) = get_filing_particulars(collection, "trio.png")
    assert (trio.number, trio.status, trio.owner) == ("000101", "Expired", "Acme Ltd")


def test_filing_is_reconciled_across_file_and_number_keys(collection):
    import_text(collection.work, "File,Owner\nbars.png,A\n")
    import_text(collection.work, "File,Number\nbars.png,5\n")
    import_text(collection.work, "File,Status\nbars.png,Live\n")
    import_text(collection.work, "File,Number,Class\n,5,9\n")
    assert [
        (p.number, p.owner, p.status, p.nice)
        for p in get_filing_particulars(collection, "bars.png")
    ] == [("5", "A", "Live", "9")]


def test_image_added_later_joins_existing_row(collection):
    import_text(collection.work, "Number,Owner\n4711,Late Ltd\n")
    assert not get_filing_particulars(collection, "004711.png")
    marks.write_files(
        collection.directory, {"004711.png": marks.build_small_collection()["bars.png"]}
    )
    collection.refresh_index(Job())
    assert get_filing_particulars(collection, "004711.png")[0].owner == "Late Ltd"


@pytest.mark.parametrize("damaged", [False, True])
def test_particulars_persist_after_reopening(collection, damaged):
    import_text(collection.work)
    before = get_filing_particulars(collection, "dots.png")
    if damaged:
        (collection.workspace.index_directory / "register.npz").write_bytes(b"PK\3\4 cut short")
    with Collection.open(collection.directory) as reopened:
        assert get_filing_particulars(reopened, "dots.png") == before != []


def write_export(path, status, row_count=12_000):
    path.write_text("Number,Status\n" + "".join(f"{n},{status}\n" for n in range(1, row_count + 1)))
    return path


def count_statuses(work):
    with work.begin_read() as db:
        return dict(db.execute("SELECT status, count(*) FROM particulars GROUP BY status"))


def test_cancelled_import_rolls_back(work_file, tmp_path):
    job = Job(lambda progress: progress.done and job.cancel())
    records = parse_export(write_export(tmp_path / "new.csv", "New")).iter_records()
    with pytest.raises(CancelledError):
        store_records(work_file, records, "new.csv", job)
    assert count_statuses(work_file) == {}


# Imports in a loop and prints after each commit.
IMPORT_SCRIPT = """
import itertools, sys
from pathlib import Path
from tests.support.exports import Job, parse_export, store_records
from tmviewer.workspace.work_file import WorkFile
work, reading = WorkFile(Path(sys.argv[1])), parse_export(Path(sys.argv[2]))
for round in itertools.count(int(sys.argv[3])):
    for row in reading.rows.values():
        row[1] = str(round)
    store_records(work, reading.iter_records(), "export.csv", Job())
    print(round, flush=True)
"""


def test_killed_import_is_atomic(tmp_path, pytestconfig):
    path, rng = tmp_path / "work.sqlite", random.Random(8)
    source = write_export(tmp_path / "export.csv", "", row_count=6000)
    for iteration in range(8):
        command = [sys.executable, "-c", IMPORT_SCRIPT, path, source, str(1000 * iteration)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as child:
            first_line = child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(rng.uniform(0, 0.08))
            child.kill()
            stored = int((first_line + child.stdout.read()).split()[-1])
        work = WorkFile(path)
        assert count_statuses(work) in ({str(stored): 6000}, {str(stored + 1): 6000})
        work.close()


def load_stored(work, columns):
    with work.begin_read() as db:
        return db.execute(f"SELECT {columns} FROM particulars ORDER BY id").fetchall()


def test_unreadable_cell_keeps_stored_value_and_empty_cell_clears_it(work_file):
    import_text(work_file, "Number,Vienna,Class,Status\n7,26.1.4,9,Live\n")
    import_text(work_file, "Number,Vienna,Class,Status\n7,26.01.2004,9.42,\n")
    assert load_stored(work_file, "vienna, nice, status") == [("26.1.4", "9", "")]


def test_other_mark_with_same_number_is_reported_and_both_are_kept(work_file):
    import_text(work_file, "File,Number,Name\n1002.jpg,55501,Beta\n")
    report = import_text(work_file, "File,Number,Name\n1003.jpg,55501,Zeta\n")
    assert "55501 conflicts with a stored filing (“Beta”, 1002.jpg)" in str(report.conflicts[0])
    assert import_text(work_file, "File,Number,Name\n1003.jpg,55501,Zeta\n").updated == 1
    assert load_stored(work_file, "file, name") == [("1002.jpg", "Beta"), ("1003.jpg", "Zeta")]


def test_new_image_or_new_wording_alone_updates_filing(work_file):
    for row in ("a.jpg,7,Beta", "b.jpg,7,Beta", "b.jpg,7,Zeta"):
        assert not import_text(work_file, f"File,Number,Name\n{row}\n").conflicts
    assert load_stored(work_file, "file, name") == [("b.jpg", "Zeta")]


def test_later_xml_updates_only_its_fields_and_its_office(collection, tmp_path):
    status = "<MarkCurrentStatusCode>Expired</MarkCurrentStatusCode>"
    documents = [ST66, build_st66_record(wording="", extra=status), build_st66_record(office="US")]
    for document in documents:
        (path := tmp_path / "a.xml").write_text(document, "utf-8")
        report = store_records(collection.work, read_records([path])[0], path.name, Job())
    assert "of the office EM" in report.conflicts[0].text
    assert load_stored(collection.work, "office, name, status, nice") == [
        ("EM", "ZORVAN", "Expired", "9, 35"),
        ("US", "ZORVAN", "", ""),
    ]
    assert {"018000001", "018000001 (US)"} <= set(collection.get_catalogue().names)
