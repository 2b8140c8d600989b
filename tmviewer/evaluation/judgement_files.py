"""Parse judgement files (TREC qrels or tables) into records that refer to marks by name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tmviewer.evaluation.grades import GradeVersion
from tmviewer.evaluation.lists import NamedMark
from tmviewer.evaluation.trec import decode_name
from tmviewer.register.readers.table import MAX_HEADER_SEARCH_ROWS, WORKBOOK_SUFFIXES, read_table
from tmviewer.register.readers.text import read_text
from tmviewer.runtime.errors import UserError
from tmviewer.storage.spreadsheet import unescape_formula

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
# Fits millions of judgements, far more than any manually compiled list.
MAX_FILE_BYTES = 256 << 20
MAX_GRADE = 2**31 - 1

# Table columns in export order, each with the alternative headings accepted on import.
COLUMN_ALIASES = {
    "query": ("query image", "query file", "query id", "topic"),
    "mark": ("image", "file", "file name", "filename", "path", "hit", "document", "doc id"),
    "relevant": ("relevance", "grade", "judgement", "judgment", "verdict"),
    "class": ("group",),
    "author": ("assessor", "annotator"),
    "time": (),
    "query sha256": (),
    "mark sha256": (),
    "record type": (),
}
# The headings of public retrieval benchmarks. Each applies only if no other heading names its
# column, because a table may have a `score` beside its grades.
_BENCHMARK_ALIASES = {
    "query": ("qid", "queryid", "topic id"),
    "mark": ("corpus id", "docid", "docno", "doc", "document id", "image id", "pid"),
    "relevant": ("score", "rel", "label"),
}
# The `record type` by (is an adjudication, is withdrawn).
RECORD_TYPES = {
    (False, False): "",
    (False, True): "withdrawal",
    (True, False): "adjudication",
    (True, True): "adjudication withdrawal",
}
_FLAGS_BY_RECORD_TYPE = {name: flags for flags, name in RECORD_TYPES.items()}
_COLUMN_BY_HEADING = {
    heading: column for column, others in COLUMN_ALIASES.items() for heading in (column, *others)
}
_COLUMN_BY_BENCHMARK_HEADING = {
    heading: column for column, headings in _BENCHMARK_ALIASES.items() for heading in headings
}
_GRADE_BY_WORD = {
    **dict.fromkeys(["no", "n", "false", "not relevant", "irrelevant"], 0),
    **dict.fromkeys(["yes", "y", "true", "x", "relevant", "similar"], 1),
    "confusingly similar": 2,
}


class JudgementRecord(NamedTuple):
    """One line of a judgement file. With no `mark`, it only declares a query and its class."""

    line_number: int
    """0 for a record that is not from a file."""
    query: NamedMark
    mark: NamedMark | None = None
    grade: int | None = 1
    """None for a withdrawal."""
    class_name: str = ""
    author: str = ""
    time: str = ""
    is_adjudication: bool = False

    @property
    def message_prefix(self) -> str:
        return f"Line {self.line_number}: " if self.line_number else ""

    @property
    def version(self) -> GradeVersion:
        return GradeVersion(self.grade, self.author, self.time)


def read_judgement_records(path: Path) -> list[JudgementRecord]:
    """Read `path` as a table if it is CSV or a workbook or has a header, otherwise as qrels."""
    if path.suffix.lower() in (".csv", *WORKBOOK_SUFFIXES):
        _check_file_size(path)
        records = _read_table_records(path)
    else:
        lines = read_lines(path)
        has_header = any(
            _is_header(re.split("[\t,;|]", line)) for line in lines[:MAX_HEADER_SEARCH_ROWS]
        )
        records = _read_table_records(path) if has_header else _parse_qrels(path, lines)
    if not records:
        raise UserError(f"{path.name} holds no judgements")
    return records


def read_lines(path: Path) -> list[str]:
    _check_file_size(path)
    try:
        return read_text(path).split("\n")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from error
    except UserError as error:
        raise UserError(f"{path.name}: {error}") from error


def create_line_error(path: Path, line_number: int, reason: str) -> UserError:
    return UserError(f"{path.name}: line {line_number} {reason}")


def _check_file_size(path: Path) -> None:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path.name} is larger than {MAX_FILE_BYTES >> 20} MiB; split it")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from error


def _parse_qrels(path: Path, lines: Sequence[str]) -> list[JudgementRecord]:
    """Parse lines that are either all `QUERY ITERATION IMAGE GRADE` or all `QUERY IMAGE GRADE`."""
    records, field_count = [], 0
    for line_number, fields in enumerate(map(_split_qrels_line, lines), 1):
        if not fields or _is_comment(fields):
            continue
        if not field_count and _identify_columns(fields)[:1] == ["query"] and _is_header(fields):
            continue
        field_count = field_count or (3 if len(fields) == 3 else 4)
        if len(fields) != field_count:
            layout = "QUERY 0 IMAGE GRADE" if field_count == 4 else "QUERY IMAGE GRADE"
            reason = f"has {len(fields)} fields, not the {field_count} of “{layout}”"
            raise create_line_error(path, line_number, f"{reason} (write a space in a name as %20)")
        if not (fields[0] and fields[-2]):
            raise create_line_error(path, line_number, "has an empty name")
        query, mark = (NamedMark("", decode_name(field)) for field in (fields[0], fields[-2]))
        grade = _parse_grade(path, line_number, fields[-1])
        records.append(JudgementRecord(line_number, query, None if grade is None else mark, grade))
    return records


def _split_qrels_line(line: str) -> list[str]:
    """Split `line` at white space, or only at tabs if its names contain spaces."""
    fields = line.split()
    if "\t" not in line or (len(fields) == 4 and fields[1] in ("0", "Q0")):
        return fields
    cells = [cell.strip().strip('"') for cell in line.strip().split("\t")]
    return cells if len(cells) in (3, 4) else fields


def _is_comment(fields: Sequence[str]) -> bool:
    is_judgement = len(fields) in (3, 4) and fields[0] != "#" and fields[-1].lstrip("-").isdigit()
    return fields[0].startswith("#") and not is_judgement


def _read_table_records(path: Path) -> list[JudgementRecord]:
    table = read_table(path, lambda cell: _identify_columns([cell]) != [None])
    columns = _identify_columns(table.header)
    if duplicate_columns := [column for column in COLUMN_ALIASES if columns.count(column) > 1]:
        raise UserError(
            f"{path.name}: two columns could be the “{duplicate_columns[0]}”; rename one"
        )
    if not _is_header(table.header):
        raise UserError(
            f"{path.name}: no header line has the columns “query”, “mark” and “relevant”, "
            "or “mark” and “class”"
        )
    if "query" not in columns:
        columns = [column and column.replace("mark", "query") for column in columns]
    elif "mark" in columns and "relevant" not in columns and None in columns:
        # The unknown column may hold the relevance values, so do not default to relevant.
        unknown_heading = table.header[columns.index(None)][:40]
        raise UserError(
            f"{path.name}: no column is named “relevant”; rename “{unknown_heading}” or remove it"
        )
    records = []
    for line_number, row in zip(table.lines, table.rows, strict=True):
        cells = dict.fromkeys(COLUMN_ALIASES, "") | {"relevant": "yes"}
        cells |= {
            key: unescape_formula(cell) for key, cell in zip(columns, row, strict=True) if key
        }
        records.append(_parse_table_row(path, line_number, cells))
    return records


def _parse_table_row(path: Path, line_number: int, cells: dict[str, str]) -> JudgementRecord:
    if not cells["query"]:
        raise create_line_error(path, line_number, "names no query")
    for key in ("query sha256", "mark sha256"):
        if not re.fullmatch("([0-9a-fA-F]{64})?", cells[key]):
            reason = f"has a {key} that is not 64 hexadecimal digits"
            raise create_line_error(path, line_number, reason)
    if (flags := _FLAGS_BY_RECORD_TYPE.get(cells["record type"].casefold())) is None:
        reason = f"has the unknown record type {cells['record type'][:40]!r}"
        raise create_line_error(path, line_number, reason)
    is_adjudication, is_withdrawal = flags
    if is_withdrawal and cells["relevant"]:
        reason = "is a withdrawal with a grade; clear either the grade or the record type"
        raise create_line_error(path, line_number, reason)
    grade = None
    if cells["mark"] and cells["relevant"]:
        grade = _parse_grade(path, line_number, cells["relevant"])
    has_mark = cells["mark"] and (grade is not None or is_withdrawal)
    return JudgementRecord(
        line_number,
        NamedMark(cells["query sha256"].lower(), cells["query"]),
        NamedMark(cells["mark sha256"].lower(), cells["mark"]) if has_mark else None,
        grade,
        cells["class"],
        cells["author"],
        cells["time"],
        is_adjudication,
    )


def _identify_columns(headings: Sequence[str]) -> list[str | None]:
    """Return the key in `COLUMN_ALIASES` of each of `headings`, or None."""
    keys = [" ".join(re.findall(r"[^\W_]+", heading.casefold())) for heading in headings]
    columns = [_COLUMN_BY_HEADING.get(key) for key in keys]
    aliases = [_COLUMN_BY_BENCHMARK_HEADING.get(key) for key in keys]
    return [
        column or (None if alias in columns else alias)
        for column, alias in zip(columns, aliases, strict=True)
    ]


def _is_header(cells: Sequence[str]) -> bool:
    return len({"query", "mark", "class"}.intersection(_identify_columns(cells))) > 1


def _parse_grade(path: Path, line_number: int, text: str) -> int | None:
    """Return the grade, or None for a negative one: in TREC, a pooled but unjudged pair."""
    with suppress(ValueError):
        number = float(text.replace(",", ".").replace("−", "-"))
        if number.is_integer() and abs(number) <= MAX_GRADE:
            return int(number) if number >= 0 else None
    if (grade := _GRADE_BY_WORD.get(text.casefold())) is None:
        reason = f"has the verdict {text[:40]!r}; write an integer grade, yes or no"
        raise create_line_error(path, line_number, reason)
    return grade
