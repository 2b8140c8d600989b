import json

from tests.imaging.test_readers import BLANK, PARTIAL, RED, encode_frames
from tests.support.exports import import_text
from tests.support.marks import encode_image
from tmviewer.index.listing import iter_image_files
from tmviewer.runtime.job import Job


def list_scan_names(collection):
    return [name for name in collection.get_catalogue().names if name.startswith("7001")]


def test_each_page_with_a_mark_is_a_filing_with_the_particulars_of_its_file(
    collection, run_cli, tmp_path
):
    path = collection.directory / "70012.tif"
    path.write_bytes(encode_frames("TIFF", PARTIAL, BLANK, RED))
    report = collection.refresh_index(Job())
    assert (report.indexed, report.unreadable) == (2, [])
    assert list_scan_names(collection) == ["70012.tif", "70012.tif#page=3"]
    report = collection.refresh_index(Job())
    assert (report.indexed, report.removed) == (0, 0)

    import_text(collection.work, "File,Number\n70012.tif,A1\n")
    (tmp_path / "query.pdf").write_bytes(encode_frames("PDF", PARTIAL, RED, BLANK))
    result = run_cli("search", collection.directory, tmp_path / "query.pdf", "--format", "json")
    _, response = json.loads(result.stdout)
    assert (result.exit_code, response["query"], response["missed"]) == (0, "query.pdf#page=2", 0)
    assert (response["hits"][0]["image"], response["hits"][0]["number"]) == (
        "70012.tif#page=3",
        "A1",
    )

    path.write_bytes(encode_image(RED, "TIFF"))
    collection.refresh_index(Job())
    assert list_scan_names(collection) == ["70012.tif"]


def test_deleted_files_and_snapshots_are_skipped(tmp_path):
    for name in "@Recycle", "#snapshot", "~snapshot", "$Recycle.Bin", "marks":
        (tmp_path / "share" / name).mkdir(parents=True)
        (tmp_path / "share" / name / "a.png").touch()
    assert [file.path for file in iter_image_files(tmp_path / "share", Job())] == ["marks/a.png"]
