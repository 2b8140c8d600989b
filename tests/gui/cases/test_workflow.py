"""From an inbox to the reports."""

import docx
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from tests.gui.interactions import activate_window, get_tile_names, press_keys
from tests.support import marks
from tests.support.pdfs import extract_pdf_text
from tmviewer.gui import dialogs

INBOX_TABLE = b"""\
Application number,Mark name,Applicant,Filing date,Nice classes,Goods,File
901,,Trio Co,2025-01-10,9,Apps,a.png
902,Kelvix,New Co,2025-01-10,25,Shirts,
904,,Ring Co,2025-01-10,30,Tea,b.pdf
"""


def test_inbox_of_image_pdf_and_wording_gives_reports(
    qtbot, window, tab, examine_inbox, open_case, decide_hit, save_report, wait_for_idle
):
    rings = (marks.make_circle(200, 200, radius, line=12) for radius in (160, 112, 62))
    summary = examine_inbox(
        {
            "a.png": marks.build_small_collection()["trio.png"],
            "b.pdf": marks.encode_image(marks.render_image(*rings), "PDF"),
            "list.csv": INBOX_TABLE,
            "broken.png": b"no image",
            "notes.txt": b"Call back",
        }
    )
    assert summary.startswith("3 applications, 3 with a strong hit. 2 problems")
    for name in ("a.png", "b.pdf", "list.csv", "broken.png", "notes.txt", "902 Kelvix"):
        assert name in summary

    tab.cases.commands["letterhead"].trigger()
    wait_for_idle()
    dialog = QApplication.activeModalWidget()
    QTest.keyClicks(dialog.findChild(QPlainTextEdit), "Office of Marks")
    dialog.accept()
    activate_window(qtbot, window)

    open_case("901")
    decide_hit("trio.png", "C")
    decide_hit("trio-framed.png", "D")
    reason_field = tab.cases.decisions_page.note
    assert reason_field.toPlainText() == "The identical image."
    reason_field.selectAll()
    QTest.keyClicks(reason_field, "Confusingly similar shield")
    text = extract_pdf_text(save_report("pdf"))
    for expected in (
        "Office of Marks",
        "Trio Co",
        "1 conflicting mark is cited",
        "1. 101",
        "Reason Confusingly similar shield",
    ):
        assert expected in text
    for unexpected in ("identical image", "trio-framed", "Kelvix", "Score"):
        assert unexpected not in text
    assert "trio-framed.png" in extract_pdf_text(save_report("audit"))
    assert ",dismissed," in save_report("csv").read_text("utf-8")

    open_case("902")
    decide_hit("202", "C")
    QTest.keyClicks(tab.cases.conclusion, "Refused for class 25.")
    paragraphs = [each.text for each in docx.Document(save_report("docx")).paragraphs]
    assert {"Refused for class 25.", "1. 202 Kelviks"} <= set(paragraphs)

    open_case("904")
    assert get_tile_names(tab.results.grid)[0] == "rings.png"
    press_keys(tab.results.grid, "Ctrl+A")
    press_keys(tab.results.grid, "D")
    text = extract_pdf_text(save_report("pdf"))
    assert "No conflicting mark found." in text
    assert "Ring Co" in text
    assert "rings" not in text


def test_report_without_citations_warns_of_unreviewed_strong_hits(
    examine_inbox, open_case, decide_hit, save_report, monkeypatch
):
    questions = []
    monkeypatch.setattr(dialogs, "confirm_action", lambda _, __, text, ___: questions.append(text))
    examine_inbox()
    open_case("902")
    decide_hit("203", "D")
    assert save_report("pdf") is None
    open_case("903")
    assert save_report("pdf").exists()
    assert len(questions) == 1
    assert "not been reviewed" in questions[0]


def test_batch_asks_for_the_order_of_ambiguous_dates(tab, examine_inbox, monkeypatch):
    monkeypatch.setattr(dialogs, "prompt_choice", lambda *_: "Month first")
    summary = examine_inbox({"list.csv": b"Number,Wording,Filing date\n905,Zorp,01/02/2025\n"})
    assert "problem" not in summary
    assert tab.cases.controller.details.application.filed == "2025-01-02"
