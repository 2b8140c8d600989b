"""Read the TREC run of another system, and evaluate it like a measure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import isnan
from pathlib import Path

import numpy as np

from tmviewer.evaluation.judgement_files import create_line_error, read_lines
from tmviewer.evaluation.lists import NamedMark
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.evaluation.results import Evaluation, score_topic
from tmviewer.evaluation.topics import Topic
from tmviewer.evaluation.trec import decode_name
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.resource_paths import VERSION

_RUN_FIELD_COUNT = 6


@dataclass(frozen=True)
class ImportedRun:
    name: str
    rankings: dict[str, list[str]]
    """The names of each query's hits, best first and without the query."""


def read_run(path: Path, resolver: NameResolver, label: str = "") -> ImportedRun:
    """Read `path` in trec_eval's order: by descending float32 score, then by descending id."""
    resolve_name = cache(lambda field: resolver.resolve_name(decode_name(field)))
    hits_by_query: dict[str, list[tuple[np.float32, str]]] = defaultdict(list)
    for line_number, line in enumerate(read_lines(path), 1):
        fields = line.split()
        if not fields or (fields[0].startswith("#") and fields[1:2] not in (["Q0"], ["0"])):
            continue
        if len(fields) != _RUN_FIELD_COUNT:
            reason = f"has {len(fields)} fields, not the six of “QUERY Q0 IMAGE RANK SCORE TAG”"
            raise create_line_error(path, line_number, reason)
        hits_by_query[fields[0]].append((_parse_score(path, line_number, fields[4]), fields[2]))
    rankings = {}
    for field, hits in hits_by_query.items():
        query = resolver.resolve_query(NamedMark("", decode_name(field)), path.parent)
        query_name = query.name if query else decode_name(field)
        names = dict.fromkeys(resolve_name(hit) for _, hit in sorted(hits, reverse=True))
        rankings[query_name] = [name for name in names if name != query_name]
    return ImportedRun(label or path.name, rankings)


def check_run_covers_topics(run: ImportedRun, topics: Sequence[Topic]) -> None:
    if not any(topic.relevant_names and topic.query.name in run.rankings for topic in topics):
        raise UserError(f"{run.name} has no hits for any query that has a relevant mark.")


def evaluate_run(run: ImportedRun, topics: Sequence[Topic], resolver: NameResolver) -> Evaluation:
    """Evaluate `run`. For a topic that it lacks, it has retrieved nothing."""
    measured_topics = [topic for topic in topics if topic.relevant_names]
    catalogue, results = resolver.catalogue, []
    for topic in measured_topics:
        names = run.rankings.get(topic.query.name, [])
        ranks = {name: rank for rank, name in enumerate(names, 1) if name in topic.judgements}
        results.append(score_topic(topic, catalogue, ranks, len(names)))
    return Evaluation(
        version=VERSION,
        time=resolver.work.get_attribution()[1],
        settings=None,
        correction_count=0,
        filing_count=len(catalogue),
        uncovered_count=0,
        queries=results,
        skipped_queries={},
        run_name=run.name,
    )


def _parse_score(path: Path, line_number: int, text: str) -> np.float32:
    try:
        with np.errstate(over="ignore"):
            score = np.float32(text)
        if not isnan(score):
            return score
    except ValueError:
        pass
    raise create_line_error(path, line_number, f"has the score {text[:40]!r}, which is no number")
