import pytest
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest

from tests.gui.interactions import (
    LEFT_BUTTON,
    activate_window,
    click_checkbox,
    click_tile,
    click_verdict,
    drag_mouse,
    find_message_box,
    get_tile_names,
    press_keys,
)
from tests.support import marks
from tests.support.exports import EXPORT_CSV, import_text
from tests.support.pdfs import extract_pdf_text
from tmviewer.examination import decision_store, store
from tmviewer.gui import dialogs
from tmviewer.gui.cases.jobs import BatchSummaryDialog
from tmviewer.gui.cases.searches_page import LoggedHitsDialog

TRIO = (
    marks.make_circle(112, 130, 68),
    marks.make_triangle(288, 150, 85),
    marks.make_rectangle(170, 300, 250, 66),
)


@pytest.fixture(autouse=True)
def _import_register(window):
    # trio.png is the latest filing, so that the scope of its case excludes no other.
    import_text(
        window.collection_view.session.collection.work, EXPORT_CSV.replace("2019-", "2025-")
    )
    window.collection_view.session.particulars_changed.emit()


@pytest.fixture
def cite_hit(decide_hit):
    return lambda name: decide_hit(name, "C")


def get_cited_names(tab):
    return [citation.name for citation in tab.cases.controller.details.citations]


def test_paste_crop_filter_and_cite_produce_report(
    window, tab, wait_for_idle, cite_hit, tmp_path, monkeypatch
):
    application = marks.render_png(*TRIO, marks.make_star(620, 200, 150), size=(800, 400))
    QGuiApplication.clipboard().setImage(QImage.fromData(application))
    press_keys(tab.results.grid, "Ctrl+V")
    wait_for_idle()
    QGuiApplication.clipboard().clear()

    canvas = tab.query.canvas
    drag_mouse(canvas, *(canvas.to_view(corner).toPoint() for corner in ((35, 45), (400, 352))))
    wait_for_idle()
    assert all(name.startswith("trio") for name in get_tile_names(tab.results.grid)[:4])

    tab.sources.setCurrentIndex(1)
    QTest.keyClicks(tab.filters.fields["nice"], "9\r")
    wait_for_idle()
    assert "trio-framed.png" not in get_tile_names(tab.results.grid)

    cite_hit("trio-red.png")
    tab.sources.setCurrentIndex(2)
    wait_for_idle()
    tab.cases.decisions_page.note.selectAll()
    QTest.keyClicks(tab.cases.decisions_page.note, "Same <u>three</u> figures")
    QTest.keyClicks(tab.cases.decisions_page.private_note, "Ask a colleague")
    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: tmp_path / "report.pdf")
    tab.cases.commands["audit"].trigger()
    wait_for_idle()

    text = extract_pdf_text(tmp_path / "report.pdf")
    for expected in (
        "Search 1 Searched for The whole mark",
        "Search 3 Searched for A part of the mark",
        "Filters Nice class 9 Electronics, software and instruments; filings that lack",
        "a field are kept in",
        "12 filings searched",
        "1. 000102 <b>",
        "reason Same <u>three</u> figures",
        "Number 000102 Name <b> Owner =1+1",
        "triangle",
    ):
        assert expected in text
    assert "colleague" not in text
    assert "trio.png" not in text

    tab.cases.pages.setCurrentIndex(2)
    click_checkbox(tab.cases.private_notes_checkbox)
    press_keys(tab.results.grid, "Ctrl+P")
    wait_for_idle()
    assert "Private note Ask a colleague" in extract_pdf_text(tmp_path / "report.pdf")


def test_a_search_without_citations_reports_its_top_hits(
    window, tab, wait_for_idle, tmp_path, monkeypatch
):
    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: tmp_path / "report.csv")
    click_tile(tab.collection.grid, "trio.png")
    for shortcut, search_count in ("Ctrl+R", 1), ("Ctrl+B", 2):  # Without a case, and with one.
        press_keys(window, shortcut)
        wait_for_idle()
        tab.cases.commands["csv"].trigger()
        wait_for_idle()
        text = (tmp_path / "report.csv").read_text("utf-8")
        assert (text.count(",search,"), text.count(",top hit,")) == (search_count, 10)
        assert ",trio.png,000101" not in text


def test_grouped_tile_cites_all_filings_and_note_prevents_withdrawal(
    window, tab, wait_for_idle, cite_hit
):
    click_tile(tab.collection.grid, "trio.png")
    wait_for_idle()
    press_keys(tab.results.grid, "H")
    cite_hit("more/star-copy.png")
    assert get_cited_names(tab) == ["more/star-copy.png", "star.png"]
    cite_hit("more/star-copy.png")
    assert get_cited_names(tab) == []
    cite_hit("dots.png")
    tab.sources.setCurrentIndex(2)
    wait_for_idle()
    tab.cases.decisions_page.note.setFocus()
    tab.cases.decisions_page.note.selectAll()
    QTest.keyClicks(tab.cases.decisions_page.note, "Close")
    cite_hit("dots.png")
    assert [citation.note for citation in tab.cases.controller.details.citations] == ["Close"]
    assert "is cited with a note" in find_message_box(window).text()
    find_message_box(window).close()


def test_pending_note_is_saved_on_close(
    qtbot, window, window_factory, tab, wait_for_idle, collection_directory
):
    click_tile(tab.collection.grid, "trio.png")
    wait_for_idle()
    press_keys(window, "Ctrl+B")
    wait_for_idle()
    QTest.keyClicks(tab.cases.note, "Last words")
    window.close()
    work = window_factory(collection_directory).collection_view.session.collection.work
    assert [case.private_note for case in store.list_cases(work)] == ["Last words"]


def test_logged_search_repeats_with_its_filters(window, tab, wait_for_idle):
    click_tile(tab.collection.grid, "trio.png")
    QTest.keyClicks(tab.filters.fields["nice"], "25\r")
    wait_for_idle()
    press_keys(window, "Ctrl+B")
    wait_for_idle()
    initial_names = get_tile_names(tab.results.grid)
    QTest.mouseClick(tab.filters.active_filters_notice.button, LEFT_BUTTON)
    wait_for_idle()
    QTest.keyClicks(tab.find_bar.field, "acme\r")
    wait_for_idle()
    log = tab.cases.controller.details.search_log
    assert [search.request.filters.nice for search in log] == [("25",), ("25",), (), ()]
    assert "“acme”" in log[3].request.subject

    tab.cases.searches_page.list.setCurrentRow(1)
    tab.cases.searches_page.commands["again"].trigger()
    wait_for_idle()
    assert get_tile_names(tab.results.grid) == initial_names
    assert tab.cases.controller.details.search_log == log


def test_feedback_search_keeps_part_and_repeats_with_logged_judgements(window, tab, wait_for_idle):
    session, grid = window.collection_view.session, tab.results.grid
    click_tile(tab.collection.grid, "trio.png")
    wait_for_idle()
    press_keys(window, "Ctrl+B")
    wait_for_idle()
    session.select_mark(session.mark, {"box": [35, 50, 190, 210]})
    wait_for_idle()
    press_keys(window, "Ctrl+G")
    click_verdict(grid, "dots.png", 1)
    wait_for_idle()
    press_keys(grid, "Ctrl+M")
    wait_for_idle()
    feedback_names, log = get_tile_names(grid), tab.cases.controller.details.search_log
    whole_mark_scores, *_, feedback_scores = (
        {hit.name: hit.score for hit in search.hits} for search in log
    )
    assert feedback_names[0] == "dots.png"
    assert feedback_scores["trio-red.png"] < whole_mark_scores["trio-red.png"]

    click_verdict(grid, "dots.png", 1)
    press_keys(grid, "Ctrl+R")
    wait_for_idle()
    assert get_tile_names(grid) != feedback_names
    tab.cases.searches_page.list.setCurrentRow(len(log) - 1)
    tab.cases.searches_page.commands["again"].trigger()
    wait_for_idle()
    assert get_tile_names(grid) == feedback_names
    assert tab.cases.controller.details.search_log[-1] == log[-1]


def test_deleted_case_removes_image_and_can_be_recreated(
    window, tab, wait_for_idle, cite_hit, monkeypatch
):
    controller, data = tab.cases.controller, marks.render_png(*TRIO, paper="yellow")
    controller.open_case(
        store.open_case(controller.work_file, controller.work_file.store_image(data), "new.png")
    )
    wait_for_idle()
    monkeypatch.setattr(dialogs, "confirm_action", lambda *_: True)
    tab.cases.commands["delete"].trigger()
    wait_for_idle()
    assert (controller.cases, controller.work_file.load_image(marks.compute_sha256(data))) == (
        [],
        None,
    )
    cite_hit("trio.png")
    assert controller.work_file.load_image(marks.compute_sha256(data)) == data


def test_hit_does_not_withdraw_different_image_with_same_name(window, tab, wait_for_idle, cite_hit):
    controller = tab.cases.controller
    click_tile(tab.collection.grid, "trio.png")
    press_keys(window, "Ctrl+B")
    wait_for_idle()
    same_name_citation = decision_store.Decision(
        "dots.png", "ff" * 32, None, controller.details.search_log[0].id
    )
    decision_store.add_decisions(
        controller.work_file, controller.details.case.id, [same_name_citation]
    )
    cite_hit("dots.png")
    assert "Another image named dots.png" in find_message_box(window).text()
    find_message_box(window).close()
    (citation,) = decision_store.list_citations(controller.work_file, controller.details.case.id)
    assert citation.sha256 == same_name_citation.sha256


def test_batch_creates_cases_and_done_advances_to_next(
    qtbot, window, tab, wait_for_idle, tmp_path, monkeypatch
):
    files = {"a.png": marks.render_png(*TRIO), "b.png": marks.render_png(*TRIO, paper="yellow")}
    monkeypatch.setattr(
        dialogs, "choose_directory", lambda *_: marks.write_files(tmp_path / "day", files)
    )
    tab.cases.commands["batch"].trigger()
    wait_for_idle()
    window.findChild(BatchSummaryDialog).close()
    assert window.collection_view.session.mark.name == "a.png"

    QTest.mouseClick(tab.case_notices.batch_conflicts.button, LEFT_BUTTON)
    dialog = window.findChild(LoggedHitsDialog)
    activate_window(qtbot, dialog)
    click_tile(dialog.grid, "b.png")
    press_keys(dialog.grid, "C")
    dialog.close()
    activate_window(qtbot, window)
    wait_for_idle()
    assert get_cited_names(tab) == ["b.png"]

    press_keys(window, "Ctrl+D")
    wait_for_idle()
    assert window.collection_view.session.mark.name == "b.png"
    assert [case.title for case in tab.cases.controller.cases if case.done] == ["a"]
    assert (len(tab.cases.list.cases), get_cited_names(tab)) == (1, [])


def test_report_omits_wordings_of_other_applications(
    window, tab, wait_for_idle, cite_hit, tmp_path, monkeypatch
):
    def export_report():
        tab.cases.commands["csv"].trigger()
        wait_for_idle()
        return (tmp_path / "report.csv").read_text("utf-8")

    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: tmp_path / "report.csv")
    monkeypatch.setattr(dialogs, "confirm_action", lambda *_: True)
    click_tile(tab.collection.grid, "trio.png")
    wait_for_idle()
    press_keys(window, "Ctrl+B")
    wait_for_idle()
    for wording in ("trio works", "nine", "othermark"):
        tab.find_bar.field.selectAll()
        QTest.keyClicks(tab.find_bar.field, f"{wording}\r")
        wait_for_idle()
        if wording == "nine":
            cite_hit("dots.png")
    text = export_report()
    assert ("“trio works”" in text, "“nine”" in text, "othermark" in text) == (True, True, False)

    page = tab.cases.searches_page
    assert "Not in the report" in page.list.currentItem().text()
    QTest.mouseClick(page.report_button, LEFT_BUTTON)
    wait_for_idle()
    assert "othermark" in export_report()
    QTest.mouseClick(page.remove_button, LEFT_BUTTON)
    wait_for_idle()
    assert "othermark" not in export_report()
    assert len(tab.cases.controller.details.search_log) == 4
