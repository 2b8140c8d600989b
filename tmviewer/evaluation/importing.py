"""Merge a judgement file into a list."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tmviewer.evaluation.changes import JUDGEMENTS_TABLE, QUERIES_TABLE, EditTransaction, GradeSlot
from tmviewer.evaluation.edits import add_queries
from tmviewer.evaluation.grades import GradeVersion
from tmviewer.evaluation.judgement_files import JudgementRecord, read_judgement_records
from tmviewer.evaluation.lists import NamedMark
from tmviewer.evaluation.name_resolution import NameResolver, find_file_within
from tmviewer.imaging.formats import read_file
from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UserError


@dataclass
class MergeReport:
    """The result of a merge. `conflicts` and `unmatched` hold messages with line numbers."""

    added_query_count: int = 0
    added_judgement_count: int = 0
    adjudication_count: int = 0
    withdrawal_count: int = 0
    duplicate_count: int = 0
    conflicts: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)


def read_resolved_records(
    collection: Collection, path: Path
) -> tuple[list[JudgementRecord], list[str]]:
    """Return the records whose marks exist, and a message for each name that matches no mark.

    The image of an external query is read from the directory of `path`, and stored.
    The assessor of a record without an author is the file's name.
    """
    resolver = NameResolver(collection, collection.get_catalogue())
    resolve_mark = cache(resolver.resolve_mark)
    resolve_query = cache(
        lambda reference: (
            resolver.resolve_query(reference, path.parent)
            or _store_external_query(collection, path.parent, reference)
        )
    )
    resolved_records, unmatched = [], dict[NamedMark, int]()
    for record in read_judgement_records(path):
        query = resolve_query(record.query)
        mark = resolve_mark(record.mark) if record.mark else None
        if query is None:
            unmatched.setdefault(record.query, record.line_number)
            continue
        if record.mark and mark is None and record.mark != record.query:
            unmatched.setdefault(record.mark, record.line_number)
        author = record.author or path.name
        resolved_records.append(record._replace(query=query, mark=mark, author=author))
    return resolved_records, [
        f"Line {line_number}: {name} matches no mark{' with that SHA-256' if sha256 else ''}"
        for (sha256, name), line_number in unmatched.items()
    ]


def merge_records(
    transaction: EditTransaction, list_key: str, records: Sequence[JudgementRecord]
) -> MergeReport:
    """Add every assessor's judgements. Of one assessor's two for a pair, the newer applies."""
    report = MergeReport()
    existing_queries = transaction.select_rows(QUERIES_TABLE, (list_key,))
    add_queries(transaction, list_key, dict.fromkeys(record.query for record in records))
    report.added_query_count = len(transaction.select_rows(QUERIES_TABLE, (list_key,))) - len(
        existing_queries
    )
    # Highest grades first: where a file contradicts itself without times, that grade applies.
    for record in sorted(records, key=lambda record: -(record.grade or 0)):
        if record.class_name:
            _merge_class(transaction, list_key, record, report)
        if record.mark and record.mark.sha256 != record.query.sha256:
            _merge_grade(transaction, list_key, record, record.mark, report)
    return report


def _merge_class(
    transaction: EditTransaction, list_key: str, record: JudgementRecord, report: MergeReport
) -> None:
    row_key = (list_key, record.query.sha256)
    name, stored_class, *_ = transaction.select_rows(QUERIES_TABLE, row_key)[row_key]
    if not stored_class:
        stamp = (record.author or transaction.stamp[0], record.time or transaction.stamp[1])
        transaction.put_row(QUERIES_TABLE, row_key, (name, record.class_name, *stamp))
    elif stored_class != record.class_name:
        report.conflicts.append(
            f"{record.message_prefix}{record.query.name} stays in class {stored_class}, "
            f"not {record.class_name}"
        )


def _merge_grade(
    transaction: EditTransaction,
    list_key: str,
    record: JudgementRecord,
    mark: NamedMark,
    report: MergeReport,
) -> None:
    """Store the judgement, adjudication or withdrawal `record` if it supersedes the stored one."""
    author, grade = record.author or transaction.stamp[0], record.grade
    imported = GradeVersion(grade, author, record.time or transaction.stamp[1])
    pair = (list_key, record.query.sha256, mark.sha256)
    slot = GradeSlot(pair, None if record.is_adjudication else author)
    stored = transaction.get_grade(slot)
    # A record without a time replaces only a tombstone.
    supersedes = stored is None or (
        imported.sort_key > stored.sort_key if record.time else stored.grade is None
    )
    if supersedes:  # Even with an equal grade, because exchanges converge only with equal times.
        transaction.put_grade(slot, mark.name, imported)

    prefix = f"{record.message_prefix}{mark.name} for {record.query.name}"
    if stored and stored.grade == grade:
        report.duplicate_count += 1
    elif stored and not supersedes:
        outcome = "stays withdrawn" if stored.grade is None else f"keeps grade {stored.grade}"
        rejected = "a withdrawal" if grade is None else grade
        report.conflicts.append(
            f"{prefix} {outcome} ({stored.author}, {stored.time}), not {rejected}"
        )
    elif grade is None:
        report.withdrawal_count += 1
    elif record.is_adjudication:
        report.adjudication_count += 1
        if stored and stored.grade is not None and stored.author != author:
            report.conflicts.append(
                f"{prefix} is adjudicated as {grade} by {author}, "
                f"later than as {stored.grade} by {stored.author}"
            )
    else:
        report.added_judgement_count += 1
        if other_grades := [
            f"{row[1]} by {row_key[-1]}"
            for row_key, row in transaction.select_rows(JUDGEMENTS_TABLE, pair).items()
            if row[1] not in (None, grade)
        ]:
            report.conflicts.append(
                f"{prefix} has grade {grade} by {author} and {', '.join(other_grades)}; "
                "all are kept"
            )


def _store_external_query(
    collection: Collection, directory: Path, reference: NamedMark
) -> NamedMark | None:
    if (path := find_file_within(directory, reference.name)) is None:
        return None
    try:
        data = read_file(path)
        collection.analyse_image(data).load_picture()  # Raises if it is not an image.
    except UserError, OSError:
        return None
    sha256 = hashlib.sha256(data).hexdigest()
    if reference.sha256 not in ("", sha256):
        return None
    return NamedMark(collection.work.store_image(data), reference.name)
