"""Reading of the sheets of an XLSX, XLS or ODS workbook, or of the tables of an HTML page."""

__lazy_modules__ = ["lxml", "openpyxl"]

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import openpyxl
from lxml import etree, html
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tmviewer.register.readers.sources import check_expanded_size
from tmviewer.register.readers.text import clean_text
from tmviewer.runtime.errors import UserError

MAX_EXPANDED_BYTES = 1 << 30
# calamine allocates every cell of a sheet's bounding box, so these limits apply to that box.
MAX_SHEET_CELLS = 30_000_000
MAX_SPARSE_SHEET_CELLS = 2_000_000
# A sheet is sparse if it has more than this many cells per non-empty cell.
_SPARSITY_RATIO = 50
_MAX_HTML_SPAN = 1000

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_XLSX_CELL = re.compile(rb"""[<:]c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")
# Formats that display zeros which the number lacks: 000123 and 26.10.
_ZERO_FORMAT = re.compile(r"(0+)(?:\.(0+))?")
_ZERO_FORMAT_STYLE = re.compile(rb'formatCode="(00+|0+\.0+)"|<xf [^>]*numFmtId="2"')

type Row = tuple[int, list[str]]
"""A line number and the cells of that line."""
type _Range = tuple[tuple[int, int], tuple[int, int]]


class DecimalCell(str):
    """The text of a fractional number whose trailing zeros are unknown: 26.1 may be 26.10."""


class Sheet(NamedTuple):
    name: str
    rows: list[Row]
    is_hidden: bool = False


def is_workbook_archive(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.isdisjoint(archive.namelist())


def read_workbook(data: bytes) -> list[Sheet]:
    """Return the sheets of the workbook `data`. Hidden sheets have no rows."""
    try:
        return list(_iter_sheets(data))
    except UserError:
        raise
    # The archive, XML and sheet readers raise unrelated types.
    except Exception as error:
        raise UserError(
            "the workbook is damaged, encrypted or of an unsupported kind; "
            "open it in a spreadsheet and save it again as XLSX or CSV"
        ) from error


def read_html_tables(text: str) -> list[Sheet]:
    """Return the tables of a web page, which some registers export under the suffix .xls."""
    parser = html.HTMLParser(encoding="utf-8", no_network=True)
    try:
        page = html.document_fromstring(text.encode(), parser)
    except etree.LxmlError as error:
        raise UserError("it is a web page without a table") from error
    for line_break in page.iter("br"):
        line_break.tail = f"\n{line_break.tail or ''}"
    return [
        Sheet(f"table {number}", list(_iter_html_rows(table)))
        for number, table in enumerate(page.iter("table"), 1)
        if table.find(".//table") is None
    ]


def _iter_html_rows(table: html.HtmlElement) -> Iterator[Row]:
    def get_span(cell: html.HtmlElement, attribute: str) -> int:
        span = cell.get(attribute, "")
        return min(int(span[:5]), _MAX_HTML_SPAN) if span.isdecimal() else 1

    # The last line and the text of each cell that spans rows, by column index.
    spans: dict[int, tuple[int, str]] = {}
    for line, row in enumerate(table.iter("tr"), 1):
        cells = {column: text for column, (last_line, text) in spans.items() if last_line >= line}
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in cells:
                column += 1
            cells[column] = clean_text(cell.text_content())
            spans[column] = line + get_span(cell, "rowspan") - 1, cells[column]
            column += get_span(cell, "colspan")
        if any(cells.values()):
            yield line, [cells.get(index, "") for index in range(max(cells) + 1)]


def _iter_sheets(data: bytes) -> Iterator[Sheet]:
    ods_spans, formatted_cells = None, {}
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_expanded_size(archive, MAX_EXPANDED_BYTES)
            names = archive.namelist()
            if "content.xml" in names:
                ods_spans = _scan_ods(archive)
            elif "xl/workbook.bin" in names:
                raise UserError("XLSB workbooks are not read; save it as XLSX")
            else:
                _check_xlsx_extents(archive)
                styles = archive.read("xl/styles.xml") if "xl/styles.xml" in names else b""
                if _ZERO_FORMAT_STYLE.search(styles):
                    formatted_cells = _read_formatted_numbers(data)
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for metadata in workbook.sheets_metadata:
            name = metadata.name
            if metadata.visible != SheetVisibleEnum.Visible:
                yield Sheet(name, [], is_hidden=True)
            elif metadata.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=ods_spans is None)
                values = sheet.to_python(skip_empty_area=False)
                rows = [[_format_cell(value) for value in row] for row in values]
                for row, column, text in formatted_cells.get(name, []):
                    rows[row][column] = text
                for (top, column), (bottom, _) in (
                    sheet.merged_cell_ranges if ods_spans is None else ods_spans.get(name, [])
                ):
                    for cells in rows[top + 1 : bottom + 1]:
                        cells[column : column + 1] = rows[top][column : column + 1]
                yield Sheet(name, [row for row in enumerate(rows, 1) if any(row[1])])


def _check_extent(row_count: int, column_count: int, filled_count: int) -> None:
    extent = f"a sheet extends to row {row_count:,} and column {column_count:,}"
    if row_count * column_count > max(MAX_SPARSE_SHEET_CELLS, _SPARSITY_RATIO * filled_count):
        raise UserError(f"{extent} but is almost empty; delete the cells outside the table")
    if row_count * column_count > MAX_SHEET_CELLS:
        raise UserError(f"{extent}, which is over {MAX_SHEET_CELLS:,} cells; save it as CSV")


def _check_xlsx_extents(archive: zipfile.ZipFile) -> None:
    """Check the cells' own references, because the declared dimension is often wrong."""
    for name in filter(re.compile(r"(?i)sheets?[^/]*(/[^/]*)?\.xml$").search, archive.namelist()):
        row_count, filled_count, tail = 0, 0, b""
        columns: set[bytes] = set()
        with archive.open(name) as stream:
            while chunk := stream.read(1 << 20):
                complete, separator, remainder = (tail + chunk).rpartition(b">")
                tail = remainder[-1000:]
                if references := _XLSX_CELL.findall(complete + separator):
                    letters, rows = zip(*references, strict=True)
                    columns.update(letters)
                    row_count = max(row_count, *map(int, set(rows)))
                    filled_count += len(references)
        # Column letters are digits in bijective base 26.
        indices = (sum((c - 64) * 26**i for i, c in enumerate(text[::-1])) for text in columns)
        _check_extent(row_count, max(indices, default=0), filled_count)


def _scan_ods(archive: zipfile.ZipFile) -> dict[str, list[_Range]]:
    """Check each sheet's extent, and return its multi-row merged ranges, which calamine omits."""
    spans_by_sheet: dict[str, list[_Range]] = {}
    spans: list[_Range] = []
    top = row_count = column_count = filled_count = 0
    with archive.open("content.xml") as stream:
        tags = f"{_ODS}table", f"{_ODS}table-row"
        for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False):
            if element.tag == tags[0]:
                _check_extent(row_count, column_count, filled_count)
                spans_by_sheet[element.get(f"{_ODS}name", "")], spans = spans, []
                top = row_count = column_count = filled_count = 0
                continue
            column, bottom = 0, top + int(element.get(f"{_ODS}number-rows-repeated", 1))
            for cell in element:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    spans.append(((top, column), (top + height - 1, column)))
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell) or any(key.endswith("value") for key in cell.attrib):
                    row_count, column_count = bottom, max(column_count, column)
                    filled_count += 1
            top = bottom
            element.clear()
    return spans_by_sheet


def _read_formatted_numbers(data: bytes) -> dict[str, list[tuple[int, int, str]]]:
    """Return the (row, column, displayed text) of each number with a `_ZERO_FORMAT`, by sheet.

    calamine does not expose formats, so this uses the slower openpyxl.
    """
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    cells_by_sheet: dict[str, list[tuple[int, int, str]]] = {}
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()
        cells = cells_by_sheet[sheet.title] = []
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            if type(cell.value) in (int, float) and (
                match := _ZERO_FORMAT.fullmatch(cell.number_format)
            ):
                decimals = 0 if cell.value == int(cell.value) else len(match[2] or "")
                text = f"{cell.value:0{len(match[1]) + decimals + bool(decimals)}.{decimals}f}"
                if float(text) == cell.value:
                    cells.append((cell.row - 1, cell.column - 1, text))
    return cells_by_sheet


def _format_cell(value: object) -> str:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else DecimalCell(value)
    return value.isoformat()[:10] if isinstance(value, date) else str(value)
