"""Previewing a register export before anything is stored, and importing it."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tmviewer.gui import dialogs
from tmviewer.gui.dialogs import Button, Dialog
from tmviewer.gui.particulars.import_grid import ImportGrid, create_combo_box
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import Label, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.gui.widgets.notice import Notice
from tmviewer.index.register_import import ImportResult, import_records
from tmviewer.register.importing import MatchReport, match_records
from tmviewer.register.readers.dates import DateOrder
from tmviewer.register.readers.parsing import SAMPLE_ROWS, ParsedTable, parse_table
from tmviewer.register.readers.reading import (
    REGISTER_SUFFIXES,
    AmbiguousDatesError,
    RegisterReader,
    TableOptions,
    is_table_file,
    read_register_table,
)
from tmviewer.register.readers.records import Diagnostic, Record
from tmviewer.register.readers.sources import get_input_file, name_errors
from tmviewer.register.readers.table import Table
from tmviewer.register.readers.text import ENCODINGS
from tmviewer.runtime.job import Job

MAX_LISTED_WARNINGS = 1000
_TITLE = "Import particulars"


def choose_and_import_files(parent: QWidget, session: Session) -> None:
    patterns = " ".join(f"*{suffix}" for suffix in (*REGISTER_SUFFIXES, ".txt"))
    if paths := dialogs.choose_input_files(parent, _TITLE, f"Registers ({patterns})"):
        ImportDialog(parent, session, paths).open()


def choose_and_import_directory(parent: QWidget, session: Session) -> None:
    if path := dialogs.choose_directory(parent, _TITLE):
        ImportDialog(parent, session, [path]).open()


class ImportDialog(Dialog):
    """The columns of a single table can be mapped. Any other input is previewed as records."""

    def __init__(self, parent: QWidget, session: Session, paths: Sequence[Path]) -> None:
        self.grid = ImportGrid()
        self.notice = Notice()
        self.summary_label = Label(wrap=True)
        self.instructions_label = Label()
        self.encoding_combo = create_combo_box(
            "Text encoding", ["Detect the encoding", *ENCODINGS.values()]
        )
        self.date_order_combo = create_combo_box(
            "Order of dates", ["Order of dates…", *(order.label for order in DateOrder)]
        )
        self.warnings_view = QPlainTextEdit(readOnly=True)
        self.warnings_view.setMaximumHeight(110)
        self.warnings_view.setAccessibleName("Rows that need attention")
        options = (self.date_order_combo, self.encoding_combo)
        body = create_column(
            create_row(self.instructions_label, *options, stretch=self.instructions_label),
            self.grid,
            self.notice,
            self.summary_label,
            self.warnings_view,
            stretch=self.grid,
        )
        source = paths[0].name if len(paths) == 1 else format_count(len(paths), "file")
        super().__init__(parent, f"{_TITLE} from {source}", body, "Import")
        self._session, self._paths = session, paths
        self._worker = session.create_worker(self, "Reading particulars")
        self._run_import: Callable[[Job], ImportResult] | None = None
        self._table: Table | None = None
        for combo in options:
            combo.hide()
            combo.activated.connect(self._read_input)
        self.grid.mapping_changed.connect(self._parse_table)
        self.resize(1100, 600)
        self._read_input()

    def accept(self) -> None:
        if run_import := self._run_import:
            self._set_state(None, "Importing…")
            self._worker.submit_task(run_import, self._on_import_finished, self._show_error)

    def reject(self) -> None:
        self._worker.cancel_tasks()
        # The import may have been committed just before it was cancelled.
        self._session.particulars_changed.emit()
        super().reject()

    def _get_options(self) -> TableOptions:
        return TableOptions(
            date_order=[None, *DateOrder][self.date_order_combo.currentIndex()],
            encoding=[None, *ENCODINGS][self.encoding_combo.currentIndex()],
        )

    def _read_input(self) -> None:
        paths, options = self._paths, self._get_options()

        def read_input(job: Job) -> Callable[[], None]:
            """Return the function that shows the preview."""
            if len(paths) == 1 and is_table_file(paths[0]):
                with name_errors(paths[0].name):
                    table = read_register_table(get_input_file(paths[0]), options)
                return partial(self._show_table, table)
            reader = RegisterReader(paths, options, job)
            records = iter(reader)
            sample = list(islice(records, SAMPLE_ROWS))
            return partial(self._show_records, reader, sample, sum(1 for _ in records))

        self._set_state(None, "Reading…")
        self._worker.submit_task(read_input, lambda show: show(), self._show_read_error)

    def _show_records(self, reader: RegisterReader, sample: list[Record], other_count: int) -> None:
        paths, options, collection = self._paths, self._get_options(), self._session.collection

        def run_import(job: Job) -> ImportResult:
            # The input is read again, because it may not fit in memory.
            records = RegisterReader(paths, options, job)
            return import_records(collection, records, records.source_name, job, records.images)

        self.instructions_label.setText("The first records, as they will be stored.")
        self.encoding_combo.setVisible(any(name.endswith(" text") for name in reader.formats))
        self.grid.show_records(sample)
        text = format_count(len(sample) + other_count, "record")
        if reader.images:
            text += f" and {format_count(len(reader.images), 'image')}"
        text += f". {reader.describe_formats()}"
        if reader.unused_headings:
            text += f" These columns are left out: {', '.join(reader.unused_headings)}."
        self._set_state(run_import, text, reader.diagnostics)

    def _show_table(self, table: Table) -> None:
        self._table = table
        self.instructions_label.setText(
            "Say what each column holds. Values are shown as they will be stored."
        )
        self.encoding_combo.setVisible(bool(table.encoding))
        if table.encoding and not self.encoding_combo.currentIndex():
            self.encoding_combo.setItemText(0, f"Detected: {ENCODINGS[table.encoding]}")
        self.grid.show_table(table)
        self._parse_table()

    def _parse_table(self) -> None:
        table, mapping, orders = self._table, self.grid.get_mapping(), self.grid.get_date_orders()
        if table is None:
            return

        def build_preview(job: Job) -> tuple[ParsedTable, MatchReport]:
            parsed_table = parse_table(table, mapping, orders, job)
            file_names = self._session.collection.index.list_images().readable_names.tolist()
            return parsed_table, match_records(parsed_table.iter_records(), file_names)

        self._set_state(None, "Reading…")
        self._worker.submit_task(
            build_preview, lambda preview: self._show_parsed_table(*preview), self._show_error
        )

    def _show_parsed_table(self, parsed_table: ParsedTable, matches: MatchReport) -> None:
        collection, source = self._session.collection, self._paths[0].name

        def run_import(job: Job) -> ImportResult:
            return import_records(collection, parsed_table.iter_records(), source, job)

        filing_count = len(parsed_table.rows)
        text = (
            f"{format_count(filing_count, 'filing')}, of which {matches.matched:,} match an image."
        )
        if matches.word_only:
            text += f" Searched by their wording alone: {matches.word_only:,}."
        if matches.diagnostics:
            text += " Rows whose images are missing join them when they are added."
        if parsed_table.diagnostics:
            text += f" {format_count(len(parsed_table.diagnostics), 'value')} cannot be read."
        ambiguities = "; ".join(self.grid.show_parsed_values(parsed_table))
        self._set_state(
            run_import if filing_count and not ambiguities else None,
            text,
            parsed_table.diagnostics,
            matches.ambiguities,
            matches.diagnostics,
        )
        self.notice.set_message(
            ambiguities and f"Choose an order in the row “Dates”: {ambiguities}."
        )

    def _set_state(
        self,
        run_import: Callable[[Job], ImportResult] | None,
        summary: str,
        *diagnostic_lists: list[Diagnostic],
    ) -> None:
        self._run_import = run_import
        self.buttons.button(Button.Ok).setEnabled(run_import is not None)
        self.summary_label.setText(summary)
        self.notice.set_message("")
        warnings = _format_diagnostics(*diagnostic_lists)
        self.warnings_view.setPlainText(warnings)
        self.warnings_view.setVisible(bool(warnings))

    def _show_read_error(self, error: Exception) -> None:
        if isinstance(error, AmbiguousDatesError):
            self.date_order_combo.show()
        elif "encoding" in str(error):
            self.encoding_combo.show()
        self._show_error(error)

    def _show_error(self, error: Exception) -> None:
        message = self._session.describe_error(error)
        self._set_state(None, "Nothing was imported.")
        self.notice.set_message(message)

    def _on_import_finished(self, result: ImportResult) -> None:
        stored = result.stored
        self._session.show_status(
            f"Particulars imported: {stored.added:,} new, {stored.updated:,} updated."
        )
        self._session.particulars_changed.emit()
        if stored.copied_images:
            self._session.refresh_requested.emit()
        # A table's preview has already listed its matches.
        matches = MatchReport() if self._table else result.matches
        if warnings := _format_diagnostics(
            stored.conflicts, matches.ambiguities, matches.diagnostics, stored.unused_images
        ):
            text = f"{result}\n\n{warnings.partition('\n')[0]}"
            dialogs.show_message(self.parentWidget() or self, _TITLE, text, warnings)
        super().accept()


def _format_diagnostics(*diagnostic_lists: list[Diagnostic]) -> str:
    return "\n".join(
        str(diagnostic)
        for diagnostics in diagnostic_lists
        for diagnostic in diagnostics[:MAX_LISTED_WARNINGS]
    )
