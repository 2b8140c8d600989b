import csv
import os
import subprocess
import sys

import pytest
from pypdf import PdfReader

from tests.support import marks
from tests.support.exports import import_text
from tests.support.pdfs import extract_pdf_text
from tmviewer.examination import decision_store, store
from tmviewer.examination.search_log import SearchRecord, SearchRequest, log_search
from tmviewer.search.words_only import WORDS_ONLY_WARNING

# A report would otherwise create a non-widget Qt application, which breaks later widget tests.
pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def case(collection):
    """The case of trio.png, in which trio-red.png, called `<b>` and owned by `=1+1`, is cited."""
    import_text(collection.work)
    files, work = marks.build_small_collection(), collection.work
    case = store.open_case(work, marks.compute_sha256(files["trio.png"]), "trio.png")
    search_id = log_search(work, case.id, SearchRecord(SearchRequest(), 12, 0, 12, ()))
    sha256 = marks.compute_sha256(files["trio-red.png"])
    decision_store.add_decisions(
        work,
        case.id,
        [decision_store.Decision("trio-red.png", sha256, 0.9, search_id, "@note", "Secret")],
    )
    store.edit_case(work, case.id, "private_note", "Secret too")
    return case


def test_top_hits_are_reported_without_display(collection_directory, tmp_path):
    output_path = tmp_path / "report.pdf"
    headless_env = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [
        "report",
        collection_directory,
        collection_directory / "words.png",
        "--out",
        output_path,
        "--top",
        "3",
    ]
    subprocess.run([sys.executable, "-m", "tmviewer", *command], env=headless_env, check=True)
    text = extract_pdf_text(output_path)
    assert ". words.png" not in text
    assert "3. " in text and "4. " not in text
    assert "12 filings searched" in text
    assert WORDS_ONLY_WARNING in text
    assert "Search report" in PdfReader(output_path).pages[0].extract_text()
    assert sum(len(page.images) for page in PdfReader(output_path).pages) > 3


def test_private_notes_are_excluded_by_default(run_cli, collection_directory, case, tmp_path):
    command = [
        "report",
        collection_directory,
        collection_directory / "trio.png",
        "--out",
        tmp_path / "report.pdf",
    ]
    run_cli(*command)
    text = extract_pdf_text(command[-1])
    assert all(
        part in text for part in ("Name <b>", "Owner =1+1", "<i>Cables</i> & plugs", "@note")
    )
    assert "Secret" not in text
    run_cli(*command, "--private-notes")
    assert extract_pdf_text(command[-1]).count("Secret") == 2


def test_csv_report_escapes_formulas(run_cli, collection_directory, case, tmp_path):
    run_cli(
        "report",
        collection_directory,
        collection_directory / "trio.png",
        "--out",
        output_path := tmp_path / "report.csv",
    )
    text = output_path.read_text("utf-8-sig")
    query, search, cited = read_csv_rows(output_path)
    assert (query["Query"], search["Searched for"]) == ("trio.png", "The whole mark")
    assert (cited["Name"], cited["Owner"], cited["Note"]) == ("<b>", "'=1+1", "'@note")
    assert cited["Number"] == "000102"
    assert "Secret" not in text


def test_long_note_spans_multiple_pages(run_cli, collection, case, tmp_path):
    words = [f"word{number}" for number in range(2500)]
    decision_store.edit_decision(collection.work, case.id, "trio-red.png", "note", " ".join(words))
    output_path = tmp_path / "report.pdf"
    run_cli("report", collection.directory, collection.directory / "trio.png", "--out", output_path)
    assert set(words) <= set(extract_pdf_text(output_path).split())
    assert len(PdfReader(output_path).pages) > 3


def test_cited_mark_removed_from_collection_is_still_listed(
    run_cli, collection_directory, case, tmp_path
):
    (collection_directory / "trio-red.png").unlink()
    run_cli(
        "report",
        collection_directory,
        collection_directory / "trio.png",
        "--out",
        output_path := tmp_path / "report.pdf",
        "--audit",
    )
    assert "1. trio-red.png" in extract_pdf_text(output_path)
    assert "no longer in the collection" in extract_pdf_text(output_path)


def read_csv_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines(keepends=True)))


def test_application_with_same_image_does_not_share_case(
    run_cli, collection_directory, case, tmp_path
):
    (other := tmp_path / "other.png").write_bytes((collection_directory / "trio.png").read_bytes())
    result = run_cli(
        "report", collection_directory, other, "--out", output_path := tmp_path / "report.csv"
    )
    assert "the same image has one as trio.png" in result.stderr
    assert {(row["Case title"], row["Note"]) for row in read_csv_rows(output_path)} == {
        ("other", "")
    }


def test_filters_restrict_top_hits_and_are_listed(run_cli, collection_directory, case, tmp_path):
    output_path = tmp_path / "report.csv"
    options = "--out", output_path, "--nice", "25", "--exclude-lacking"
    run_cli(
        "report",
        collection_directory,
        collection_directory / "dots.png",
        *options,
        "--status",
        "live",
    )
    _, search, *hits = read_csv_rows(output_path)
    assert search["Filters"].startswith("Status live; Nice class 25")
    assert [hit["Image file"] for hit in hits] == ["more/star-copy.png"]
    assert (
        "filters are not used"
        in run_cli(
            "report", collection_directory, collection_directory / "trio.png", *options
        ).stderr
    )
