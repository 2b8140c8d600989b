"""Application start-up and shutdown.

Qt is imported inside the functions, because the import fails if system libraries are missing.
"""

__lazy_modules__ = [
    "PySide6.QtCore",
    "PySide6.QtWidgets",
    "tmviewer.gui.shell.error_reporting",
    "tmviewer.gui.shell.window",
    "tmviewer.gui.theme",
]

import logging
import os
import signal
import sys
import threading
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tmviewer.gui.gc_tuning import collect_frozen_objects, configure_low_latency
from tmviewer.gui.shell.error_reporting import configure_logging, show_error
from tmviewer.gui.shell.window import MainWindow
from tmviewer.gui.theme import configure_application
from tmviewer.rendering.system_libraries import check_display


def run_application(
    directory: Path | None, workspace: Path | None, sample: bool, refresh: bool = True
) -> int:
    """Open `directory`, the sample or the welcome page in the window; return the exit status.

    If `refresh` is false, changed files are indexed only on request.
    """
    window = start_application(refresh=refresh)
    if sample:
        window.opener.open_sample(workspace)
    elif directory is not None:
        window.opener.open_directory(directory, workspace)
    return run_event_loop()


def start_application(*, refresh: bool = True) -> MainWindow:
    check_display()
    configure_low_latency()

    configure_logging()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    configure_application(QApplication(sys.argv[:1]))
    window = MainWindow(refresh=refresh)
    sys.excepthook = lambda _type, error, _traceback: show_error(window, error)
    window.collection_view_destroyed.connect(
        collect_frozen_objects, Qt.ConnectionType.QueuedConnection
    )
    window.show()
    return window


def run_event_loop() -> int:
    """Process events until the window is closed; return the exit status."""

    exit_status = QApplication.exec()
    if threading.active_count() > 1:
        # All work is saved. The remaining threads, such as a JIT compilation, cannot be
        # interrupted, and interpreter finalization would crash by unloading libraries that they
        # use.
        logging.shutdown()
        if sys.stdout:  # It is None in the windowed executable.
            sys.stdout.flush()
        os._exit(exit_status)
    return exit_status
