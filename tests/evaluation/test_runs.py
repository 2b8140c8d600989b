import pytest

from tmviewer.evaluation.lists import GroundTruthList, ListedQuery, NamedMark
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.evaluation.runs import evaluate_topics, export_run
from tmviewer.evaluation.topics import Topic, build_topics
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.search.settings import SearchSettings


def get_named_mark(collection, name):
    catalogue = collection.get_catalogue()
    return NamedMark(catalogue.get_sha256(catalogue.find_row(name)), name)


def test_other_filings_of_query_are_relevant(collection):
    sha256, name = get_named_mark(collection, "star.png")
    ground_truth = GroundTruthList("key", "list", {sha256: ListedQuery(name, "", "", "")})
    topics = build_topics(ground_truth, NameResolver(collection, collection.get_catalogue()))
    (result,) = evaluate_topics(collection, topics, SearchSettings(), Job()).queries
    assert [mark.name for mark in result.relevant_marks] == ["more/star-copy.png"]
    assert result.metrics["nearest"] == 1


def test_unindexed_query_is_skipped_with_reason(collection):
    queries = get_named_mark(collection, "trio.png"), NamedMark("ff" * 32, "broken.png")
    topics = [Topic(query, {"dots.png": True}) for query in queries]
    evaluation = evaluate_topics(collection, topics, SearchSettings(), Job())
    assert "unreadable" in evaluation.skipped_queries["broken.png"]


def test_cancelled_run_stops_and_writes_no_file(collection, tmp_path):
    topics = [Topic(get_named_mark(collection, "trio.png"), {"dots.png": True})] * 1000
    reports = []

    def cancel_after_one(progress):
        reports.append((progress.done, progress.total))
        if progress.done:
            job.cancel()

    job = Job(cancel_after_one)
    (tmp_path / "out").mkdir()
    with pytest.raises(CancelledError):
        export_run(collection, topics, SearchSettings(), job, tmp_path / "out" / "a.run")
    assert reports == [(0, 1000), (1, 1000)]
    assert not list((tmp_path / "out").iterdir())
