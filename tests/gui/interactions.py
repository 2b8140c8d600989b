"""Simulate user input with real mouse and key events, and wait for its effects."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
# Long enough for kernels to compile on a busy machine.
TIMEOUT_MS = 300_000


def wait_until(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)


def wait_until_idle(qtbot, session):
    """Wait until no worker is busy, including those started by other workers' callbacks."""
    idle_count = 0
    while idle_count < 2:
        qtbot.wait(1)
        busy = any(worker.busy for worker in session.workers)
        idle_count = 0 if busy else idle_count + 1
        wait_until(qtbot, lambda: not any(worker.busy for worker in session.workers))


def show_widget(qtbot, widget, size=(1366, 700)):
    """Show a widget as the active window, so that its shortcuts work."""
    widget.resize(*size)
    widget.show()
    activate_window(qtbot, widget)
    return widget


def activate_window(qtbot, widget):
    widget.activateWindow()
    wait_until(qtbot, widget.isActiveWindow)


def open_window(qtbot, directory=None):
    """Open the main window and wait until it has started indexing `directory`."""
    from tmviewer.gui.shell.window import MainWindow

    window = show_widget(qtbot, MainWindow())
    if directory is not None:
        window.opener.open_directory(directory)
        wait_until(
            qtbot,
            lambda: (
                (window.collection_view and window.collection_view.started)
                or find_message_box(window)
            ),
        )
    return window


def find_message_box(parent):
    """Return the visible message box of `parent`, or None."""
    return next((box for box in parent.findChildren(QMessageBox) if box.isVisible()), None)


def press_keys(widget, keys):
    """Type a shortcut such as "Ctrl+Z" with the focus on `widget`."""
    widget.setFocus()
    QTest.keySequence(QApplication.focusWidget() or widget, QKeySequence(keys))


def drag_mouse(widget, start, end, modifiers=NO_MODIFIER, button=LEFT_BUTTON):
    QTest.mousePress(widget, button, modifiers, start)
    for step in (0.3, 0.7, 1):
        QTest.mouseMove(widget, start + (end - start) * step)
    QTest.mouseRelease(widget, button, modifiers, end)


def drop_file(window, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path)])
    event_arguments = (Qt.DropAction.CopyAction, mime, LEFT_BUTTON, NO_MODIFIER)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(), *event_arguments))
    QApplication.sendEvent(window, QDropEvent(QPointF(), *event_arguments))


def click_checkbox(box):
    """Click a check box."""
    QTest.mouseClick(box, LEFT_BUTTON, NO_MODIFIER, QPoint(8, box.height() // 2))


def get_tile_names(grid):
    return [grid.get_tile(index).name for index in range(grid.count)]


def scroll_to_tile(grid, name):
    """Scroll the tile of the filing `name` into view and return its rectangle."""
    bar, index = grid.verticalScrollBar(), get_tile_names(grid).index(name)
    if not grid.viewport().rect().contains(grid.get_cell_rect(index)):
        bar.setValue(bar.value() + grid.get_cell_rect(index).top())
    return grid.get_cell_rect(index)


def click_tile(grid, name, modifiers=NO_MODIFIER):
    grid.setFocus()
    QTest.mouseClick(grid.viewport(), LEFT_BUTTON, modifiers, scroll_to_tile(grid, name).center())


def activate_tile(grid, name):
    click_tile(grid, name)
    QTest.mouseDClick(
        grid.viewport(), LEFT_BUTTON, NO_MODIFIER, scroll_to_tile(grid, name).center()
    )


def click_verdict(grid, name, grade):
    """Click a tile's button for `grade`."""
    from tmviewer.gui.thumbnails.painting import get_grade_button_rect

    position = get_grade_button_rect(scroll_to_tile(grid, name), grade).center()
    QTest.mouseClick(grid.viewport(), LEFT_BUTTON, NO_MODIFIER, position)


def get_tile_grades(grid):
    tiles = map(grid.get_tile, range(grid.count))
    return {tile.name: tile.grade for tile in tiles if tile.grade is not None}


def click_view(ground_truth_tab, view):
    bar = ground_truth_tab.candidates.view_tabs
    position = bar.tabRect(list(type(view)).index(view)).center()
    QTest.mouseClick(bar, LEFT_BUTTON, NO_MODIFIER, position)
