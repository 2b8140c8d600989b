"""The GUI checks of the self-test."""

__lazy_modules__ = [
    "PySide6.QtWidgets",
    "tmviewer.gui.help.viewer",
    "tmviewer.gui.session",
    "tmviewer.gui.shell.tabs",
    "tmviewer.gui.shell.window",
    "tmviewer.gui.theme",
]

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication

from tmviewer.gui.help.viewer import show_manual
from tmviewer.gui.session import Mark
from tmviewer.gui.shell.tabs import TABS
from tmviewer.gui.shell.window import MainWindow
from tmviewer.gui.theme import configure_application
from tmviewer.index.sample import SAMPLE_DIRECTORY
from tmviewer.rendering.system_libraries import check_display
from tmviewer.runtime.errors import UserError
from tmviewer.search.settings import SearchSettings

# Allows for JIT compilation on a slow computer.
TIMEOUT_SECONDS = 180


def start_qt() -> str:
    """Start Qt, on the display if there is one, and return the platform plugin's name."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    check_display()

    if not QApplication.instance():
        configure_application(QApplication(sys.argv[:1]))
    return QApplication.platformName()


def check_window(workspace: Path, query: str) -> str:
    """Open the indexed sample, search for its mark `query`, and show every tab and the manual."""

    errors: list[BaseException] = []

    def wait_until(condition: Callable[[], object], description: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.01)
            QApplication.processEvents()
            if errors:
                raise errors[0]
            if condition():
                return
        raise UserError(f"The window did not {description}.")

    window = MainWindow()
    previous_hook, sys.excepthook = (
        sys.excepthook,
        lambda _type, error, _traceback: errors.append(error),
    )
    try:
        window.show()
        window.opener.open_directory(SAMPLE_DIRECTORY, workspace)
        wait_until(lambda: window.collection_view, "open the sample")
        assert window.collection_view
        session = window.collection_view.session
        session.failed.connect(errors.append)
        session.settings = SearchSettings()  # Leaves the saved settings unchanged.
        session.select_mark(
            Mark(session.catalogue.get_sha256(session.catalogue.find_row(query) or 0), query)
        )
        wait_until(lambda: session.results, "show results")
        for name in TABS:
            session.show_tab(name)
            wait_until(lambda: not session.is_busy, f"show its {name} tab")
        if not show_manual(window).browser.toPlainText():
            raise UserError("The manual is missing.")
    finally:
        sys.excepthook = previous_hook
        window.close()
    return f"results, {len(TABS)} tabs and the manual"
