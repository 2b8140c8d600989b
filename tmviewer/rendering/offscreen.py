"""Painting with no display, for the command line."""

import sys

from PySide6.QtGui import QGuiApplication


def ensure_application() -> None:
    """Create an offscreen `QGuiApplication` for fonts and painting, unless one exists."""
    if QGuiApplication.instance() is None:
        # On Windows, the offscreen platform finds no fonts, and the native one needs no display.
        platform_name = "windows" if sys.platform == "win32" else "offscreen"
        QGuiApplication(["tmviewer", "-platform", platform_name])
