"""The preview grid of the import dialog, with the mapping of a table's columns."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QTableWidget, QTableWidgetItem

from tmviewer.register.fields import ColumnMapping, Field, guess_mapping, remap_column
from tmviewer.register.readers.dates import DateOrder
from tmviewer.register.readers.parsing import SAMPLE_ROWS, ParsedTable
from tmviewer.register.readers.records import Record
from tmviewer.register.readers.table import Table

COLUMN_WIDTH_PIXELS = 150
# The combo boxes occupy the first two rows of a table's preview.
FIELD_ROW, DATE_ORDER_ROW, FIRST_DATA_ROW = range(3)


class ImportGrid(QTableWidget):
    mapping_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.field_combos: list[QComboBox] = []
        self.date_order_combos: list[QComboBox] = []
        self._raw_rows: list[list[str]] = []
        self.setAccessibleName("Preview")
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setDefaultSectionSize(COLUMN_WIDTH_PIXELS)

    def show_records(self, records: list[Record]) -> None:
        stated = {field for record in records for field, text in record.values.items() if text}
        # The paths are long, so they come last.
        fields = sorted(filter(stated.__contains__, Field), key=lambda field: field is Field.FILE)
        self._set_headers([field.label for field in fields], [""] * len(records))
        self.verticalHeader().hide()
        for row, record in enumerate(records):
            for column, field in enumerate(fields):
                self.setItem(row, column, _create_item(record.values.get(field, "")))

    def show_table(self, table: Table) -> None:
        """Show the raw cells of `table` below the guessed field of each column."""
        self._set_headers(table.header, ["Holds", "Dates", *map(str, table.lines[:SAMPLE_ROWS])])
        self._raw_rows = table.rows[:SAMPLE_ROWS]
        field_labels = ["(leave out)", *(field.label for field in Field)]
        order_labels = ["Choose…", *(order.label for order in DateOrder)]
        for column, heading in enumerate(table.header):
            field_combo = create_combo_box(f"What {heading} holds", field_labels)
            field_combo.activated.connect(partial(self._on_field_selected, column))
            order_combo = create_combo_box(f"Order of dates in {heading}", order_labels)
            order_combo.activated.connect(self.mapping_changed)
            self.setCellWidget(FIELD_ROW, column, field_combo)
            self.setCellWidget(DATE_ORDER_ROW, column, order_combo)
            self.field_combos.append(field_combo)
            self.date_order_combos.append(order_combo)
        self._set_mapping(guess_mapping(table.header))
        self._show_values({}, {})

    def show_parsed_values(self, parsed_table: ParsedTable) -> list[str]:
        """Show the parsed cells. Return the message of each column that needs a date order."""
        ambiguous_columns = parsed_table.ambiguous_columns
        self._show_values(parsed_table.sample, ambiguous_columns)
        unresolved_columns = sorted(ambiguous_columns.keys() - self.get_date_orders().keys())
        if unresolved_columns:
            self.scrollTo(self.model().index(DATE_ORDER_ROW, unresolved_columns[0]))
        return [ambiguous_columns[column] for column in unresolved_columns]

    def get_mapping(self) -> ColumnMapping:
        return [[None, *Field][combo.currentIndex()] for combo in self.field_combos]

    def get_date_orders(self) -> dict[int, DateOrder]:
        indices = enumerate(combo.currentIndex() for combo in self.date_order_combos)
        return {column: list(DateOrder)[index - 1] for column, index in indices if index}

    def _set_headers(self, column_labels: list[str], row_labels: list[str]) -> None:
        self.field_combos, self.date_order_combos = [], []
        self.setRowCount(0)
        self.setRowCount(len(row_labels))
        self.setColumnCount(len(column_labels))
        self.setHorizontalHeaderLabels(column_labels)
        self.setVerticalHeaderLabels(row_labels)

    def _set_mapping(self, mapping: ColumnMapping) -> None:
        for combo, field in zip(self.field_combos, mapping, strict=True):
            combo.setCurrentIndex([None, *Field].index(field))

    def _on_field_selected(self, column: int, _index: int) -> None:
        mapping = self.get_mapping()
        self._set_mapping(remap_column(mapping, column, mapping[column]))
        self.mapping_changed.emit()

    def _show_values(self, sample: dict[int, list[str]], ambiguous_columns: dict[int, str]) -> None:
        self.setRowHidden(DATE_ORDER_ROW, not ambiguous_columns)
        for column, combo in enumerate(self.date_order_combos):
            combo.setEnabled(column in ambiguous_columns)
            combo.setItemText(0, "Choose…" if column in ambiguous_columns else "")
            for row, cells in enumerate(self._raw_rows):
                value = sample[column][row] if column in sample else ""
                item = _create_item(value or cells[column])
                if not value:
                    item.setFlags(Qt.ItemFlag.NoItemFlags)
                self.setItem(FIRST_DATA_ROW + row, column, item)


def create_combo_box(name: str, items: list[str]) -> QComboBox:
    combo = QComboBox()
    combo.setAccessibleName(name)
    combo.setMaxVisibleItems(20)
    combo.addItems(items)
    return combo


def _create_item(text: str) -> QTableWidgetItem:
    return QTableWidgetItem(" ".join(text.split()))
