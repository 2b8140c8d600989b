"""Reading of a text file or workbook as a table of strings, with header detection."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from tmviewer.imaging.formats import has_image_suffix
from tmviewer.register.readers.records import Diagnostic, UnknownFormatError
from tmviewer.register.readers.sources import get_input_file, name_errors
from tmviewer.register.readers.text import clean_text, decode_text
from tmviewer.register.readers.workbook import Row, Sheet, read_html_tables, read_workbook
from tmviewer.register.values import fold_text
from tmviewer.runtime.errors import UserError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"
# Titles and export metadata take few rows, so the header search stops here.
MAX_HEADER_SEARCH_ROWS = 50

# A filing's number or a date.
_VALUE = re.compile(r"\d{5}|^[\d./ -]{6,}$")
_HTML_START = re.compile(
    r"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|meta|style|body|table)\b"
)
_XML_START = re.compile(r"\s*<(\?xml|!|[A-Za-z_][\w:.-]*[\s/>])")
# The signatures of a ZIP archive and of an OLE compound file.
_WORKBOOK_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0")

# A list of goods can exceed the csv module's default limit.
csv.field_size_limit(1 << 24)

type HeadingPredicate = Callable[[str], bool]


class AbsentCell(str):
    """The empty text of a cell whose column exists only on another sheet."""


@dataclass(frozen=True)
class Table:
    """Cells are trimmed text. Every row is as wide as the header, and none is empty."""

    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    """The line of the file, or the row of the sheet, on which each row starts."""
    encoding: str = ""
    """Empty for a workbook."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """One for each sheet that was skipped."""


def read_table(path: Path, is_heading: HeadingPredicate, encoding: str | None = None) -> Table:
    """Return `decode_table` of the file at `path`. Error messages start with its name."""
    with name_errors(path.name):
        return decode_table(get_input_file(path).read_bytes(), is_heading, encoding)


def decode_table(
    data: bytes,
    is_heading: HeadingPredicate,
    encoding: str | None = None,
    is_key_heading: HeadingPredicate = lambda _: False,
) -> Table:
    """Parse `data`, whose content decides its format. A workbook's dates come as 2024-01-31.

    The header is the row with most cells that `is_heading`, else the first widest. The same rule
    chooses the main sheet of a workbook and the separator of a text file. Another visible sheet is
    appended if it has the same recognised headings, or shares one that `is_key_heading`.
    """
    if data.startswith(_WORKBOOK_SIGNATURES):
        return _combine_sheets(read_workbook(data), is_heading, is_key_heading)
    text, encoding = decode_text(data, encoding)
    if _HTML_START.match(text):
        table = _combine_sheets(read_html_tables(text), is_heading, is_key_heading)
    elif _XML_START.match(text):
        raise UnknownFormatError("it is XML, not a table; save it as XLSX or CSV")
    else:
        headers = {
            delimiter: _find_header(_iter_csv_rows(text, delimiter, strict=False), is_heading)
            for delimiter in SEPARATORS
        }
        separator = max(headers, key=lambda each: _score_header(headers[each], is_heading))
        table = _build_table(headers[separator], _iter_csv_rows(text, separator, strict=True))
    return replace(table, encoding=encoding)


def is_xml(prefix: bytes) -> bool:
    """Return whether a file that starts with `prefix` is XML other than a web page."""
    # Without byte order marks and zero bytes, markup is ASCII in every supported encoding.
    text = prefix.lstrip(b"\xef\xbb\xbf\xfe\xff\0").replace(b"\0", b"").decode("latin-1")
    return bool(_XML_START.match(text)) and not _HTML_START.match(text)


def _score_header(row: Row, is_heading: HeadingPredicate) -> tuple[int, int]:
    # Values can resemble headings ("Brand", "Registered"); other cells reveal a data row.
    has_values = any(_VALUE.search(cell) or has_image_suffix(cell) for cell in row[1])
    return 0 if has_values else sum(map(is_heading, filter(None, row[1]))), sum(map(bool, row[1]))


def _find_header(rows: Iterable[Row], is_heading: HeadingPredicate) -> Row:
    candidates = islice(rows, MAX_HEADER_SEARCH_ROWS)
    return max(candidates, key=lambda row: _score_header(row, is_heading), default=(0, []))


def _combine_sheets(
    sheets: list[Sheet], is_heading: HeadingPredicate, is_key_heading: HeadingPredicate
) -> Table:
    def select_headings(header: Row, predicate: HeadingPredicate) -> set[str]:
        return {fold_text(heading) for heading in header[1] if heading and predicate(heading)}

    def rank_header(header: Row) -> tuple[bool, tuple[int, int]]:
        return bool(select_headings(header, is_key_heading)), _score_header(header, is_heading)

    headers = [_find_header(sheet.rows, is_heading) for sheet in sheets]
    main_header = max(headers, key=rank_header, default=(0, []))
    if not main_header[1]:
        raise UnknownFormatError("it is empty")
    main_headings = select_headings(main_header, is_heading) or select_headings(main_header, bool)
    tables, diagnostics = [], []
    for sheet, header in zip(sheets, headers, strict=True):
        if main_headings in (
            select_headings(header, is_heading),
            select_headings(header, bool),
        ) or main_headings & select_headings(header, is_key_heading):
            tables.append(_build_table(header, sheet.rows))
        elif sheet.is_hidden or sheet.rows:
            reason = "it is hidden" if sheet.is_hidden else "it has other headings"
            diagnostics.append(Diagnostic(0, f"the sheet “{sheet.name}” was left out: {reason}"))
    return replace(_concatenate_tables(tables), diagnostics=diagnostics)


def _concatenate_tables(tables: list[Table]) -> Table:
    """Return the rows of all `tables` under the union of their columns."""
    if len(tables) == 1:
        return tables[0]
    # A column is identified by its heading and its occurrence of that heading.
    headings: dict[tuple[str, int], str] = {}
    indices_by_table = []
    for table in tables:
        counts: Counter[str] = Counter()
        indices = {}
        for index, heading in enumerate(table.header):
            folded_heading = fold_text(heading)
            counts[folded_heading] += 1
            indices[folded_heading, counts[folded_heading]] = index
            headings.setdefault((folded_heading, counts[folded_heading]), heading)
        indices_by_table.append(indices)
    combined, absent_cell = Table(list(headings.values()), [], []), AbsentCell()
    for table, indices in zip(tables, indices_by_table, strict=True):
        order = [indices.get(column) for column in headings]
        combined.rows.extend(
            [absent_cell if index is None else row[index] for index in order] for row in table.rows
        )
        combined.lines.extend(table.lines)
    return combined


def _build_table(header: Row, rows: Iterable[Row]) -> Table:
    start, headings = header
    if not headings:
        raise UnknownFormatError("it is empty")
    table = Table(headings, [], [])
    width = len(headings)
    for line, cells in rows:
        if line <= start or cells == headings:  # Printed exports repeat the header on each page.
            continue
        if any(cells[width:]):
            raise UserError(
                f"line {line} has {len(cells)} cells where the header has {width}; "
                "put quotation marks around a value that holds the separator"
            )
        table.rows.append(cells[:width] + [""] * (width - len(cells)))
        table.lines.append(line)
    return table


def _iter_csv_rows(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [clean_text(cell) for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UserError(f"line {line} has a stray or unclosed quotation mark") from error
