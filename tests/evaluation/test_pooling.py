from tmviewer.evaluation.pooling import build_pool
from tmviewer.runtime.job import Job
from tmviewer.search.combination import list_available_measures
from tmviewer.search.query import load_file_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings


def test_pool_contains_top_marks_of_every_measure_in_stable_shuffled_order(
    collection, collection_directory
):
    query = load_file_query(collection, collection_directory / "trio.png")
    rankings = [
        [
            hit.sha256
            for hit in rank_filings(collection, query, SearchSettings(measure), Job()).get_top_hits(
                12
            )
            if hit.score > 0
        ]
        for measure in list_available_measures(collection)
    ]
    shallow, deep = (
        [mark.sha256 for mark in build_pool(collection, query, SearchSettings(), depth, Job())]
        for depth in (2, 20)
    )
    assert len(rankings) == 7
    assert set(shallow) == {sha256 for ranking in rankings for sha256 in ranking[1:3]}
    assert len(deep) == len(set(deep)) == 10
    assert all(deep != list(dict.fromkeys(ranking[1:])) for ranking in rankings)
    assert [sha256 for sha256 in deep if sha256 in shallow] == shallow
