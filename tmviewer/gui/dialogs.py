"""Dialogs shared by all tabs. Their text is never interpreted as markup."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLayout,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.widgets.labels import Label
from tmviewer.gui.widgets.layouts import SPACING, create_column
from tmviewer.imaging.formats import SUPPORTED_SUFFIXES

Button = QDialogButtonBox.StandardButton
_SUFFIX_PATTERN = re.compile(r"\.\w+")

IMAGE_PATTERNS = f"Images ({' '.join(f'*{each}' for each in SUPPORTED_SUFFIXES)});;All files (*)"


class Dialog(QDialog):
    """`body` above OK (labelled `accept`) and Cancel, or above Close if `accept` is empty."""

    def __init__(self, parent: QWidget, title: str, body: QLayout, accept: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel if accept else Button.Close)
        if accept:
            self.buttons.button(Button.Ok).setText(accept)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)
        body.setSpacing(SPACING)
        layout = create_column(body, self.buttons, stretch=body, margin=2 * SPACING)
        layout.setSpacing(2 * SPACING)
        self.setLayout(layout)


def show_message(
    parent: QWidget, title: str, text: str, details: str = "", *, is_error: bool = False
) -> None:
    """Show a message without blocking."""
    box = _create_message_box(
        parent, title, text, QMessageBox.Icon.Warning if is_error else QMessageBox.Icon.Information
    )
    box.setDetailedText(details)
    box.open()


def prompt_choice(parent: QWidget, title: str, text: str, *answers: str) -> str:
    """Return the chosen one of `answers` (verbs such as "Delete"), or "" on cancellation."""
    box = _create_message_box(parent, title, text, QMessageBox.Icon.Question)
    buttons = {
        box.addButton(answer, QMessageBox.ButtonRole.AcceptRole): answer for answer in answers
    }
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    return next((answer for button, answer in buttons.items() if button is box.clickedButton()), "")


def confirm_action(parent: QWidget, title: str, text: str, accept: str) -> bool:
    return bool(prompt_choice(parent, title, text, accept))


def prompt_text(parent: QWidget, title: str, prompt: str, text: str = "") -> str:
    """Prompt for one line of text; return "" on cancellation."""
    field = QLineEdit(text)
    field.setAccessibleName(prompt)
    field.setMinimumWidth(320)
    field.selectAll()
    dialog = Dialog(parent, title, create_column(Label(prompt, wrap=True), field), "OK")
    return field.text().strip() if dialog.exec() else ""


def choose_input_file(parent: QWidget, title: str, patterns: str) -> Path | None:
    """Prompt for a file to read. `patterns` is a name filter such as "Tables (*.csv *.xlsx)"."""
    return _record_chosen_path(
        title, QFileDialog.getOpenFileName(parent, title, _get_last_directory(title), patterns)[0]
    )


def choose_input_files(parent: QWidget, title: str, patterns: str) -> list[Path]:
    """Like `choose_input_file`, but for several files, which are returned sorted by name."""
    paths = QFileDialog.getOpenFileNames(parent, title, _get_last_directory(title), patterns)[0]
    _record_chosen_path(title, paths[0] if paths else "")
    return sorted(map(Path, paths))


def choose_output_file(parent: QWidget, title: str, name: str, patterns: str) -> Path | None:
    """Prompt for a file to write, by default `name`. The result has a suffix from `patterns`."""
    default_path = str(Path(_get_last_directory(title)) / name)
    entered_path, selected_filter = QFileDialog.getSaveFileName(
        parent, title, default_path, patterns
    )
    path = _record_chosen_path(title, entered_path)
    if path is None or path.suffix.lower() in _SUFFIX_PATTERN.findall(patterns):
        return path
    # Some native dialogs do not append the suffix, and so have not confirmed overwriting.
    path = path.with_name(path.name + _SUFFIX_PATTERN.findall(selected_filter + patterns)[0])
    declined = path.exists() and not confirm_action(
        parent, title, f"{path.name} exists already.", "Replace"
    )
    return None if declined else path


def choose_directory(parent: QWidget, title: str) -> Path | None:
    return _record_chosen_path(
        title, QFileDialog.getExistingDirectory(parent, title, _get_last_directory(title))
    )


def _get_last_directory(title: str) -> str:
    return load_preference(f"folders/{title}", str(Path.home()))


def _record_chosen_path(title: str, path: str) -> Path | None:
    if not path:
        return None
    save_preference(f"folders/{title}", str(Path(path).parent))
    return Path(path)


def _create_message_box(
    parent: QWidget, title: str, text: str, icon: QMessageBox.Icon
) -> QMessageBox:
    box = QMessageBox(icon, title, "", QMessageBox.StandardButton.NoButton, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.finished.connect(box.deleteLater)
    return box
