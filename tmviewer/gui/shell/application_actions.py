"""Actions that are independent of any collection: theme and help."""

__lazy_modules__ = ["tmviewer.gui.help.viewer"]

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from tmviewer.gui.actions import ActionSpec
from tmviewer.gui.dialogs import show_message
from tmviewer.gui.help.viewer import show_manual
from tmviewer.gui.shell.error_reporting import get_log_path
from tmviewer.gui.theme import Theme, get_theme, set_theme
from tmviewer.runtime.resource_paths import VERSION

_THEME_LABELS = {Theme.SYSTEM: "As the &system", Theme.LIGHT: "&Light", Theme.DARK: "&Dark"}


def build_theme_actions() -> dict[str, ActionSpec]:
    return {
        theme: ActionSpec(
            text,
            partial(set_theme, theme),
            menu="View/&Theme",
            checked=theme is get_theme(),
            group="theme",
        )
        for theme, text in _THEME_LABELS.items()
    }


def build_help_actions(
    window: QWidget, get_page_name: Callable[[], str], show_shortcuts: Callable[[], object]
) -> dict[str, ActionSpec]:
    """Return the Help menu's actions. `get_page_name` returns the current view's manual page."""

    def show_page() -> None:
        show_manual(window, get_page_name())

    about_text = (
        f"tmviewer {VERSION}\n\nFinds similar trademarks by their figures and layout, and explains "
        f"every hit. The manual credits the papers, data and libraries.\n\nLog: {get_log_path()}"
    )
    return {
        "manual": ActionSpec("&Manual", show_page, "book-open-outline", "F1", "Help"),
        "shortcuts": ActionSpec(
            "&Keyboard shortcuts", show_shortcuts, "keyboard-outline", "Ctrl+/", "Help"
        ),
        "about": ActionSpec(
            "&About tmviewer",
            partial(show_message, window, "About tmviewer", about_text),
            menu="Help",
        ),
    }
