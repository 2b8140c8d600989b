import pytest
from PySide6.QtTest import QTest

from tests.gui.interactions import (
    LEFT_BUTTON,
    activate_window,
    click_tile,
    press_keys,
    wait_until_idle,
)
from tests.support import marks
from tests.support.exports import INBOX_CSV, REGISTER_CSV, import_text
from tmviewer.gui import dialogs
from tmviewer.gui.cases.jobs import BatchSummaryDialog


@pytest.fixture
def session(window):
    return window.collection_view.session


@pytest.fixture
def tab(window):
    return window.collection_view.tabs.get_tab("search")


@pytest.fixture
def wait_for_idle(qtbot, session):
    return lambda: wait_until_idle(qtbot, session)


@pytest.fixture
def decide_hit(tab, wait_for_idle):
    """`decide_hit(name, "C")` clicks a result and presses the key."""

    def click_and_press(name, key):
        click_tile(tab.results.grid, name)
        press_keys(tab.results.grid, key)
        wait_for_idle()

    return click_and_press


@pytest.fixture
def update_register(session, wait_for_idle):
    def import_csv(text):
        import_text(session.collection.work, text)
        session.particulars_changed.emit()
        wait_for_idle()

    return import_csv


@pytest.fixture
def examine_inbox(
    qtbot, window, session, tab, wait_for_idle, update_register, tmp_path, monkeypatch
):
    """`examine_inbox(files)` runs a batch against `REGISTER_CSV`, and returns its summary."""

    def run_batch(files=None, *, with_image=False):
        update_register(REGISTER_CSV)
        # An inbox without images is quicker, because it starts no indexing process.
        rows = [row for row in INBOX_CSV.splitlines() if with_image or "a.png" not in row]
        files = files or {"list.csv": "\n".join(rows).encode()}
        if with_image:
            files["a.png"] = (session.collection.directory / "trio.png").read_bytes()
        inbox = marks.write_files(tmp_path / "inbox", files)
        monkeypatch.setattr(dialogs, "choose_directory", lambda *_: inbox)
        tab.cases.commands["batch"].trigger()
        wait_for_idle()
        dialog = window.findChild(BatchSummaryDialog)
        summary = f"{dialog.summary.text()}\n{dialog.listing.toPlainText()}"
        dialog.close()
        activate_window(qtbot, window)
        return summary

    return run_batch


@pytest.fixture
def open_case(tab, wait_for_idle):
    """`open_case(number)` clicks the row of the case whose title starts with `number`."""

    def click_row(number):
        view = tab.cases.list
        row = next(i for i, case in enumerate(view.cases) if case.title.startswith(number))
        position = view.visualRect(view.model().index(row, 0)).center()
        QTest.mouseClick(view.viewport(), LEFT_BUTTON, pos=position)
        wait_for_idle()

    return click_row


@pytest.fixture
def save_report(tab, wait_for_idle, tmp_path, monkeypatch):
    """`save_report(action)` triggers an export, and returns the path that it proposed."""

    def trigger_export(action):
        paths = []

        def choose_path(_parent, _title, name, _patterns):
            paths.append(tmp_path / name)
            return paths[0]

        monkeypatch.setattr(dialogs, "choose_output_file", choose_path)
        tab.cases.commands[action].trigger()
        wait_for_idle()
        return next(iter(paths), None)

    return trigger_export
