"""Reading of any supported files, directories and ZIP archives as records. Nothing is stored."""

import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tmviewer.imaging.formats import has_image_suffix
from tmviewer.register import fields
from tmviewer.register.fields import KEY_FIELDS, Field
from tmviewer.register.readers.dates import DateOrder
from tmviewer.register.readers.parsing import parse_table
from tmviewer.register.readers.records import Diagnostic, Record, UnknownFormatError
from tmviewer.register.readers.sources import (
    Archive,
    Container,
    Directory,
    InputFile,
    get_input_file,
    list_members,
    name_errors,
)
from tmviewer.register.readers.table import WORKBOOK_SUFFIXES, Table, decode_table, is_xml
from tmviewer.register.readers.text import ENCODINGS
from tmviewer.register.readers.workbook import is_workbook_archive
from tmviewer.register.readers.xml_stream import XmlReader
from tmviewer.register.values import fold_text
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job

# The files that are read in a directory or archive. A file that is named directly may have any.
REGISTER_SUFFIXES = (".xml", ".zip", ".csv", ".tsv", *WORKBOOK_SUFFIXES)
# The USPTO's download of one record has the mark under this name, which the record omits.
_UNNAMED_IMAGE = "markImage"
_SIGNATURE_BYTES = 4096
_PROGRESS_INTERVAL = 500


class AmbiguousDatesError(UserError):
    """A table's dates are valid in more than one order, and no order was given."""


@dataclass(frozen=True)
class TableOptions:
    columns: Mapping[str, Field | None] = field(default_factory=dict)
    """The field of a column by its `fold_text` heading. It overrides the recognised field."""
    date_order: DateOrder | None = None
    encoding: str | None = None
    """Detected if None."""


def read_records(
    paths: Sequence[Path], options: TableOptions | None = None, job: Job | None = None
) -> tuple[list[Record], list[Diagnostic]]:
    """Return one record per filing in `paths`, with later files applied, and the diagnostics."""
    reader = RegisterReader(paths, options or TableOptions(), job or Job())
    records: dict[tuple[str, str], Record] = {}
    for record in reader:
        if earlier := records.get((record.key, record.office)):
            earlier.values |= {name: value for name, value in record.values.items() if value}
            earlier.images = record.images or earlier.images
        else:
            records[record.key, record.office] = record
    return list(records.values()), reader.diagnostics


def is_table_file(path: Path) -> bool:
    """Return whether `path` is read as one table, and not as XML, a directory or an archive."""
    with name_errors(path.name):
        return not (path.is_dir() or _is_archive(path) or _is_xml_file(get_input_file(path)))


def read_register_table(file: InputFile, options: TableOptions) -> Table:
    def identify_heading(text: str) -> Field | None:
        return options.columns.get(fold_text(text), fields.guess_field(text))

    return decode_table(
        file.read_bytes(),
        lambda text: fields.guess_field(text) is not None or fold_text(text) in options.columns,
        options.encoding,
        lambda text: identify_heading(text) in KEY_FIELDS,
    )


class RegisterReader:
    """Iterates once over the records of `paths`, in order. The attributes fill as it goes."""

    def __init__(self, paths: Sequence[Path], options: TableOptions, job: Job) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.images: list[InputFile] = []
        """Every image in the directories and archives."""
        self.formats: Counter[str] = Counter()
        """The number of files read, by a description of their format."""
        self.unused_headings: dict[str, None] = {}
        self._paths, self._options, self._job = paths, options, job
        self._unmatched_columns = set(options.columns)
        self._record_count = 0

    @property
    def source_name(self) -> str:
        return ", ".join(get_input_file(path).label for path in self._paths)

    def describe_formats(self) -> str:
        """Return a sentence on the formats and encodings that were read, or "" if none was."""
        descriptions = [
            f"{name} ({count:,} files)" if count > 1 else name
            for name, count in self.formats.items()
        ]
        return f"Read as {', '.join(descriptions)}." if descriptions else ""

    def __iter__(self) -> Iterator[Record]:
        for path in self._paths:
            file = get_input_file(path)
            with name_errors(file.label):
                is_container = path.is_dir() or _is_archive(path)
            if is_container:
                yield from self._read_container(path)
            else:
                yield from self._read_file(file, file.label if len(self._paths) > 1 else "")
        if self._unmatched_columns:
            raise UserError(f"no table has the column “{min(self._unmatched_columns)}”")

    def _read_container(self, path: Path) -> Iterator[Record]:
        initial_counts = self._record_count, len(self.images)
        diagnostic_count = len(self.diagnostics)
        yield from self._read_members(path)
        if self._record_count > initial_counts[0]:
            return
        if reasons := self.diagnostics[diagnostic_count:]:
            raise UnknownFormatError(f"{path.name} has no filings. {reasons[0]}")
        if len(self.images) == initial_counts[1]:
            raise UnknownFormatError(f"{path.name} has no XML file, table or image")

    def _read_members(self, path: Path) -> Iterator[Record]:
        with name_errors(path.name):
            container: Container = Directory(path) if path.is_dir() else Archive(path)
            files = list_members(container)
        with closing(container):
            for file in files:
                if has_image_suffix(file.name):
                    self.images.append(file)
                elif file.name.lower().endswith(REGISTER_SUFFIXES):
                    yield from self._read_member(file)

    def _read_member(self, file: InputFile) -> Iterator[Record]:
        diagnostic_count = len(self.diagnostics)
        try:
            if not file.name.lower().endswith(".zip"):
                yield from self._read_file(file, file.label)
            elif file.disk_path:
                yield from self._read_members(file.disk_path)
            else:
                raise UnknownFormatError(f"{file.label}: it is a nested archive; extract it")
        except UnknownFormatError as error:
            self.diagnostics[diagnostic_count:] = [Diagnostic(0, f"Skipped {error}")]

    def _read_file(self, file: InputFile, source: str) -> Iterator[Record]:
        diagnostics: list[Diagnostic] = []
        with name_errors(file.label):
            read = self._read_xml if _is_xml_file(file) else self._read_table
            for record in read(file, diagnostics):
                if self._record_count % _PROGRESS_INTERVAL == 0:
                    self._job.report_progress("Importing particulars", self._record_count, 0)
                self._record_count += 1
                record.source = source
                yield record
        self.diagnostics += (diagnostic._replace(source=source) for diagnostic in diagnostics)

    def _read_xml(self, file: InputFile, diagnostics: list[Diagnostic]) -> Iterator[Record]:
        with file.open_stream() as stream:
            reader = XmlReader(stream, diagnostics)
            yield from _attach_images(reader, file)
        self.formats[reader.format_name] += 1

    def _read_table(self, file: InputFile, diagnostics: list[Diagnostic]) -> Iterator[Record]:
        options = self._options
        table = read_register_table(file, options)
        mapping, headings = fields.guess_mapping(table.header), list(map(fold_text, table.header))
        for heading, column_field in options.columns.items():
            if heading in headings:
                mapping = fields.remap_column(mapping, headings.index(heading), column_field)
                self._unmatched_columns.discard(heading)
        order = options.date_order
        orders = dict.fromkeys(range(len(mapping)), order) if order else {}
        parsed_table = parse_table(table, mapping, orders, self._job)
        if parsed_table.ambiguous_columns and not order:
            raise AmbiguousDatesError("; ".join(parsed_table.ambiguous_columns.values()))
        if not parsed_table.rows:
            raise UnknownFormatError("no row below the header has a number or an image file")
        diagnostics += parsed_table.diagnostics
        pairs = zip(table.header, mapping, strict=True)
        self.unused_headings |= {text: None for text, mapped in pairs if text and not mapped}
        encoding = ENCODINGS.get(table.encoding, table.encoding)
        self.formats[f"{encoding} text" if encoding else "workbook"] += 1
        yield from parsed_table.iter_records()


def _attach_images(records: Iterable[Record], file: InputFile) -> Iterator[Record]:
    """Add to each of `records` the images that it names relative to the XML `file`."""
    previous, record_count = None, 0
    for record in records:
        if previous:
            yield previous
        for path in () if record.images else record.values.get(Field.FILE, "").splitlines():
            if len(images := file.find_adjacent_images(path)) == 1:
                record.images += images
        previous, record_count = record, record_count + 1
    if previous:
        if record_count == 1 and not previous.images:
            previous.images += file.find_adjacent_images(_UNNAMED_IMAGE)
        yield previous


def _is_archive(path: Path) -> bool:
    with path.open("rb") as stream:
        if stream.read(4) not in (b"PK\3\4", b"PK\5\6"):
            return False
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return False
    with zipfile.ZipFile(path) as archive:
        return not is_workbook_archive(archive)


def _is_xml_file(file: InputFile) -> bool:
    with file.open_stream() as stream:
        return file.name.lower().endswith(".xml") or is_xml(stream.read(_SIGNATURE_BYTES))
