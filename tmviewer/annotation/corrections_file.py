"""Read and write corrections as JSON Lines, in the format of `describe --json`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from tmviewer.annotation.merging import parse_timestamp
from tmviewer.decomposition.layout_graph.graph import LayoutSettings
from tmviewer.decomposition.mark_record import build_mark_record, read_mark_record
from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.record import (
    Record,
    from_record,
    read_choice,
    read_objects,
    to_record,
    validate_record,
)
from tmviewer.index.collection import Collection
from tmviewer.index.tracking.records import load_former_hashes
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.storage.outputs import OutputKind, ProtectedFileError, write_output
from tmviewer.workspace import corrections
from tmviewer.workspace.correction_history import list_history
from tmviewer.workspace.versions import (
    Correction,
    CorrectionStatus,
    CorrectionVersions,
    ReviewState,
)

CORRECTIONS_FILE = OutputKind("a corrections file", rb"(\xef\xbb\xbf)?\s*\{")
# Far below the limit of SQLite's integers, so that a revision can always be incremented.
MAX_REVISION = 2**31
# The JSON key that is true on the line of a correction that is not applied.
_STATUS_FLAGS = {CorrectionStatus.CONFLICTING: "disputed", CorrectionStatus.SUPERSEDED: "reset"}


class _RevisionFields(Struct):
    revision: Annotated[int, Meta(ge=0, le=MAX_REVISION)] | None = None


@dataclass(frozen=True)
class CorrectionLine:
    sha256: str
    correction: Correction
    earlier: tuple[Correction, ...]
    has_author: bool
    """A line without an author is attributed to the importing user."""


def write_corrections_file(
    collection: Collection,
    path: Path,
    job: Job,
    unsaved: Mapping[str, CorrectionVersions] | None = None,
) -> int:
    """Write every applied, disputed or reset correction to `path`; return the record count.

    `unsaved` overrides the stored versions of its marks.
    """
    unsaved, catalogue = unsaved or {}, collection.index.list_images()
    marks = sorted({*corrections.list_corrected_marks(collection.work), *unsaved})
    record_count = 0
    with (
        write_output(path, CORRECTIONS_FILE) as temporary_path,
        temporary_path.open("w", encoding="utf-8") as file,
    ):
        _check_no_work_is_lost(collection, path, unsaved, job)
        for index, sha256 in enumerate(marks):
            job.report_progress("Exporting corrections", index, len(marks))
            stored = corrections.load_versions(collection.work, sha256)
            versions = unsaved.get(sha256, stored).advance_revisions(stored)
            filings = catalogue.names[catalogue.find_rows(sha256)].tolist()
            for record in iter_records(sha256, versions):
                if filings and record["path"] not in filings:
                    record["path"] = filings[0]
                print(json.dumps(record), file=file)
                record_count += 1
    return record_count


def read_lines(data: bytes, author: str, time: str, job: Job) -> list[CorrectionLine]:
    """Parse a corrections file. `author` and `time` are defaults for lines without them."""
    lines, texts = [], data.splitlines()
    for line_number, text in enumerate(texts, 1):
        job.report_progress("Reading corrections", line_number, len(texts))
        try:
            if decoded := text.decode("utf-8-sig").strip():
                lines.append(_read_line(json.loads(decoded), author, time))
        except UnicodeDecodeError:
            raise UserError(f"line {line_number}: not UTF-8 text; save the file as UTF-8") from None
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise UserError(f"line {line_number}: not one whole JSON record ({cause})") from None
        except RecursionError:
            raise UserError(f"line {line_number}: nested beyond the JSON recursion limit") from None
        except (UserError, ValueError) as error:
            raise UserError(f"line {line_number}: {error}") from None
    return lines


def _check_no_work_is_lost(
    collection: Collection, path: Path, unsaved: Mapping[str, CorrectionVersions], job: Job
) -> None:
    """Raise `ProtectedFileError` if the file at `path` has corrections that the workspace lacks."""
    if not path.is_file():
        return
    try:
        lines = read_lines(path.read_bytes(), *collection.work.get_attribution(), job)
    except UserError as error:
        raise ProtectedFileError(path, f"it is not a valid corrections file ({error})") from error
    for line in resolve_former_hashes(collection, lines):
        job.raise_if_cancelled()
        history = list_history(collection.work, line.sha256)
        existing = [
            *corrections.load_versions(collection.work, line.sha256).corrections,
            *unsaved.get(line.sha256, CorrectionVersions()).corrections,
            *(entry.correction for entry in history if entry.correction),
        ]
        known_keys = [each.key for each in existing]
        if any(each.key not in known_keys for each in (line.correction, *line.earlier)):
            raise ProtectedFileError(
                path, "it holds corrections that this workspace lacks and has not imported"
            )


def resolve_former_hashes(
    collection: Collection, lines: list[CorrectionLine]
) -> list[CorrectionLine]:
    """Give the `lines` of re-saved images their current SHA-256."""
    current_hashes = load_former_hashes(collection.work)
    return [replace(line, sha256=current_hashes.get(line.sha256, line.sha256)) for line in lines]


def iter_records(sha256: str, versions: CorrectionVersions) -> Iterator[Record]:
    """Yield a mark's records. The applied or reset one is last, with the earlier versions."""
    superseded = versions.filter_by_status(CorrectionStatus.SUPERSEDED)
    current = (
        *versions.conflicts,
        *(versions.filter_by_status(CorrectionStatus.APPLIED) or superseded[-1:]),
    )
    earlier = [
        to_record(correction.decomposition)
        | _get_attribution(correction)
        | {"path": correction.path}
        for correction in superseded
        if correction not in current
    ]
    for correction in current:
        record = build_mark_record(
            correction.path, sha256, correction.decomposition, LayoutSettings()
        )
        record |= _get_attribution(correction)
        if correction.status in _STATUS_FLAGS:
            record[_STATUS_FLAGS[correction.status]] = True
        if correction is current[-1] and earlier:
            record["earlier"] = earlier
        yield record


def _get_attribution(correction: Correction) -> Record:
    return {
        "state": correction.state.value,
        "author": correction.author,
        "time": correction.time,
        "revision": correction.revision,
    }


def _read_line(record: Record, author: str, time: str) -> CorrectionLine:
    mark = read_mark_record(record)
    flagged = (status for status, flag in _STATUS_FLAGS.items() if record.get(flag) is True)
    status = next(flagged, CorrectionStatus.APPLIED)
    earlier = tuple(
        _read_correction(item, from_record(item), author, time, CorrectionStatus.SUPERSEDED)
        for item in read_objects(record, "earlier", optional=True)
    )
    correction = _read_correction(record, mark.decomposition, author, time, status)
    return CorrectionLine(mark.sha256, correction, earlier, bool(_read_string(record, "author")))


def _read_correction(
    record: Record, decomposition: Decomposition, author: str, time: str, status: CorrectionStatus
) -> Correction:
    """Return `decomposition` with the metadata of `record`. `author` and `time` are defaults."""
    corrections.check_storable(decomposition)
    state = read_choice(ReviewState, "state", record.get("state") or ReviewState.CORRECTED)
    time = _read_string(record, "time") or time
    try:
        parse_timestamp(time)
    except ValueError:
        raise UserError(f'"time" is {time!r}, not such as 2025-03-01T09:30:00Z') from None
    state = ReviewState.CORRECTED if state is ReviewState.AUTOMATIC else state
    author, path = _read_string(record, "author") or author, _read_string(record, "path")
    correction = Correction(decomposition, state, author, time, path, status)
    revision = validate_record(record, _RevisionFields).revision
    return correction.with_revision(revision) if revision else correction


def _read_string(record: Record, key: str) -> str:
    text = record.get(key) or ""
    if not isinstance(text, str):
        raise UserError(f'"{key}" must be text')
    # JSON allows unpaired surrogates; SQLite does not.
    return text.encode(errors="replace").decode()
