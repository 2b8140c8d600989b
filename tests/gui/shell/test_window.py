import shutil
import threading

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from tests.gui.interactions import (
    LEFT_BUTTON,
    activate_window,
    click_checkbox,
    click_tile,
    drop_file,
    find_message_box,
    get_tile_names,
    press_keys,
    wait_until,
    wait_until_idle,
)
from tests.support import marks
from tmviewer.gui.actions import ActionTable
from tmviewer.gui.shell.problems import ProblemsDialog
from tmviewer.gui.shell.shortcuts import ShortcutsDialog
from tmviewer.gui.shell.status import JobStatus, format_remaining_time
from tmviewer.gui.shell.tabs import TABS
from tmviewer.gui.widgets.notice import Notice
from tmviewer.index.collection import Collection
from tmviewer.index.relocation import find_previous_directory
from tmviewer.workspace.paths import get_default_workspace


@pytest.fixture
def mock_directory_dialog(monkeypatch):
    """Return a function that sets the path returned by the native directory dialog."""
    return lambda path: monkeypatch.setattr(
        QFileDialog, "getExistingDirectory", lambda *_: str(path)
    )


@pytest.fixture
def answer_dialog():
    """Return a function that schedules a button click in the next modal message box."""
    timer, prompts = QTimer(interval=10), []

    def schedule_answer(window, text):
        def click_button():
            if box := find_message_box(window):
                timer.stop()
                prompts.append(box.text())
                QTest.mouseClick(next(b for b in box.buttons() if text in b.text()), LEFT_BUTTON)

        timer.timeout.connect(click_button)
        timer.start()
        return prompts

    yield schedule_answer
    timer.stop()


def wait_until_opened(qtbot, window, directory):
    wait_until(
        qtbot,
        lambda: (
            window.collection_view
            and window.collection_view.session.collection.directory == directory
        ),
    )
    wait_until(qtbot, lambda: window.collection_view.started)
    wait_until_idle(qtbot, window.collection_view.session)
    return window.collection_view.tabs.get_tab("search")


def find_action(window, name):
    return next(each[name] for each in window.findChildren(ActionTable) if name in each.specs)


def test_directory_opened_from_welcome_page_is_indexed_and_searchable(
    qtbot, window_factory, mock_directory_dialog, tmp_path
):
    files = {name: data for name, data in marks.build_small_collection().items() if "s" in name}
    directory = marks.write_files(tmp_path / "new", files)
    window = window_factory()
    assert window.windowTitle() == "tmviewer"
    mock_directory_dialog(directory)
    QTest.mouseClick(window.welcome.open_button, LEFT_BUTTON)
    tab = wait_until_opened(qtbot, window, directory)
    assert window.windowTitle() == "new – tmviewer"
    assert get_tile_names(tab.collection.grid) == sorted(files)
    click_tile(tab.collection.grid, "more/sun.png")
    wait_until_idle(qtbot, window.collection_view.session)
    assert get_tile_names(tab.results.grid)[0] == "more/sun.png"


@pytest.mark.parametrize("in_use", [True, False])
def test_stopped_indexing_is_searchable_and_resumable(
    qtbot, monkeypatch, window_factory, collection_directory, in_use
):
    marks.write_files(
        collection_directory, {"z-late.png": marks.render_png(marks.make_circle(200, 200, 90))}
    )
    read_started, release = threading.Event(), threading.Event()

    def read_with_blocking(path):
        read_started.set()
        release.wait()
        raise OSError("too late")

    with monkeypatch.context() as patch:
        patch.setattr("tmviewer.index.indexing.read_file", read_with_blocking)
        window = window_factory(collection_directory)
        tab, view = window.collection_view.tabs.get_tab("search"), window.collection_view
        wait_until(qtbot, lambda: read_started.is_set() and view.session.catalogue.pending_count)
        assert get_tile_names(tab.collection.grid)[-1] == "z-late.png"
        status = next(s for s in window.findChildren(JobStatus) if "Indexing" in s.label.text())
        wait_until(qtbot, status.isVisible)
        QTest.mouseClick(status.cancel_button, LEFT_BUTTON)
        click_tile(tab.collection.grid, "dots.png")
        wait_until_idle(qtbot, view.session)
        assert "cover 12 of 13 filings" in tab.results.coverage_notice.label.text()
        release.set()
        assert view.indexer.worker.wait_for_exit(60)
    if in_use:
        click_tile(tab.results.grid, "bars.png")
    QTest.mouseClick(view.notice.button, LEFT_BUTTON)
    wait_until_idle(qtbot, view.session)
    assert not view.notice.isVisible()
    if in_use:  # Results in use are replaced only at the user's request.
        assert view.session.hit.name == "bars.png"
        QTest.mouseClick(tab.results.coverage_notice.button, LEFT_BUTTON)
        wait_until_idle(qtbot, view.session)
    assert "z-late.png" in get_tile_names(tab.results.grid)
    assert not tab.results.coverage_notice.isVisible()


def test_unreadable_file_is_listed_with_cause(qtbot, window, collection_directory):
    assert not window.collection_view.problems_button.isVisible()
    marks.write_files(collection_directory, {"<i>empty.png": b""})
    press_keys(window, "F5")
    wait_until_idle(qtbot, window.collection_view.session)
    assert window.collection_view.problems_button.text() == "1 problem"
    QTest.mouseClick(window.collection_view.problems_button, LEFT_BUTTON)
    wait_until_idle(qtbot, window.collection_view.session)
    [(name, cause)] = window.findChild(ProblemsDialog).table.model().rows
    assert name == "<i>empty.png"
    assert "empty" in cause
    window.findChild(ProblemsDialog).reject()
    tab = window.collection_view.tabs.get_tab("search")
    click_tile(tab.collection.grid, "dots.png")
    wait_until_idle(qtbot, window.collection_view.session)
    assert tab.results.summary.text() == "12 filings; 1 unreadable not covered"


def test_dropped_directory_replaces_open_collection(qtbot, window, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    drop_file(window, empty)
    tab = wait_until_opened(qtbot, window, empty)
    assert "No images were found" in tab.collection.grid.empty_text


def test_missing_directory_shows_error(window_factory, tmp_path):
    window = window_factory(tmp_path / "nowhere")
    assert find_message_box(window).text().endswith("nowhere: it does not exist.")
    find_message_box(window).accept()
    assert window.welcome.isVisible()


def test_moved_directory_is_searchable_and_can_be_relocated(
    qtbot, window_factory, mock_directory_dialog, collection_directory, tmp_path
):
    with Collection.open(collection_directory) as collection:
        collection.work.set_setting("author", "annotator-a")
    moved = shutil.move(collection_directory, tmp_path / "moved")
    window = window_factory(collection_directory)
    tab = wait_until_opened(qtbot, window, collection_directory)
    assert "Cannot reach the folder" in window.collection_view.notice.label.text()
    click_tile(tab.collection.grid, "trio.png")
    wait_until_idle(qtbot, window.collection_view.session)
    assert get_tile_names(tab.results.grid)[0] == "trio.png"
    mock_directory_dialog(moved)
    QTest.mouseClick(window.collection_view.notice.button, LEFT_BUTTON)
    wait_until_opened(qtbot, window, moved)
    assert not window.collection_view.notice.isVisible()
    assert window.collection_view.session.collection.work.get_attribution()[0] == "annotator-a"


def test_opening_moved_directory_offers_relocation(
    qtbot, window_factory, answer_dialog, collection_directory, tmp_path
):
    with Collection.open(collection_directory) as collection:
        collection.work.set_setting("author", "annotator-a")
    moved = shutil.move(collection_directory, tmp_path / "moved")
    window = window_factory()
    prompts = answer_dialog(window, "Carry")
    window.opener.open_directory(moved)
    wait_until_opened(qtbot, window, moved)
    assert str(collection_directory) in prompts[0]
    assert window.collection_view.session.collection.work.get_attribution()[0] == "annotator-a"


def test_cancelled_relocation_remains_available(
    qtbot, window_factory, answer_dialog, collection_directory, tmp_path
):
    Collection.open(collection_directory).close()
    moved = shutil.move(collection_directory, tmp_path / "moved")
    window = window_factory()
    prompts = answer_dialog(window, "Cancel")
    window.opener.open_directory(moved)
    wait_until(qtbot, lambda: prompts and not window.opener.worker.busy)
    assert window.collection_view is None
    assert find_previous_directory(moved) == collection_directory


def test_corrupt_work_file_is_preserved_and_backup_offered(
    qtbot, window_factory, answer_dialog, collection_directory
):
    with Collection.open(collection_directory) as collection:
        collection.work.set_setting("author", "annotator-a")
    workspace = get_default_workspace(collection_directory)
    workspace.work_path.write_bytes(b"damaged" * 1000)
    window = window_factory()
    prompts = answer_dialog(window, "Restore")
    window.opener.open_directory(collection_directory)
    wait_until_opened(qtbot, window, collection_directory)
    assert "newest backup" in prompts[0]
    assert window.collection_view.session.collection.work.get_attribution()[0] == "annotator-a"
    assert next(workspace.path.glob("damaged-*")).read_bytes() == b"damaged" * 1000


def test_closing_cancels_running_job(window):
    ended = threading.Event()

    def run_until_cancelled(job):
        try:
            while True:
                job.report_progress("Counting", 0, 0)
        finally:
            ended.set()

    started = threading.Event()
    window.collection_view.session.create_worker(window, "Counting").submit_task(
        lambda job: (started.set(), run_until_cancelled(job))
    )
    started.wait()
    assert window.close()
    assert ended.wait(60)


def test_closing_with_unsaved_work_requires_confirmation(window, answer_dialog):
    window.collection_view.session.unsaved_checks.append(lambda: "1 correction is not saved.")
    prompts = answer_dialog(window, "Cancel")
    assert not window.close()
    assert prompts == ["1 correction is not saved."]
    assert window.collection_view is not None


def test_unexpected_error_is_shown_once_logged_and_not_fatal(qtbot, window, caplog):
    session = window.collection_view.session
    for _ in range(2):
        session.create_worker(window).submit_task(lambda _: 1 / 0)
    wait_until_idle(qtbot, session)
    [box] = window.findChildren(QMessageBox)
    assert "ZeroDivisionError" in box.text()
    assert "Traceback" in caplog.text
    box.accept()
    tab = window.collection_view.tabs.get_tab("search")
    click_tile(tab.collection.grid, "bars.png")
    wait_until_idle(qtbot, session)
    assert get_tile_names(tab.results.grid)[0] == "bars.png"


def test_recent_directory_settings_and_theme_persist(
    qtbot, window_factory, window, collection_directory
):
    tab = window.collection_view.tabs.get_tab("search")
    click_checkbox(tab.results.options.checkboxes["mirrored"])
    tab.results.size_slider.setValue(180)
    find_action(window, "dark").trigger()
    wait_until(qtbot, lambda: window.palette().window().color().lightness() < 80)
    window.close()
    second_window = window_factory()
    assert find_action(second_window, "dark").isChecked()
    recent = second_window.welcome.recent_list
    QTest.mouseClick(
        recent.viewport(), LEFT_BUTTON, pos=recent.visualItemRect(recent.item(0)).center()
    )
    tab = wait_until_opened(qtbot, second_window, collection_directory)
    assert not second_window.collection_view.session.settings.mirrored
    assert tab.results.grid.side == 180
    find_action(second_window, "light").trigger()
    wait_until(qtbot, lambda: second_window.palette().window().color().lightness() > 200)


def test_author_name_can_be_set(qtbot, window):
    def type_name():
        if dialog := QApplication.activeModalWidget():
            QTest.keyClicks(dialog.findChild(QLineEdit), "annotator-b\r")

    timer = QTimer(interval=10)
    timer.timeout.connect(type_name)
    timer.start()
    find_action(window, "author").trigger()
    wait_until_idle(qtbot, window.collection_view.session)
    timer.stop()
    assert window.collection_view.session.collection.work.get_attribution()[0] == "annotator-b"


def test_shortcut_list_covers_all_tabs_without_duplicates(qtbot, window):
    press_keys(window, "Ctrl+/")
    tree = window.findChild(ShortcutsDialog).tree
    sections = {}
    for section in map(tree.topLevelItem, range(tree.topLevelItemCount())):
        shortcuts = [section.child(index).text(1) for index in range(section.childCount())]
        sections[section.text(0)] = [key for keys in shortcuts for key in keys.split(" or ")]
    assert "Alt+Left" in sections["Search tab"]
    for tab in TABS.values():
        keys = sections["Everywhere"] + sections[f"{tab.title} tab"]
        assert sorted(keys) == sorted(set(keys))


@pytest.mark.parametrize("name", TABS)
def test_tab_fits_small_screen_and_controls_have_accessible_names(qtbot, window, name):
    window.collection_view.tabs.show_tab(name)
    wait_until_idle(qtbot, window.collection_view.session)
    minimum_size = window.minimumSizeHint()
    assert minimum_size.width() <= 1280
    assert minimum_size.height() <= 680
    unnamed_widgets = [
        f"{type(widget).__name__} in {type(widget.parent()).__name__}"
        for widget in window.collection_view.tabs.get_tab(name).findChildren(QWidget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not (isinstance(widget.parent(), Notice) and widget.isHidden())
        and not (widget.focusProxy() or widget.objectName().startswith(("qt_", "Scroll")))
        and not isinstance(widget.parent(), QComboBox | QAbstractSpinBox)
        and not widget.window().windowFlags() & Qt.WindowType.Popup & ~Qt.WindowType.Window
        and not (widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()))
    ]
    assert not unnamed_widgets


@pytest.mark.parametrize("name", TABS)
def test_tab_key_focuses_every_control(qtbot, window, name):
    window.collection_view.tabs.show_tab(name)
    wait_until_idle(qtbot, window.collection_view.session)
    tab, visited = window.collection_view.tabs.get_tab(name), []
    assert tab.isAncestorOf(QApplication.focusWidget())
    while (focused := QApplication.focusWidget()) not in visited:
        visited.append(focused)
        QTest.keyClick(focused, Qt.Key.Key_Tab)
    unreachable = [
        widget.accessibleName()
        for widget in tab.findChildren(QWidget)
        if widget.isVisible() and widget.isEnabled() and widget.accessibleName()
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget not in visited
    ]
    assert not unreachable


def test_mnemonic_opens_each_menu(qtbot, window):
    for name in TABS:
        window.collection_view.tabs.show_tab(name)
        wait_until_idle(qtbot, window.collection_view.session)
        for entry in [each for each in window.menuBar().actions() if each.isVisible()]:
            activate_window(qtbot, window)
            press_keys(window, f"Alt+{entry.iconText()[0]}")
            assert entry.menu().isVisible()
            entry.menu().close()


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(1, "5 s left"), (42, "40 s left"), (58, "1 min left"), (3590, "1 h 0 min left")],
)
def test_remaining_time_is_rounded(seconds, text):
    assert format_remaining_time(seconds) == text
