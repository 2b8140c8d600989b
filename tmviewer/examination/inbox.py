"""An inbox of applications: images or PDFs, and tables or XML of their particulars."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from tmviewer.imaging.paging.pages import split_page_path
from tmviewer.index.collection import Collection, update_indexes
from tmviewer.index.file_table import FileProblem, to_filing_name
from tmviewer.index.register_import import import_records
from tmviewer.register.fields import Particulars
from tmviewer.register.readers.reading import (
    REGISTER_SUFFIXES,
    AmbiguousDatesError,
    RegisterReader,
    TableOptions,
)
from tmviewer.register.readers.sources import Directory, name_errors
from tmviewer.register.values import normalize_number
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.workspace.paths import resolve_path

# More than an office receives in a day. A larger directory is probably a register.
MAX_APPLICATIONS = 2000
# An application may come as an image and an XML file.
MAX_INBOX_FILES = 2 * MAX_APPLICATIONS


@dataclass(frozen=True)
class Application:
    filing_name: str
    """Its name in the inbox's catalogue."""
    sha256: str
    particulars: Particulars
    query_name: str
    """The name of its case."""
    is_external: bool
    """False if its file is also a file of the collection."""


@dataclass(frozen=True)
class Inbox:
    collection: Collection
    """The applications, indexed in a temporary workspace to search them against each other."""
    applications: list[Application]
    particulars_files: list[str]
    problems: list[FileProblem]
    """The files and rows that gave no application, or not a whole one."""


@contextmanager
def open_inbox(
    collection: Collection,
    directory: Path,
    options: TableOptions,
    job: Job,
    require_date_order: bool,
) -> Iterator[Inbox]:
    """Index the inbox `directory` with the models that `collection` has enabled."""
    directory = resolve_path(directory)
    if directory == collection.directory:
        raise UserError("That is the collection itself. Choose a folder of new applications.")
    with name_errors(str(directory)):
        file_names = sorted(Directory(directory).list_names())
    if not 0 < len(file_names) <= MAX_INBOX_FILES:
        raise _create_size_error(directory)
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as workspace,
        Collection.open(directory, Path(workspace)) as inbox_collection,
    ):
        for name in collection.model_passes:
            inbox_collection.work.set_setting(name, collection.work.get_setting(name))
        inbox_collection.refresh_index(job, defer_ocr=False)
        particulars_files = [n for n in file_names if n.lower().endswith(REGISTER_SUFFIXES)]
        problems = _import_particulars(
            inbox_collection, particulars_files, options, job, require_date_order
        )
        applications = _list_applications(collection, inbox_collection)
        if len(applications) > MAX_APPLICATIONS:
            raise _create_size_error(directory)
        update_indexes(inbox_collection, job, scan_directory=False)
        problems += inbox_collection.list_problems()
        known_names = {
            *particulars_files,
            *(problem.path for problem in problems),
            *(split_page_path(each.filing_name)[0] for each in applications),
        }
        problems += (
            FileProblem(name, "it is neither an image, a PDF, a table nor XML")
            for name in map(to_filing_name, file_names)
            if name not in known_names
        )
        yield Inbox(inbox_collection, applications, particulars_files, problems)


def _create_size_error(directory: Path) -> UserError:
    return UserError(f"{directory} must hold from 1 to {MAX_APPLICATIONS:,} applications.")


def _import_particulars(
    inbox_collection: Collection,
    file_names: list[str],
    options: TableOptions,
    job: Job,
    require_date_order: bool,
) -> list[FileProblem]:
    """Import each of `file_names` separately, so that an unreadable one does not stop the batch."""
    problems, has_new_images = [], False
    for name in file_names:
        reader = RegisterReader([inbox_collection.directory / name], options, job)
        try:
            records = list(islice(reader, MAX_APPLICATIONS + 1))
            result = import_records(inbox_collection, records, name, job, reader.images)
        except UserError as error:
            if require_date_order and isinstance(error, AmbiguousDatesError):
                raise
            reason = str(error).removeprefix(f"{PurePosixPath(name).name}: ")
            problems.append(FileProblem(name, reason))
            continue
        has_new_images |= bool(result.stored.copied_images)
        diagnostics = (
            *reader.diagnostics,
            *result.stored.conflicts,
            *result.stored.unused_images,
            *result.matches.ambiguities,
            *result.matches.diagnostics,
        )
        problems += (FileProblem(name, str(diagnostic)) for diagnostic in diagnostics)
    if has_new_images:
        inbox_collection.refresh_index(job, defer_ocr=False)
    return problems


def _list_applications(collection: Collection, inbox_collection: Collection) -> list[Application]:
    catalogue, applications = inbox_collection.get_catalogue(), []
    is_inside = inbox_collection.directory.is_relative_to(collection.directory)
    for row, name in enumerate(catalogue.names.tolist()):
        sha256, query_name, is_external = catalogue.get_sha256(row), name, True
        if is_inside and sha256:
            path = (inbox_collection.directory / name).relative_to(collection.directory).as_posix()
            if collection.get_catalogue().find_filing(path, sha256) is not None:
                query_name, is_external = path, False
        records = catalogue.register.load_particulars(row)
        for record in records or [_find_registered_particulars(collection, name, sha256)]:
            case_name = query_name if len(records) <= 1 else f"{query_name} ({record.number})"
            applications.append(Application(name, sha256, record, case_name, is_external))
    return applications


def _find_registered_particulars(collection: Collection, name: str, sha256: str) -> Particulars:
    """Return the record of the filing that has the image `sha256` and the number in `name`."""
    catalogue, number = collection.get_catalogue(), normalize_number(PurePosixPath(name).stem)
    records = (
        record
        for row in catalogue.find_rows(sha256).tolist()
        for record in catalogue.register.load_particulars(row)
    )
    return next((r for r in records if normalize_number(r.number) == number), Particulars())
