"""Export a list as TREC qrels or CSV, using the current names of its marks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

from tmviewer.evaluation.grades import parse_time
from tmviewer.evaluation.judgement_files import COLUMN_ALIASES, RECORD_TYPES, read_judgement_records
from tmviewer.evaluation.lists import GroundTruthList, NamedMark
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.evaluation.results import Evaluation
from tmviewer.evaluation.topics import Topic, build_topics
from tmviewer.evaluation.trec import QRELS_FILE, format_qrels_line
from tmviewer.storage.outputs import ProtectedFileError, check_output, write_output
from tmviewer.storage.spreadsheet import Cell, get_csv_kind, write_csv

# The leading columns that identify an exported list; a manually written table has fewer.
_FIXED_COLUMN_COUNT = 6


def export_qrels(
    ground_truth: GroundTruthList, resolver: NameResolver, path: Path, assessor: str = ""
) -> None:
    """Write the grades of `assessor`, or the adjudicated list, with classes expanded into pairs."""
    check_output(path, QRELS_FILE)
    _check_no_judgement_is_lost(ground_truth, resolver, path)
    _write_qrels_lines(_format_topics(build_topics(ground_truth, resolver, assessor)), path)


def export_evaluated_qrels(evaluation: Evaluation, path: Path) -> None:
    """Write the judgements that `evaluation` used, so that trec_eval reproduces its means."""
    check_output(path, QRELS_FILE)
    lines = _format_topics([result.topic for result in evaluation.queries])
    if path.is_file():
        with path.open(encoding="utf-8", errors="replace") as file:
            if not set(lines).issuperset(file):
                raise ProtectedFileError(path, "it has judgements that this evaluation lacks")
    _write_qrels_lines(lines, path)


def export_csv(ground_truth: GroundTruthList, resolver: NameResolver, path: Path) -> None:
    """Write the whole list: queries, judgements, adjudications and withdrawals."""
    check_output(path, get_csv_kind(list(COLUMN_ALIASES)[:_FIXED_COLUMN_COUNT]))
    _check_no_judgement_is_lost(ground_truth, resolver, path)
    write_csv(
        path, list(COLUMN_ALIASES), _iter_csv_rows(ground_truth, resolver), _FIXED_COLUMN_COUNT
    )


def _format_topics(topics: Sequence[Topic]) -> list[str]:
    return [
        format_qrels_line(topic.query.name, name, grade)
        for topic in topics
        for name, grade in sorted(topic.judgements.items())
    ]


def _write_qrels_lines(lines: Sequence[str], path: Path) -> None:
    with write_output(path, QRELS_FILE) as temporary_path:
        temporary_path.write_text("".join(lines), encoding="utf-8", newline="")


def _check_no_judgement_is_lost(
    ground_truth: GroundTruthList, resolver: NameResolver, path: Path
) -> None:
    """Raise `ProtectedFileError` if `path` has a record that the workspace lacks, or has older."""
    if not (path.is_file() and path.stat().st_size):
        return
    latest_times = _load_latest_times(resolver)
    # Qrels also list the pairs that follow from classes and from identical images.
    exported_pairs = {
        (topic.query.name, name)
        for topic in build_topics(ground_truth, resolver)
        for name in topic.judgements
    }
    get_digest = cache(lambda reference: (resolver.resolve_mark(reference) or reference).sha256)
    for record in read_judgement_records(path):
        query, mark = record.query, record.mark
        if mark is None or (not record.author and (query.name, mark.name) in exported_pairs):
            continue
        assessor = None if record.is_adjudication else record.author
        latest_time = latest_times.get((get_digest(query), get_digest(mark), assessor))
        if latest_time is None or latest_time < parse_time(record.time):
            raise ProtectedFileError(
                path, f"its line {record.line_number} is a judgement that this workspace lacks"
            )


def _load_latest_times(resolver: NameResolver) -> dict[tuple[str, str, str | None], datetime]:
    """Return the latest time in any list by (query, mark, assessor), tombstones included.

    The assessor is None for an adjudication, and "" for a judgement by anyone.
    """
    with resolver.work.begin_read() as db:
        rows = db.execute(
            "SELECT query, mark, author, time FROM judgements"
            " UNION SELECT query, mark, '', time FROM judgements"
            " UNION SELECT query, mark, NULL, time FROM adjudications"
        ).fetchall()
    return {row[:3]: parse_time(row[3]) for row in sorted(rows, key=lambda r: parse_time(r[3]))}


def _iter_csv_rows(ground_truth: GroundTruthList, resolver: NameResolver) -> Iterator[list[Cell]]:
    # (mark, is an adjudication, author, grade, time) by query.
    records: dict[str, list[tuple[NamedMark, bool, str, int | None, str]]] = defaultdict(list)
    for query, pairs in ground_truth.assessments.items():
        for sha256, judgements in pairs.items():
            for each in judgements:
                mark = NamedMark(sha256, each.name)
                records[query].append((mark, False, each.author, each.grade, each.time))
    for query, adjudications in ground_truth.adjudications.items():
        for sha256, each in adjudications.items():
            mark = NamedMark(sha256, each.name)
            records[query].append((mark, True, each.author, each.grade, each.time))
    for query, mark, author, time, is_adjudication in ground_truth.withdrawals:
        records[query].append((mark, is_adjudication, author, None, time))

    get_name = cache(lambda mark: resolver.get_names(mark)[0])
    for query, (name, class_name, author, time) in ground_truth.queries.items():
        query_name = get_name(NamedMark(query, name))
        yield [query_name, "", "", class_name, author, time, query, "", ""]
        for mark, is_adjudication, author, grade, time in sorted(
            records[query], key=lambda record: (get_name(record[0]), *record[1:3])
        ):
            kind = RECORD_TYPES[is_adjudication, grade is None]
            yield [query_name, get_name(mark), grade, "", author, time, query, mark.sha256, kind]
