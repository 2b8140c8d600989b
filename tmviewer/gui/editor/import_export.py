"""Menu actions that export and import corrections."""

__lazy_modules__ = ["tmviewer.annotation.importing"]

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from tmviewer.annotation.exporting import ExportFormat, export_corrections
from tmviewer.annotation.importing import CorrectionImportReport, import_corrections
from tmviewer.gui import dialogs
from tmviewer.gui.actions import ActionSpec
from tmviewer.gui.editor.saver import BatchCommand, CorrectionSaver, VersionChange
from tmviewer.gui.session import Mark, Session
from tmviewer.workspace.versions import CorrectionVersions

FORMATS_MENU = "File/Corrections in other formats"
INPUT_PATTERNS = "Corrections and labelme files (*.jsonl *.json);;All files (*)"
# The default name and the name filter.
_OUTPUT_FILES = {
    ExportFormat.JSONL: ("corrections.jsonl", "Corrections (*.jsonl);;All files (*)"),
    ExportFormat.COCO: ("corrections.json", "COCO (*.json)"),
    ExportFormat.SVG: ("corrections.svg", "SVG (*.svg)"),
}
_STANDARD_FORMAT_NAMES = {
    ExportFormat.COCO: "&COCO",
    ExportFormat.LABELME: "&labelme",
    ExportFormat.SVG: "&SVG",
}


class CorrectionTransfer(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session

    def export_file(
        self,
        parent: QWidget,
        export_format: ExportFormat = ExportFormat.JSONL,
        unsaved: Mapping[str, CorrectionVersions] | None = None,
    ) -> None:
        title, collection = "Export corrections", self._session.collection
        path = (
            dialogs.choose_directory(parent, title)
            if export_format is ExportFormat.LABELME
            else dialogs.choose_output_file(parent, title, *_OUTPUT_FILES[export_format])
        )
        if path:
            worker = self._session.create_worker(self, "Exporting corrections")
            # An export of unsaved edits must complete even if the window closes.
            (worker.enqueue_task if unsaved else worker.submit_task)(
                lambda job: export_corrections(collection, path, job, export_format, unsaved),
                lambda report: self._session.show_status(report.format_summary()),
            )

    def import_file(self, parent: QWidget) -> None:
        self._import_path(
            parent, dialogs.choose_input_file(parent, "Import corrections", INPUT_PATTERNS)
        )

    def import_directory(self, parent: QWidget) -> None:
        self._import_path(parent, dialogs.choose_directory(parent, "Import labelme files"))

    def _import_path(self, parent: QWidget, path: Path | None) -> None:
        if path:
            collection = self._session.collection
            self._session.create_worker(self, "Importing corrections").submit_task(
                lambda job: import_corrections(collection, path, job),
                lambda report: self._on_imported(parent, report),
            )

    def _on_imported(self, parent: QWidget, report: CorrectionImportReport) -> None:
        self._session.decomposition_changed.emit("")
        sentences = list(report.iter_summary_lines())
        if report.changed:
            saver = self._session.get_shared(CorrectionSaver)
            changes = [
                VersionChange(Mark(sha256, ""), *version_pair, imported=True)
                for sha256, version_pair in report.changed.items()
            ]
            saver.undo_stack.push(BatchCommand(saver, "Import corrections", changes, is_saved=True))
            sentences.append("The import can be undone in the Correct tab.")
        dialogs.show_message(parent, "Import corrections", "\n\n".join(sentences))


def build_transfer_actions(session: Session, parent: QWidget) -> dict[str, ActionSpec]:
    transfer = session.get_shared(CorrectionTransfer)
    return {
        "import_corrections": ActionSpec(
            "&Import corrections…", lambda: transfer.import_file(parent), "import", menu="File"
        ),
        "export_corrections": ActionSpec(
            "&Export corrections…", lambda: transfer.export_file(parent), "export", menu="File"
        ),
        **{
            f"export_{export_format}": ActionSpec(
                f"Export as {name}…",
                partial(transfer.export_file, parent, export_format),
                menu=FORMATS_MENU,
            )
            for export_format, name in _STANDARD_FORMAT_NAMES.items()
        },
        "import_labelme": ActionSpec(
            "&Import a labelme directory…",
            lambda: transfer.import_directory(parent),
            menu=FORMATS_MENU,
            separator_before=True,
        ),
    }
