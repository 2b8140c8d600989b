"""Display and log errors without terminating the application."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_log_path
from PySide6.QtWidgets import QMessageBox, QWidget

from tmviewer.gui.dialogs import show_message
from tmviewer.runtime.errors import UserError
from tmviewer.storage.permissions import restrict_to_owner

MAX_LOG_BYTES = 1_000_000

_log = logging.getLogger(__name__)


def get_log_path() -> Path:
    return user_log_path("tmviewer") / "tmviewer.log"


def configure_logging() -> None:
    try:
        get_log_path().parent.mkdir(0o700, parents=True, exist_ok=True)
        restrict_to_owner(get_log_path().parent)  # Logged errors name applications and their files.
        handler = RotatingFileHandler(
            get_log_path(), "a", MAX_LOG_BYTES, backupCount=1, encoding="utf-8"
        )
    except OSError:
        return  # If the directory is not writable, log to standard error.
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(message)s")


def show_error(window: QWidget, error: BaseException) -> None:
    """Log and display `error`: the message of a `UserError`, or else the traceback."""
    if isinstance(error, UserError):
        _log.warning("%s", error)
        text, details = str(error), ""
    else:
        _log.error("Unexpected error", exc_info=error)
        text = (
            "Something went wrong in tmviewer. Your saved work is not affected, and you can carry "
            f"on.\n\n{type(error).__name__}: {error}\n\nThe details are logged in {get_log_path()}."
        )
        details = "".join(traceback.format_exception(error))
    # A recurring error, such as one in every repaint, must not open duplicate message boxes.
    if not any(box.isVisible() and box.text() == text for box in window.findChildren(QMessageBox)):
        show_message(window, "tmviewer", text, details, is_error=True)
