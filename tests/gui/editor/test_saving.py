import json
import os
import sqlite3
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PySide6.QtTest import QTest

from tests.gui import interactions
from tests.support import marks
from tests.support.drafts import create_decomposition, create_disc
from tmviewer.annotation.importing import import_corrections
from tmviewer.decomposition.layout_graph.graph import LayoutSettings
from tmviewer.decomposition.mark_record import build_mark_record
from tmviewer.decomposition.record import from_record, to_record
from tmviewer.gui import dialogs
from tmviewer.gui.editor.disagreement import DisagreementDialog
from tmviewer.gui.session import Mark
from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections

DISC = (110, 130)


def delete_disc(driver):
    driver.click_points(DISC)
    driver.press_keys("Del")


def test_undo_reopens_affected_mark_and_is_saved(window_driver):
    before = window_driver.decomposition
    delete_disc(window_driver)
    after = window_driver.decomposition
    window_driver.open_mark("bars.png")
    window_driver.press_keys("Ctrl+Z")
    assert (window_driver.mark_name, window_driver.decomposition) == ("trio.png", before)
    assert window_driver.selected_kinds == ["ellipse"]
    assert not window_driver.stored_versions.corrections
    window_driver.press_keys("Ctrl+Y")
    assert window_driver.stored_versions.applied.decomposition == after


POINTS = st.sampled_from([DISC, (290, 160), (170, 300), (45, 265), (200, 140)]) | st.tuples(
    st.integers(30, 370), st.integers(55, 340)
)
EDITS = [*"MXYNUQFOIJ12345", "Ctrl+D", "Del", "Left", "Shift+Del"]
GESTURES = st.one_of(
    st.tuples(st.just(["V"]), st.lists(POINTS, min_size=1, max_size=1), st.sampled_from(EDITS)),
    st.tuples(st.just(["Ctrl+A"]), st.just([]), st.sampled_from(EDITS)),
    st.tuples(
        st.sampled_from([[tool] for tool in "VCERTPLAKG"]),
        st.lists(POINTS, min_size=2, max_size=4),
        st.sampled_from(["Esc", "Up", "Del", "6"]),
    ),
)


def test_undo_and_redo_round_trip_arbitrary_edits(driver):
    stack = driver.tab.undo_stack
    start = driver.decomposition

    def get_state():
        stored = driver.stored_versions
        assert (
            stored.applied or driver.editor.target.detection
        ).decomposition == driver.decomposition
        assert all(correction.time for correction in stored.corrections)
        return driver.decomposition, {
            (correction.key, correction.status) for correction in stored.corrections
        }

    @settings(
        derandomize=True, max_examples=20, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(st.lists(GESTURES, min_size=3, max_size=8))
    def check_round_trip(gestures):
        driver.editor.set_selection(frozenset())
        for before, points, after in gestures:
            driver.press_keys(*before)
            if points:
                driver.drag_through(*points)
            driver.press_keys(after)
        end = get_state()
        for target, key in (
            ((start, set()), "Ctrl+Z"),
            (end, "Ctrl+Y"),
            ((start, set()), "Ctrl+Z"),
        ):
            driver.press_keys(*[key] * stack.count())
            assert get_state() == target
        stack.clear()

    check_round_trip()


@pytest.fixture
def set_disk_full(session, monkeypatch):
    """Return a setter; while it is set to True, every save fails with SQLITE_FULL."""
    write, full = corrections._write_versions, []

    def write_or_fail(*arguments):
        if full[-1:] == [True]:
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error
        write(*arguments)

    monkeypatch.setattr(corrections, "_write_versions", write_or_fail)
    monkeypatch.setattr("tmviewer.gui.editor.saver.RETRY_INTERVAL_MS", 200)
    return full.append


def test_failed_save_is_reported_and_retried(set_disk_full, driver, monkeypatch, tmp_path):
    status = driver.tab.status
    set_disk_full(True)
    delete_disc(driver)
    edited = driver.decomposition
    driver.open_mark("bars.png")
    driver.open_mark("trio.png")
    assert (driver.decomposition, driver.stored_versions.applied) == (edited, None)
    assert "the disk is full" in status.error_notice.label.text()
    assert status.state.text().endswith("not saved")
    assert "1 mark" in driver.session.unsaved_checks[0]()

    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: tmp_path / "rescued.jsonl")
    QTest.mouseClick(status.error_notice.button, interactions.LEFT_BUTTON)
    driver.wait_until_idle()
    assert from_record(json.loads((tmp_path / "rescued.jsonl").read_text())) == edited

    set_disk_full(False)
    interactions.wait_until(driver.qtbot, status.error_notice.isHidden)
    assert driver.stored_versions.applied.decomposition == edited
    assert status.state.text().endswith("· saved")
    assert not driver.session.unsaved_checks[0]()


# Merges the figures in a real editor tab, prints the result once it is saved, and keeps running.
EDIT_SCRIPT = """
import json, sys
from pathlib import Path
from PySide6.QtCore import QThread
from PySide6.QtWidgets import QApplication
from tests.gui import interactions
from tmviewer.index.collection import Collection
from tmviewer.decomposition.record import to_record
from tmviewer.gui.editor.tab import EditorTab
from tmviewer.gui.session import Mark, Session

def wait_until(condition):
    while not condition():
        application.processEvents()
        QThread.msleep(5)

application, collection = QApplication(), Collection.open(Path(sys.argv[1]))
session = Session(collection, collection.get_catalogue())
session.select_mark(Mark(sys.argv[2], "trio.png"))
tab = EditorTab(session)
tab.show()
wait_until(lambda: tab.editor.target and tab.isActiveWindow())
interactions.press_keys(tab.canvas, "Ctrl+A")
interactions.press_keys(tab.canvas, "M")
wait_until(lambda: tab.status.state.text().endswith("· saved"))
print(json.dumps(to_record(tab.editor.draft.decomposition)), flush=True)
application.exec()
"""


def test_saved_edit_survives_process_kill(collection_directory):
    sha256 = marks.compute_sha256((collection_directory / "trio.png").read_bytes())
    command = [sys.executable, "-c", EDIT_SCRIPT, collection_directory, sha256]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        displayed = json.loads(process.stdout.readline())
        process.kill()
    with Collection.open(collection_directory) as collection:
        assert to_record(collection.load_decomposition(sha256)) == displayed
    assert len(displayed["figures"]) == 1


def test_external_query_correction_is_stored(driver):
    data = marks.render_png(marks.make_circle(*DISC, 60), marks.make_star(280, 280, 90))
    mark = Mark(marks.compute_sha256(data), "outside.png", data)
    driver.session.select_mark(mark)
    driver.wait_until_idle()
    delete_disc(driver)
    driver.wait_until_idle()
    stored_query = Mark(mark.sha256, mark.name).load_query(driver.session.collection)
    assert stored_query.decomposition == driver.decomposition
    assert driver.figure_summary == [("polylines", 1, 1)]


def test_correction_of_replaced_image_is_offered_rescaled(driver, collection_directory):
    delete_disc(driver)
    old, session = driver.stored_versions.applied.decomposition, driver.session
    trio = marks.Image.open(collection_directory / "trio.png").resize((800, 800))
    (collection_directory / "trio.png").write_bytes(marks.encode_image(trio))
    session.collection.refresh_index(Job())
    session.reload_catalogue()
    driver.wait_until_idle()
    driver.open_mark("trio.png")
    assert len(driver.figure_summary) == 3
    QTest.mouseClick(driver.tab.status.suggestion_notice.button, interactions.LEFT_BUTTON)
    assert driver.decomposition.shapes[0].centre == pytest.approx(2 * old.shapes[0].centre, abs=0.1)
    assert driver.tab.status.suggestion_notice.isHidden()


def test_import_is_single_undo_step(window_driver, monkeypatch, tmp_path):
    window, path = window_driver.tab.window(), tmp_path / "theirs.jsonl"
    delete_disc(window_driver)
    local, imported = window_driver.decomposition, create_decomposition(create_disc(200, 200, 150))
    hashes = window_driver.session.mark.sha256, "0" * 64
    records = (build_mark_record("", sha256, imported, LayoutSettings()) for sha256 in hashes)
    path.write_text("\n".join(map(json.dumps, records)))
    monkeypatch.setattr(dialogs, "choose_input_file", lambda *_: path)
    window_driver.wait_until_idle()
    window.collection_view.commands["import_corrections"].trigger()
    window_driver.wait_until_idle()
    interactions.find_message_box(window).close()
    interactions.activate_window(window_driver.qtbot, window)
    for keys, displayed, count in ("Ctrl+Z", local, 1), ("Ctrl+Shift+Z", imported, 2):
        window_driver.press_keys(keys)
        window_driver.wait_until_idle()
        assert (
            window_driver.decomposition
            == window_driver.stored_versions.applied.decomposition
            == displayed
        )
        assert len(corrections.list_corrected_marks(window_driver.session.collection.work)) == count


def test_imported_disagreement_is_resolved_in_dialog(window_driver, monkeypatch, tmp_path):
    window, path = window_driver.tab.window(), tmp_path / "theirs.jsonl"
    delete_disc(window_driver)
    local, imported = window_driver.decomposition, create_decomposition(create_disc(200, 200, 150))
    record = build_mark_record(
        "trio.png", window_driver.session.mark.sha256, imported, LayoutSettings()
    )
    path.write_text(json.dumps(record | {"author": "<b>annotator-b"}))
    for chooser in ("choose_input_file", "choose_output_file"):
        monkeypatch.setattr(dialogs, chooser, lambda *_: path)
    window_driver.wait_until_idle()
    window.collection_view.commands["import_corrections"].trigger()
    window_driver.wait_until_idle()
    assert "1 in disagreement" in interactions.find_message_box(window).text()
    interactions.find_message_box(window).close()
    assert window_driver.decomposition == local

    queue = window_driver.tab.queue
    interactions.activate_window(window_driver.qtbot, window)
    window_driver.choose_item(queue.source, "Disagreements")
    assert (interactions.get_tile_names(queue.grid), queue.progress_label.text()) == (
        ["trio.png"],
        "0 of 1 done",
    )
    assert "<b>annotator-b" in window_driver.tab.status.suggestion_notice.label.text()
    window_driver.press_keys("Return")
    QTest.mouseClick(
        window.findChild(DisagreementDialog).choice_buttons[1], interactions.LEFT_BUTTON
    )
    assert (
        window_driver.decomposition
        == window_driver.stored_versions.applied.decomposition
        == imported
    )
    assert (window_driver.stored_versions.conflicts, queue.progress_label.text()) == (
        (),
        "1 of 1 done",
    )
    window.collection_view.commands["export_corrections"].trigger()
    window_driver.wait_until_idle()
    exported = json.loads(path.read_text())
    assert (exported["author"], from_record(exported["earlier"][0])) == ("<b>annotator-b", local)

    interactions.activate_window(window_driver.qtbot, window)
    window_driver.press_keys("Ctrl+Z")
    assert (window_driver.decomposition, len(window_driver.stored_versions.conflicts)) == (local, 1)


def test_search_uses_correction_saved_after_queue_advances(window_driver):
    session = window_driver.session
    session.show_tab("search")
    window_driver.wait_until_idle()
    session.show_tab("correct")
    window_driver.tab.commands["words_only"].trigger()
    assert window_driver.mark_name != "trio.png"
    window_driver.open_mark("trio.png")
    session.show_tab("search")
    window_driver.wait_until_idle()
    assert session.results.query.words_only


def test_reimport_does_not_reapply_overruled_reset(driver, tmp_path):
    session, imported = driver.session, create_decomposition(create_disc(200, 200, 150))
    record = build_mark_record("trio.png", session.mark.sha256, imported, LayoutSettings())
    record |= {"author": "annotator-b", "time": "2025-03-03T09:00:00Z"}

    def import_record(record):
        (tmp_path / "theirs.jsonl").write_text(json.dumps(record))
        import_corrections(session.collection, tmp_path / "theirs.jsonl", Job())
        session.decomposition_changed.emit("")
        driver.wait_until_idle()

    import_record(record)
    import_record(record | {"reset": True})
    assert driver.decomposition != imported
    driver.press_keys("Return")
    QTest.mouseClick(
        driver.tab.findChild(DisagreementDialog).choice_buttons[1], interactions.LEFT_BUTTON
    )
    driver.wait_until_idle()
    import_record(record | {"reset": True})
    assert (driver.decomposition, driver.stored_versions.conflicts) == (imported, ())
