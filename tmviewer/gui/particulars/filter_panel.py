"""The Filters page: search filters, and the import of the particulars that they use."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from tmviewer.decomposition.vienna import suggest_codes
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.particulars.code_dialog import CodeDialog
from tmviewer.gui.particulars.facet_tree import FacetTree
from tmviewer.gui.particulars.filter_controller import FilterController
from tmviewer.gui.particulars.import_dialog import (
    choose_and_import_directory,
    choose_and_import_files,
)
from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import Label, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.gui.widgets.notice import Notice
from tmviewer.register.fields import Field
from tmviewer.register.filters import FILTER_LABELS, Filters
from tmviewer.register.status import normalize_status
from tmviewer.runtime.errors import UserError

_FIELD_PLACEHOLDERS = {
    "nice": "such as 9, 35",
    "vienna": "such as 26.1, lion AND crown",
    "us_codes": "such as 03.01.01",
    "filed_before": "YYYY-MM-DD",
    "filed_since": "YYYY-MM-DD",
    "owner": "contains…",
    "goods": "contain…",
}


class FilterPanel(QWidget):
    def __init__(self, session: Session, results: ThumbnailGrid) -> None:
        super().__init__()
        self._session, self._filter_controller = session, session.get_shared(FilterController)
        self._suggestion_worker = session.create_worker(self)
        self.commands = ActionTable(self, self._build_actions())
        self.tree = FacetTree(session)
        self.fields = {name: self._create_field(name) for name in _FIELD_PLACEHOLDERS}
        self.exclude_missing_checkbox = QCheckBox("Leave out filings that lack a field")
        self.exclude_missing_checkbox.setToolTip(
            "Otherwise a filing that does not state a field stays in, tagged."
        )
        self.exclude_missing_checkbox.clicked.connect(
            lambda checked: self._copy_filter_field(
                Filters(exclude_lacking=checked), "exclude_lacking"
            )
        )
        self.summary_label = Label(wrap=True, muted=True)
        self.error_notice = Notice()
        self.active_filters_notice = Notice()
        """Lists the active filters. Place it above the results, where it is always visible."""
        self.commands["import"].setIconText("Import particulars…")
        self.commands["codes"].setIconText("Find codes…")
        form = QFormLayout()
        form.setVerticalSpacing(3)
        for name, field in self.fields.items():
            form.addRow(FILTER_LABELS[name], field)
        form.addRow("", self.commands.create_button("codes"))
        buttons = create_row(
            self.commands.create_button("import"), None, self.commands.create_button("clear")
        )
        self.setLayout(
            create_column(
                form,
                self.error_notice,
                self.tree,
                self.exclude_missing_checkbox,
                self.summary_label,
                buttons,
                stretch=self.tree,
            )
        )
        self.tag_tiles(results)
        self._filter_controller.counts_changed.connect(self._update_summary)
        session.filters_changed.connect(self._on_filters_changed)
        session.results_changed.connect(self._suggest_query_codes)
        self.commands.update_enabled()

    def tag_tiles(self, grid: ThumbnailGrid) -> None:
        """Make `grid` show each filing's status and the filtered fields that it lacks."""
        grid.decorators.append(self._add_filter_tags)
        self._filter_controller.counts_changed.connect(grid.refresh_tiles)

    def _build_actions(self) -> dict[str, ActionSpec]:
        return {
            "import": ActionSpec(
                "Import &particulars…",
                lambda: choose_and_import_files(self.window(), self._session),
                "table-arrow-left",
                "Ctrl+I",
                "File",
                "Numbers, names, owners, classes and more, from tables, XML or ZIP archives",
            ),
            "import_directory": ActionSpec(
                "Import a register's fol&der…",
                lambda: choose_and_import_directory(self.window(), self._session),
                menu="File",
            ),
            "codes": ActionSpec(
                "Find co&des…", self._open_code_dialog, "book-search-outline", menu="Search"
            ),
            "clear": ActionSpec(
                "Clear &filters",
                self._clear_filters,
                "filter-remove-outline",
                menu="Search",
                enabled=lambda: self._session.filters,
            ),
        }

    def _open_code_dialog(self) -> None:
        dialog = CodeDialog(self.window(), self._session)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _create_field(self, name: str) -> QLineEdit:
        field = QLineEdit(placeholderText=_FIELD_PLACEHOLDERS[name])
        field.setAccessibleName(FILTER_LABELS[name])
        field.editingFinished.connect(partial(self._read_field, name))
        return field

    def _read_field(self, name: str) -> None:
        text = self.fields[name].text().strip()
        is_multivalued = isinstance(getattr(Filters(), name), tuple)
        try:
            self._copy_filter_field(
                Filters.from_input(
                    self._filter_controller.classifications,
                    **{name: [text] if is_multivalued and text else text},
                ),
                name,
            )
            self.error_notice.set_message("")
        except UserError as error:
            self.error_notice.set_message(f"Not applied. {error}.")

    def _copy_filter_field(self, source: Filters, name: str) -> None:
        self._session.set_filters(replace(self._session.filters, **{name: getattr(source, name)}))

    def _clear_filters(self) -> None:
        self._session.set_filters(Filters())

    def _on_filters_changed(self) -> None:
        filters = self._session.filters
        for name, field in self.fields.items():
            value = getattr(filters, name)
            field.setText(value if isinstance(value, str) else ", ".join(value))
        self.exclude_missing_checkbox.setChecked(filters.exclude_lacking)
        self.error_notice.set_message("")
        self.active_filters_notice.set_message(
            f"Filtered: {self._filter_controller.describe_filters()}" if filters else "",
            "Clear",
            self._clear_filters,
        )
        self.commands.update_enabled()

    def _update_summary(self) -> None:
        outcome = self._filter_controller.filter_result
        assert outcome
        total_text = format_count(len(outcome.passing), "filing")
        if not outcome.register.revision:
            text = "No particulars are imported yet, so only the suggested codes can filter."
        elif outcome.pass_masks:
            text = f"{outcome.format_counts()}."
        else:
            text = f"{(outcome.register.ids > 0).sum():,} of {total_text} have particulars."
        self.summary_label.setText(text)

    def _suggest_query_codes(self) -> None:
        if (results := self._session.results) and (query := results.query):
            self._suggestion_worker.submit_task(
                lambda _: suggest_codes(query.effective_query.decomposition),
                self.tree.set_query_codes,
            )

    def _add_filter_tags(self, tile: Tile) -> Tile:
        """Tag `tile` with its filings' statuses and the filtered fields that they lack."""
        catalogue, outcome = (
            self._filter_controller.catalogue,
            self._filter_controller.filter_result,
        )
        if outcome is None:
            return tile
        register, statuses, missing_tags = outcome.register, set[str](), set[str]()
        status = register.stored_facets[Field.STATUS]
        rows = (catalogue.find_row(name) for name in tile.filings[:50] or [tile.name])
        for row in rows:
            if row is not None:
                missing_tags.update(outcome.list_missing_fields(row))
                for filing in register.get_filing_range(row):
                    if outcome.passing[filing]:
                        statuses.update(status.get_cell_terms(status.cells[filing])[:1])
        notes = tuple(f"Status: {item}" for item in sorted(statuses))
        # Omit the most common status: a tag on nearly every tile would only obscure the marks.
        common_status = status.get_cell_terms(status.most_common_cell)[:1]
        status_tags = _list_status_tags(statuses)
        if status_tags == _list_status_tags(common_status):
            status_tags = []
        tags = dict.fromkeys([*tile.tags, *status_tags, *sorted(missing_tags)])
        return replace(tile, tags=tuple(tags), notes=tile.notes + notes)


def _list_status_tags(texts: Iterable[str]) -> list[str]:
    return sorted({str(normalize_status(text) or text) for text in texts})
