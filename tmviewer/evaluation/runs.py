"""Search for every query of a list and locate the relevant filings in the rankings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from tmviewer.evaluation.imported_runs import check_run_covers_topics, evaluate_run, read_run
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.evaluation.results import Evaluation, QueryResult, score_topic
from tmviewer.evaluation.topics import Topic
from tmviewer.evaluation.trec import RUN_FILE, format_run_lines
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.index.image_store import UnknownMarkError
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.runtime.parallel import THREAD_COUNT
from tmviewer.runtime.resource_paths import VERSION
from tmviewer.search.combination import SEARCH_MEASURES, check_measure_available
from tmviewer.search.query import load_file_query, load_mark_query
from tmviewer.search.ranking import Ranking
from tmviewer.search.retrieval import InapplicableMeasureError, rank_filings
from tmviewer.search.settings import SearchSettings
from tmviewer.storage.outputs import write_output
from tmviewer.workspace import corrections

# The TREC convention. A run extends to the last relevant filing, so every metric can be verified.
MIN_RUN_DEPTH = 1000


class _TopicOutcome(NamedTuple):
    result: QueryResult | None
    skip_reason: str = ""
    run_text: str = ""


def evaluate_topics(
    collection: Collection,
    topics: Sequence[Topic],
    settings: SearchSettings,
    job: Job,
    run_file: TextIO | None = None,
) -> Evaluation:
    """Evaluate the search without relevance feedback, and write its rankings to `run_file`."""
    catalogue = collection.get_catalogue(corrected=settings.corrections)
    applied_corrections = (
        corrections.get_applied_digests(collection.work) if settings.corrections else {}
    )
    query_hashes = {topic.query.sha256 for topic in topics}
    evaluate_topic = partial(
        _evaluate_topic,
        collection,
        catalogue,
        settings,
        job.create_silent_child(),
        run_file is not None,
    )
    results, skipped_queries = [], {}
    stage = f"Evaluating {settings.measure}"
    job.report_progress(stage, 0, len(topics))
    # Searches release the GIL for most of their time.
    with ThreadPoolExecutor(THREAD_COUNT, "evaluation") as executor:
        outcomes = executor.map(evaluate_topic, topics)
        try:
            for done_count, (topic, outcome) in enumerate(zip(topics, outcomes, strict=True), 1):
                if outcome.result:
                    results.append(outcome.result)
                else:
                    skipped_queries[topic.query.name] = outcome.skip_reason
                if run_file:
                    run_file.write(outcome.run_text)
                job.report_progress(stage, done_count, len(topics))
        finally:
            executor.shutdown(cancel_futures=True)
    if not results:
        reasons = [f"{name}: {reason}" for name, reason in list(skipped_queries.items())[:3]]
        raise UserError(f"No query can be measured ({'; '.join(reasons) or 'the list has none'}).")
    return Evaluation(
        version=VERSION,
        time=collection.work.get_attribution()[1],
        settings=settings,
        correction_count=sum(
            mark in query_hashes or len(catalogue.find_rows(mark)) > 0
            for mark in applied_corrections
        ),
        filing_count=len(catalogue),
        uncovered_count=catalogue.pending_count + catalogue.unreadable_count,
        queries=results,
        skipped_queries=skipped_queries,
    )


def export_run(
    collection: Collection, topics: Sequence[Topic], settings: SearchSettings, job: Job, path: Path
) -> Evaluation:
    """Evaluate `topics` and save the rankings to `path` as a TREC run."""
    with (
        write_output(path, RUN_FILE) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as run_file,
    ):
        return evaluate_topics(collection, topics, settings, job, run_file)


def evaluate_systems(
    collection: Collection,
    topics: Sequence[Topic],
    all_settings: Sequence[SearchSettings],
    imported_run_paths: Sequence[Path],
    job: Job,
    output_paths: Sequence[Path] = (),
) -> list[Evaluation]:
    """Evaluate each of `all_settings`, and then each imported run on the same queries.

    `output_paths` is empty, or has the path of the TREC run to write for each of `all_settings`.
    """
    if not (all_settings or imported_run_paths):
        raise UserError("Choose at least one measure to evaluate.")
    # Invalid input must fail before any long evaluation.
    for settings in all_settings:
        check_measure_available(collection, settings.measure)
    resolver = NameResolver(collection, collection.get_catalogue())
    labels = [*SEARCH_MEASURES, *(path.name for path in imported_run_paths)]
    imported_runs = [
        read_run(path, resolver, str(path.absolute()) if labels.count(path.name) > 1 else "")
        for path in imported_run_paths
    ]
    for run in imported_runs:
        check_run_covers_topics(run, topics)
    evaluations = [
        export_run(collection, topics, settings, job, path)
        if path
        else evaluate_topics(collection, topics, settings, job)
        for settings, path in zip(all_settings, output_paths or repeat(None), strict=False)
    ]
    measured_topics = [result.topic for result in evaluations[0].queries] if evaluations else topics
    return evaluations + [evaluate_run(run, measured_topics, resolver) for run in imported_runs]


def _score_ranking(topic: Topic, ranking: Ranking) -> QueryResult:
    catalogue = ranking.catalogue
    query_row = catalogue.find_row(topic.query.name)
    rows = ranking.rows if query_row is None else ranking.rows[ranking.rows != query_row]
    judged_rows = [row for row in map(catalogue.find_row, topic.judgements) if row is not None]
    indices = np.flatnonzero(np.isin(rows, judged_rows)).tolist()
    judged_ranks = {catalogue.names[rows[index]]: index + 1 for index in indices}
    return score_topic(topic, catalogue, judged_ranks, len(rows))


def _evaluate_topic(
    collection: Collection,
    catalogue: Catalogue,
    settings: SearchSettings,
    job: Job,
    include_run: bool,
    topic: Topic,
) -> _TopicOutcome:
    job.raise_if_cancelled()
    sha256, name = topic.query
    if not topic.relevant_names:
        return _TopicOutcome(None, "no mark is relevant to it")
    if not (sha256 or topic.image_path):
        return _TopicOutcome(None, "its name matches no mark")
    query, wording = None, ""
    try:
        if topic.query.is_word_only:
            wording = "".join(record.name for record in catalogue.get_particulars(name, "")[:1])
        elif topic.image_path:
            query = load_file_query(collection, topic.image_path, corrected=settings.corrections)
        else:
            query = load_mark_query(collection, sha256, name, corrected=settings.corrections)
    except UnknownMarkError:
        return _TopicOutcome(None, "it is absent, unreadable or not indexed yet")
    except UserError as error:
        return _TopicOutcome(None, f"it cannot be read ({error})")
    try:
        ranking = rank_filings(
            collection, query, settings, job, wording=wording, snapshot=catalogue
        )
    except InapplicableMeasureError:
        return _TopicOutcome(None, f"it has nothing that the {settings.measure} measure compares")
    result = _score_ranking(topic, ranking)
    if not include_run:
        return _TopicOutcome(result)
    depth = max(MIN_RUN_DEPTH, int(result.relevant_ranks.ranks[-1])) + 1
    hits = zip(catalogue.names[ranking.rows[:depth]], ranking.scores[:depth], strict=True)
    return _TopicOutcome(
        result, run_text="".join(format_run_lines(name, (hit for hit in hits if hit[0] != name)))
    )
