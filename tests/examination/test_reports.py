import csv
import json
import re

import docx
import pytest

from tests.support.pdfs import extract_pdf_text
from tmviewer.examination import store
from tmviewer.examination.batch import run_batch
from tmviewer.examination.decision_store import Decision, Verdict
from tmviewer.examination.report import compile_report
from tmviewer.examination.review import decide_hits
from tmviewer.examination.search_log import load_searches
from tmviewer.rendering.reports.saving import save_report
from tmviewer.runtime.job import Job
from tmviewer.storage.outputs import ProtectedFileError

pytestmark = pytest.mark.usefixtures("qapp")

DISMISSAL = Decision("201", "", 1.0, None, "Paints differ", verdict=Verdict.DISMISSED)


def save_reviewed_report(collection, inbox, decisions, path, **options):
    run_batch(collection, inbox, Job())
    case = store.find_case(collection.work, "", "902")
    decide_hits(collection, case, load_searches(collection.work, case.id)[0], decisions)
    report = compile_report(collection, case.wording, case, None, Job())
    save_report(report, path, Job(), **options)
    if path.suffix == ".pdf":
        return extract_pdf_text(path)
    return " ".join(docx.Document(path).element.body.xpath("//w:t/text()"))


@pytest.mark.parametrize("name", ["report.pdf", "report.docx"])
def test_applicant_report_has_citations_and_no_scores(collection, inbox, tmp_path, name):
    collection.work.set_setting("letterhead", "Office <b>\n1 High Street")
    citations = Decision("202", "", 0.876, None, "Same sound\x01"), Decision("204", "", 0.7, None)
    text = save_reviewed_report(collection, inbox, [*citations, DISMISSAL], tmp_path / name)
    for expected in ("Office <b>", "1 High Street", "Shirts", "1. 202 Kelviks", "Same sound"):
        assert expected in text
    assert "2 conflicting marks are cited" in text
    assert text.count("Reason") == 2
    assert not re.search(r"0\.\d\d|[Ss]core|Paint|Orbulan", text)


def test_only_dismissals_conclude_no_conflict(collection, inbox, tmp_path):
    text = save_reviewed_report(collection, inbox, [DISMISSAL], tmp_path / "report.pdf")
    assert "No conflicting mark found" in text
    assert "Kelviks" not in text


def test_audit_log_has_searches_and_dismissals(collection, inbox, tmp_path):
    text = save_reviewed_report(collection, inbox, [DISMISSAL], tmp_path / "log.pdf", audit=True)
    for expected in ("Search 1", "Filings up to 2025-01-10", "Dismissed hits", "Paints differ"):
        assert expected in text


def test_edited_docx_is_not_replaced(collection, inbox, tmp_path):
    path = tmp_path / "report.docx"
    for _ in range(2):
        save_reviewed_report(collection, inbox, [DISMISSAL], path)
    docx.Document(path).save(path)
    with pytest.raises(ProtectedFileError):
        save_reviewed_report(collection, inbox, [DISMISSAL], path)


def test_examine_command_writes_reports_and_summary(run_cli, collection, inbox, tmp_path):
    (inbox / "notes.txt").write_text("text")
    output_directory = tmp_path / "reports"
    result = run_cli("examine", collection.directory, inbox, "--json", "--out", output_directory)
    assert [each["number"] for each in json.loads(result.stdout)] == ["901", "902", "903"]
    assert "notes.txt" in result.stderr
    with (output_directory / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["File"] for row in rows] == ["a.png", "", "", "list.csv", "notes.txt"]
    texts = [extract_pdf_text(output_directory / row["Report"]) for row in rows[:3]]
    assert "1. 101" in texts[0]
    assert "202 Kelviks" in texts[1]
    assert ["No conflicting mark found" in text for text in texts] == [False, False, True]


def test_examine_command_refuses_output_inside_inbox(run_cli, collection, inbox):
    result = run_cli("examine", collection.directory, inbox, "--out", inbox / "reports")
    assert "would be read as marks" in result.stderr
    assert not (inbox / "reports").exists()


def test_examine_command_imports_related_classes(run_cli, collection, inbox, tmp_path):
    (table_path := tmp_path / "classes.csv").write_text("class,related\n25,2 35\n")
    result = run_cli(
        "examine", collection.directory, inbox, "--json", "--related-classes", table_path
    )
    (summary,) = (each for each in json.loads(result.stdout) if each["number"] == "902")
    assert [hit["number"] for hit in summary["hits"][:4] if "other class" in hit["labels"]] == [
        "202"
    ]
