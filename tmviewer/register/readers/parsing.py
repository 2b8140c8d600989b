"""Parsing of a table and its column mapping into rows of particulars."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tmviewer.register.fields import DATE_FIELDS, LIST_SEPARATORS, ColumnMapping, Field
from tmviewer.register.readers.cells import (
    CELL_PARSERS,
    MAX_TERM_YEARS,
    PLACEHOLDERS,
    CellParser,
    create_date_parser,
)
from tmviewer.register.readers.dates import DateOrder, read_dates
from tmviewer.register.readers.records import (
    Diagnostic,
    Record,
    UnknownFormatError,
    get_filing_key,
    merge_values,
)
from tmviewer.register.readers.table import AbsentCell, Table
from tmviewer.register.readers.uspto_statuses import describe_uspto_status
from tmviewer.register.readers.workbook import DecimalCell
from tmviewer.register.values import fold_text
from tmviewer.runtime.job import Job

SAMPLE_ROWS = 50

_CODE_FIELDS = (Field.VIENNA, Field.US_CODES)
_NUMERIC_FIELDS = (Field.NUMBER, Field.NICE, *_CODE_FIELDS, *DATE_FIELDS)
# A spreadsheet takes the code 26.1.4 for a date. These are its serial numbers for the years
# 1998 to 2030, which correspond to the sections 98, 99 and 1 to 30.
_CODE_DATE_SERIALS = range(35796, 47849)
_TAIWANESE_HEADING = re.compile("申請案號|申請日期|註冊|審定|專用期|民國")
_USPTO_HEADING = re.compile(r"(?i)serial|cfh.status")


class MissingKeyColumnError(UnknownFormatError):
    """No column is mapped to the number or the image file."""


@dataclass(frozen=True)
class ParsedTable:
    """A table as it would be stored. The rows of one filing are merged."""

    fields: list[Field]
    rows: dict[str, list[str]]
    """The values of `fields`, by the filing's key."""
    lines: dict[str, int]
    incomplete_fields: dict[str, set[Field]]
    """The fields that had an unreadable, conflicting or absent cell, by the filing's key."""
    diagnostics: list[Diagnostic]
    ambiguous_columns: dict[int, str]
    """A message for each date column whose order is ambiguous, by column index."""
    sample: dict[int, list[str]]
    """The first values of each mapped column, before rows are merged."""

    def get_column(self, field: Field) -> list[str]:
        if field not in self.fields:
            return [""] * len(self.rows)
        field_index = self.fields.index(field)
        return [row[field_index] for row in self.rows.values()]

    def iter_records(self) -> Iterator[Record]:
        for key, row in self.rows.items():
            values = dict(zip(self.fields, row, strict=True))
            yield Record(self.lines[key], values, frozenset(self.incomplete_fields.get(key, ())))


def parse_table(
    table: Table, mapping: ColumnMapping, orders: dict[int, DateOrder], job: Job
) -> ParsedTable:
    """Parse every mapped column. `orders` has the order of date columns, by column index."""
    fields = [field for field in Field if field in mapping]
    if Field.FILE not in fields and Field.NUMBER not in fields:
        headings = ", ".join(filter(None, table.header[:12]))[:300]
        raise MissingKeyColumnError(
            f"no column is known to hold the number or the image file ({headings})"
        )
    parsed_table = ParsedTable(fields, {}, {}, defaultdict(set), list(table.diagnostics), {}, {})
    columns: dict[Field, list[str]] = {}
    incomplete_fields: defaultdict[int, set[Field]] = defaultdict(set)
    for column, field in enumerate(mapping):
        job.report_progress("Reading particulars", column, len(mapping))
        if field is None:
            continue
        results = _parse_column(table, column, field, orders.get(column), parsed_table)
        for row_index in (index for index, value in enumerate(results) if value is None):
            incomplete_fields[row_index].add(field)
        parsed_values = [value or "" for value in results]
        parsed_table.sample[column] = parsed_values[:SAMPLE_ROWS]
        if field in columns:
            pairs = zip(columns[field], parsed_values, strict=True)
            parsed_values = [merge_values(field, *pair) for pair in pairs]
        columns[field] = parsed_values
    blank = [""] * len(table.rows)
    numbers, files = columns.get(Field.NUMBER, blank), columns.get(Field.FILE, blank)
    keys = list(map(get_filing_key, numbers, files, strict=True))
    for row_index, row_fields in incomplete_fields.items():
        parsed_table.incomplete_fields[keys[row_index]] |= row_fields
    _merge_filings(parsed_table, keys, columns, table.lines)
    parsed_table.diagnostics.sort()
    return parsed_table


def _parse_column(
    table: Table, column: int, field: Field, order: DateOrder | None, output: ParsedTable
) -> list[str | None]:
    """Return each cell's value, or None if it is invalid or absent. Errors go to `output`."""
    heading, header_text = table.header[column], " ".join(table.header)
    raw_cells = [row[column] for row in table.rows]
    cells = _unwrap_numbers(raw_cells) if field in _NUMERIC_FIELDS else raw_cells
    parse_cell = CELL_PARSERS.get(field, str)
    if field in DATE_FIELDS:
        years_ahead = MAX_TERM_YEARS if field is Field.EXPIRES else 0
        is_taiwanese = bool(_TAIWANESE_HEADING.search(header_text))
        dates = read_dates(cells, order, years_ahead, roc_years=is_taiwanese)
        parse_cell = create_date_parser(dates.dates)
        if dates.ambiguous_cell is not None:
            line = table.lines[cells.index(dates.ambiguous_cell)]
            output.ambiguous_columns[column] = (
                f"the dates in “{heading}” can be read in more than one way, "
                f"such as {dates.ambiguous_cell} on line {line}"
            )
    elif field in _CODE_FIELDS:
        parse_cell = _create_code_parser(raw_cells, parse_cell)
    elif field is Field.STATUS and _USPTO_HEADING.search(header_text):
        parse_cell = describe_uspto_status
    values, errors = _parse_distinct_cells(cells, field, parse_cell)
    if errors and (order or column not in output.ambiguous_columns):
        output.diagnostics.extend(
            Diagnostic(line, f"{heading} “{cell[:60]}” was left out: {errors[cell]}")
            for line, cell in zip(table.lines, cells, strict=True)
            if cell in errors
        )
    return [
        None if isinstance(raw_cell, AbsentCell) else values.get(cell)
        for raw_cell, cell in zip(raw_cells, cells, strict=True)
    ]


def _unwrap_numbers(cells: list[str]) -> list[str]:
    """Undo export formatting: ="007" and '007, which preserve zeros, and 7.0 for 7."""
    cells = [cell[2:-1] if cell[:2] == '="' else cell.removeprefix("'") for cell in cells]
    # Where others end in ".3" or ".7", the ".0" is a check digit.
    if all(re.fullmatch(r"\d+\.0", cell) for cell in cells if "." in cell):
        return [cell.removesuffix(".0") for cell in cells]
    return cells


def _create_code_parser(cells: list[str], parse_codes: CellParser) -> CellParser:
    """Return `parse_codes` extended to reject the `cells` that a spreadsheet may have altered."""
    # No category has 30 divisions, so 26.3 is not 26.30.
    decimals = {c for c in cells if isinstance(c, DecimalCell) and c.endswith((".1", ".2"))}
    has_compact_codes = any(len(cell) == 6 and cell.isdecimal() for cell in cells)

    def parse_cell(cell: str) -> str:
        if cell in decimals:
            raise ValueError(f"it is a number, and may be {cell}0; format the column as text")
        is_serial = len(cell) == 5 and cell.isdecimal() and int(cell) in _CODE_DATE_SERIALS
        if is_serial and (not has_compact_codes or 30 < int(cell[1:3]) < 98):
            raise ValueError(
                "a spreadsheet may have turned the code into a date; format the column as text"
            )
        return parse_codes(cell)

    return parse_cell


def _parse_distinct_cells(
    cells: list[str], field: Field, parse_cell: CellParser
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the value of each valid text, and the error message of each invalid one."""
    placeholders = () if field in (Field.NAME, Field.OWNER) else PLACEHOLDERS
    values, errors = {}, {}
    for cell in set(cells):
        try:
            values[cell] = "" if cell.lower() in placeholders else str(parse_cell(cell))
        except ValueError as error:
            errors[cell] = str(error)
    return values, errors


def _merge_filings(
    output: ParsedTable, keys: list[str], columns: dict[Field, list[str]], lines: list[int]
) -> None:
    """Merge the rows of each filing. Exports often have one row per class, owner or image."""
    rows = zip(*(columns[field] for field in output.fields), strict=True)
    conflicts: set[tuple[str, Field]] = set()
    for key, row, line in zip(keys, rows, lines, strict=True):
        if not key:
            output.diagnostics.append(
                Diagnostic(line, "the row was left out: it has no number or file")
            )
            continue
        if key not in output.rows:
            output.rows[key], output.lines[key] = list(row), line
            continue
        merged = output.rows[key]
        for index, (field, value) in enumerate(zip(output.fields, row, strict=True)):
            if not value or field is Field.NUMBER or (key, field) in conflicts:
                continue
            if field in LIST_SEPARATORS or not merged[index]:
                merged[index] = merge_values(field, merged[index], value)
            elif fold_text(merged[index]) != fold_text(value):
                # Either value could wrongly filter the filing out; an empty field cannot.
                reason = f"line {output.lines[key]} has “{merged[index]}” for the same filing"
                output.diagnostics.append(
                    Diagnostic(line, f"{field.label} “{value}” was left out: {reason}")
                )
                conflicts.add((key, field))
                output.incomplete_fields[key].add(field)
                merged[index] = ""
