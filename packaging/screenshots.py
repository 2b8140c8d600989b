"""Regenerate the manual's screenshots, from the bundled sample, on Linux.

QT_QPA_PLATFORM=offscreen python packaging/screenshots.py
"""

import os
import tempfile
from collections.abc import Callable

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from tmviewer.gui.application import start_application
from tmviewer.gui.shell.collection_view import CollectionView
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.runtime.resource_paths import RESOURCES

OUTPUT_DIRECTORY = RESOURCES / "manual" / "images"
WINDOW_SIZE = (1366, 768)
QUERY, HIT = "asana-icon.png", "julia-plain.png"
CASE = "three-discs.png"


def process_events(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        process_events(50)


def wait_until_idle(collection_view: CollectionView) -> None:
    for _ in range(3):
        process_events(400)
        wait_until(lambda: not any(worker.busy for worker in collection_view.session.workers))


def select_tile(grid: ThumbnailGrid, name: str) -> None:
    index = next(index for index in range(grid.count) if grid.get_tile(index).name == name)
    grid.setFocus()
    grid.set_current_index(index)


def save_screenshot(widget: QWidget, name: str) -> None:
    widget.grab().save(str(OUTPUT_DIRECTORY / f"{name}.png"))


def save_case_screenshots(collection_view: CollectionView) -> None:
    search, window = collection_view.tabs.get_tab("search"), collection_view.window()
    search.sources.setCurrentIndex(2)
    search.cases.commands["sample"].trigger()
    wait_until_idle(collection_view)
    QApplication.activeModalWidget().close()
    search.cases.list.select_case(next(c for c in search.cases.list.cases if c.query_name == CASE))
    wait_until_idle(collection_view)
    select_tile(search.results.grid, HIT)
    search.results.review_bar.commands["compare"].trigger()
    wait_until_idle(collection_view)
    save_screenshot(QApplication.activeModalWidget(), "compare")
    QApplication.activeModalWidget().close()
    search.results.review_bar.review_actions.commands["cite"].trigger()
    wait_until_idle(collection_view)
    save_screenshot(window, "case")


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    window = start_application()
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(*WINDOW_SIZE)
    window.opener.open_sample()
    wait_until(lambda: window.collection_view)
    collection_view = window.collection_view
    wait_until_idle(collection_view)
    search = collection_view.tabs.get_tab("search")
    search.ocr.decline_button.click()
    select_tile(search.collection.grid, QUERY)
    wait_until_idle(collection_view)
    select_tile(search.results.grid, HIT)
    wait_until_idle(collection_view)
    window.statusBar().clearMessage()
    save_screenshot(window, "search")
    search.explanation.commands["enlarge"].trigger()
    wait_until_idle(collection_view)
    save_screenshot(QApplication.activeModalWidget(), "why")
    QApplication.activeModalWidget().close()
    collection_view.tabs.show_tab("correct")
    wait_until_idle(collection_view)
    save_screenshot(window, "correct")
    collection_view.tabs.show_tab("truth")
    wait_until_idle(collection_view)
    collection_view.tabs.get_tab("truth").evaluation.evaluate_button.click()
    wait_until_idle(collection_view)
    save_screenshot(window, "ground-truth")
    collection_view.tabs.show_tab("search")
    save_case_screenshots(collection_view)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        # Isolate the run from the user's settings and data.
        os.environ |= {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "STATE")}
        os.environ["LOGNAME"] = "examiner"  # The default author.
        main()
