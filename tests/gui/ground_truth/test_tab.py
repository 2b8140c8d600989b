import csv
import json
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from tests.gui import interactions
from tests.gui.interactions import (
    LEFT_BUTTON,
    NO_MODIFIER,
    click_tile,
    click_verdict,
    click_view,
    get_tile_grades,
    get_tile_names,
    press_keys,
    wait_until_idle,
)
from tests.support import marks
from tmviewer.gui.ground_truth.views import CandidateView
from tmviewer.imaging.loading import read_picture
from tmviewer.storage.database import StorageError

CONTROL = Qt.KeyboardModifier.ControlModifier


def schedule_dialog_reply(text=""):
    """Type `text` into the next modal dialog, or confirm it if it is a message box."""

    def send_reply():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            QTest.mouseClick(next(b for b in dialog.buttons() if b.text() == "Delete"), LEFT_BUTTON)
        else:
            QTest.keyClicks(dialog.findChild(QLineEdit), text)
            QTest.keyClick(dialog, Qt.Key.Key_Return)

    QTimer.singleShot(0, send_reply)


def get_query_names(tab):
    return [tab.lists.query_list.item(row).text() for row in range(tab.lists.query_list.count())]


def test_judged_list_is_evaluated_and_exported_after_restart(
    qtbot, window_factory, collection_directory, tmp_path, stub_file_dialogs, run_cli
):
    window = window_factory(collection_directory)
    search, session = window.collection_view.tabs.get_tab("search"), window.collection_view.session
    wait_until_idle(qtbot, session)
    click_tile(search.collection.grid, "trio.png")
    wait_until_idle(qtbot, session)
    hits = search.results.grid
    press_keys(hits, "Ctrl+G")
    click_verdict(hits, "trio-red.png", 1)
    click_verdict(hits, "dots.png", 0)
    click_verdict(hits, "words.png", 1)
    click_verdict(hits, "bars.png", 1)
    press_keys(hits, "Ctrl+Z")
    wait_until_idle(qtbot, session)
    assert get_tile_grades(hits) == {"trio-red.png": 1, "dots.png": 0, "words.png": 1}
    press_keys(hits, "Ctrl+M")
    wait_until_idle(qtbot, session)
    assert set(get_tile_names(hits)[:3]) == {"trio.png", "trio-red.png", "words.png"}
    window.close()

    window = window_factory(collection_directory)
    window.collection_view.tabs.show_tab("truth")
    tab, session = window.collection_view.tabs.get_tab("truth"), window.collection_view.session
    wait_until_idle(qtbot, session)
    assert get_query_names(tab) == ["trio.png"]
    assert len(get_tile_grades(tab.candidates.grid)) == 3
    QTest.mouseClick(tab.evaluation.evaluate_button, LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    for pane, command, name in [
        (tab.lists, "export", "list.qrels"),
        (tab.lists, "export", "list.csv"),
        (tab.evaluation, "export-table", "table.csv"),
        (tab.evaluation, "export-run", "combined.run"),
        (tab.evaluation, "export-plot", "plot.png"),
        (tab.evaluation, "export-plot", "plot.svg"),
    ]:
        stub_file_dialogs(tmp_path / name)
        pane.commands[command].trigger()
        wait_until_idle(qtbot, session)

    assert (tmp_path / "list.qrels").read_text().splitlines() == [
        "trio.png 0 dots.png 0",
        "trio.png 0 trio-red.png 1",
        "trio.png 0 words.png 1",
    ]
    displayed_means = tab.evaluation.evaluations[0].mean
    for name in ("list.qrels", "list.csv"):
        result = run_cli("evaluate", collection_directory, "--truth", tmp_path / name, "--json")
        assert json.loads(result.stdout)["mean"] == displayed_means
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        means = [row for row in csv.DictReader(file) if row["query"] == "mean"]
    assert [row["measure"] for row in means] == ["combined", "primitives", "appearance"]
    assert float(means[0]["Rn"]) == pytest.approx(displayed_means["Rn"], abs=1e-6)
    assert len((tmp_path / "combined.run").read_text().splitlines()) == 11
    with Image.open(tmp_path / "plot.png") as plot:
        assert (0x1F, 0x7F, 0xC4) in {colour for _, colour in plot.getcolors(1 << 24)}
    assert "primitives" in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    svg_pixels = read_picture((tmp_path / "plot.svg").read_bytes()).pixels
    assert 0.8 < (svg_pixels > 200).all(axis=2).mean() < 1


def test_shortcut_toggles_judgement_of_selection(qtbot, session, tab):
    grid = tab.candidates.grid
    assert all(grid.get_tile(index).score is None for index in range(grid.count))
    click_tile(grid, "dots.png")
    click_tile(grid, "rings.png", CONTROL)
    press_keys(grid, "N")
    wait_until_idle(qtbot, session)
    assert get_tile_grades(grid) == {"dots.png": 0, "rings.png": 0}
    assert "2 of 10 pooled marks judged" in tab.candidates.header.progress_label.text()
    press_keys(grid, "N")
    wait_until_idle(qtbot, session)
    assert get_tile_grades(grid) == {}


def test_rapid_shortcuts_advance_through_pool_when_judged_are_hidden(qtbot, session, tab):
    grid, pool = tab.candidates.grid, get_tile_names(tab.candidates.grid)
    interactions.click_checkbox(tab.candidates.hide_judged)
    click_tile(grid, pool[0])
    for key in "YYN":
        press_keys(grid, key)
    wait_until_idle(qtbot, session)
    assert get_tile_names(grid) == pool[3:]
    click_view(tab, CandidateView.JUDGED)
    assert get_tile_grades(grid) == {pool[0]: 1, pool[1]: 1, pool[2]: 0}


def test_unsaved_judgement_is_not_displayed(qtbot, session, tab, session_errors, monkeypatch):
    def raise_disk_full():
        raise StorageError("The disk is full.")

    monkeypatch.setattr(session.collection.work, "begin_write", raise_disk_full)
    interactions.click_checkbox(tab.candidates.hide_judged)
    click_verdict(tab.candidates.grid, "dots.png", 1)
    wait_until_idle(qtbot, session)
    assert str(session_errors.pop()) == "The disk is full."
    assert "dots.png" in get_tile_names(tab.candidates.grid)
    assert not get_tile_grades(tab.candidates.grid)


def test_lists_are_created_renamed_and_deleted_undoably(qtbot, session, tab):
    grid, list_selector = tab.candidates.grid, tab.lists.list_selector
    click_verdict(grid, "dots.png", 1)
    schedule_dialog_reply("Second")
    press_keys(grid, "Ctrl+N")
    wait_until_idle(qtbot, session)
    assert (list_selector.currentText(), get_tile_grades(grid)) == ("Second", {})
    interactions.activate_window(qtbot, tab)
    click_verdict(grid, "rings.png", 1)
    schedule_dialog_reply("<b>Rings")
    press_keys(grid, "F2")
    wait_until_idle(qtbot, session)
    schedule_dialog_reply()
    tab.lists.commands["delete"].trigger()
    wait_until_idle(qtbot, session)
    assert (list_selector.count(), get_tile_grades(grid)) == (1, {"dots.png": 1})
    tab.undo_stack.undo()
    wait_until_idle(qtbot, session)
    assert (list_selector.currentText(), get_tile_grades(grid)) == (
        "<b>Rings",
        {"rings.png": 1},
    )


def test_marks_found_by_name_are_added_to_query_class(qtbot, session, tab):
    grid = tab.candidates.grid
    click_view(tab, CandidateView.ALL)
    QTest.keyClicks(tab.candidates.name_field, "TRIO-")
    wait_until_idle(qtbot, session)
    assert get_tile_names(grid) == ["trio-framed.png", "trio-red.png", "trio-words.png"]
    click_tile(grid, "trio-red.png")
    click_tile(grid, "trio-words.png", CONTROL)
    schedule_dialog_reply("Trios")
    press_keys(grid, "K")
    wait_until_idle(qtbot, session)
    assert get_query_names(tab) == ["trio-red.png", "trio-words.png", "trio.png"]
    view = tab.lists.query_list
    QTest.mouseClick(
        view.viewport(), LEFT_BUTTON, NO_MODIFIER, view.visualItemRect(view.item(0)).center()
    )
    click_view(tab, CandidateView.JUDGED)
    assert session.mark.name == "trio-red.png"
    assert get_tile_grades(grid) == {"trio-words.png": 1, "trio.png": 1}


def test_external_query_image_is_stored(qtbot, session, tab, tmp_path, stub_file_dialogs):
    path = stub_file_dialogs(tmp_path / "application.png")
    path.write_bytes(marks.render_png(marks.make_dot_grid(200, 200, 3, 3, 100, 34)))
    tab.lists.commands["outside"].trigger()
    wait_until_idle(qtbot, session)
    path.unlink()
    click_verdict(tab.candidates.grid, "dots.png", 1)
    wait_until_idle(qtbot, session)
    QTest.mouseClick(tab.evaluation.evaluate_button, LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    (result,) = tab.evaluation.evaluations[0].queries
    assert (result.query.name, result.metrics["nearest"]) == ("application.png", 1)


def test_imported_list_is_evaluated_and_bar_click_opens_missed_marks(
    qtbot, session, tab, tmp_path, stub_file_dialogs
):
    stub_file_dialogs(tmp_path / "theirs.qrels").write_text(
        "trio.png 0 trio-red.png 1\nrings.png 0 words.png 1\nrings.png 0 gone.png 1\n"
        "dots.png 0 bars.png 0\n"
    )
    tab.lists.commands["import"].trigger()
    wait_until_idle(qtbot, session)
    report = interactions.find_message_box(tab)
    assert "3 queries and 3 judgements" in report.text()
    assert report.detailedText() == "Line 3: gone.png matches no mark"
    report.accept()

    pane = tab.evaluation
    pane.options.corrections_combo.setCurrentText("With and without")
    QTest.mouseClick(pane.evaluate_button, LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    assert [evaluation.label for evaluation in pane.evaluations[:2]] == [
        "combined",
        "combined, uncorrected",
    ]
    pane.results.plot_tabs.setCurrentWidget(pane.results.plots["Recall"])
    assert len(pane.results.plots["Recall"].axes.listDataItems()) == 6
    assert "1 query left out" in pane.notice.label.text()
    pane.results.plot_tabs.setCurrentWidget(pane.results.bar_plot)
    qtbot.wait(1)
    worst_bar_position = pane.results.bar_plot.view.mapFromScene(
        pane.results.bar_plot.axes.vb.mapViewToScene(QPointF(0.15, 0.5))
    )
    QTest.mouseClick(
        pane.results.bar_plot.view.viewport(), LEFT_BUTTON, NO_MODIFIER, worst_bar_position
    )
    wait_until_idle(qtbot, session)
    assert (session.mark.name, tab.candidates.view) == ("rings.png", CandidateView.MISSED)
    missed = tab.candidates.grid.get_tile(0)
    assert (missed.name, missed.tags[1:]) == ("words.png", ("missed",))
    click_verdict(tab.candidates.grid, "words.png", 0)
    wait_until_idle(qtbot, session)
    assert "have changed" in pane.notice.label.text()
