import numpy as np
import pytest

from tests.support import marks
from tests.support.layouts import (
    DEFAULT_SETTINGS,
    compute_layout_similarity,
    compute_mark_signatures,
    create_dot_mark,
    generate_grid,
    generate_ring,
)
from tmviewer.decomposition.layout_graph.graph import LayoutSettings
from tmviewer.index import feature_source
from tmviewer.index.collection import Collection
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.features import MarkData
from tmviewer.measures.layout import scorer, signature_index
from tmviewer.measures.layout.extractor import SignatureExtractor
from tmviewer.measures.layout.spectra import Signatures
from tmviewer.measures.options import MatchOptions
from tmviewer.measures.protocol import SearchContext
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.search.query import open_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction, CorrectionStatus, ReviewState

ROTATION_INVARIANT = LayoutSettings(rotation_invariant=True)


def draw_arrangement(positions, shape=marks.make_circle):
    return marks.render_png(*(shape(200 + 80 * x, 200 + 80 * y, 28) for x, y in positions))


def create_scorer(collection, positions, settings=DEFAULT_SETTINGS, job=None):
    mark = MarkData(None, create_dot_mark(positions))
    source = CatalogueFeatures(collection, collection.get_catalogue())
    context = SearchContext(mark, None, "", MatchOptions(layout=settings), source, job or Job())
    return scorer.LayoutScorer(context)


def find_matches(collection, positions, settings=DEFAULT_SETTINGS):
    """Return the names of the candidates that score above 0.8."""
    names, layout = collection.get_catalogue().names, create_scorer(collection, positions, settings)
    rows = layout.select_candidates(np.arange(len(names)), 5)
    return names[rows[layout.score_rows(rows).values > 0.8]].tolist()


def test_index_tracks_additions_corrections_and_removals(collection, collection_directory):
    assert find_matches(collection, generate_ring(6)) == []
    marks.write_files(collection_directory, {"ring.png": draw_arrangement(generate_ring(6))})
    collection.refresh_index(Job())
    assert find_matches(collection, generate_ring(6)) == ["ring.png"]

    correction = Correction(
        create_dot_mark(generate_ring(6)),
        ReviewState.CORRECTED,
        "annotator-a",
        "2020-01-01",
        "dots.png",
    )
    sha256 = marks.compute_sha256((collection_directory / "dots.png").read_bytes())
    corrections.update_versions(
        collection.work,
        [(sha256, lambda v: v.add_correction(correction, CorrectionStatus.APPLIED))],
    )
    assert find_matches(collection, generate_ring(6)) == ["dots.png", "ring.png"]
    assert find_matches(collection, generate_grid(3, 3)) == []

    (collection_directory / "ring.png").unlink()
    collection.refresh_index(Job())
    assert find_matches(collection, generate_ring(6)) == ["dots.png"]


def test_each_layout_setting_has_separate_index(collection):
    assert find_matches(collection, generate_grid(1, 3)) == []
    assert find_matches(collection, generate_grid(1, 3), ROTATION_INVARIANT) == ["bars.png"]
    assert find_matches(collection, generate_grid(3, 3), LayoutSettings(4)) == ["dots.png"]


def test_saved_postings_are_reused_and_corrupt_ones_are_rebuilt(collection):
    assert find_matches(collection, generate_grid(3, 3)) == ["dots.png"]
    (block,) = collection.workspace.index_directory.glob("derived/layout-*.npz")
    write_time = block.stat().st_mtime_ns
    with Collection.open(collection.directory) as reopened:
        assert find_matches(reopened, generate_grid(3, 3)) == ["dots.png"]
    assert block.stat().st_mtime_ns == write_time
    block.write_bytes(block.read_bytes()[:-100])
    with Collection.open(collection.directory) as reopened:
        assert find_matches(reopened, generate_grid(3, 3)) == ["dots.png"]


def test_cancelled_extraction_saves_partial_results(collection, monkeypatch):
    monkeypatch.setattr(feature_source, "COMPLETION_BATCH_SIZE", 4)
    job = Job(lambda progress: progress.done == 5 and job.cancel())
    with pytest.raises(CancelledError):
        create_scorer(collection, generate_grid(3, 3), ROTATION_INVARIANT, job)
    stages = []
    create_scorer(collection, generate_grid(3, 3), ROTATION_INVARIANT, Job(stages.append))
    assert 0 < stages[0].total <= 8


def test_multi_block_scores_equal_pairwise_scores(collection, monkeypatch):
    monkeypatch.setattr(signature_index, "MAX_MARKS_PER_BLOCK", 4)
    catalogue = collection.get_catalogue()
    rows = np.arange(len(catalogue))
    query = compute_mark_signatures(create_dot_mark(generate_grid(3, 1)))
    features = CatalogueFeatures(collection, catalogue).load_features(SignatureExtractor())
    hits = map(Signatures.from_bytes, features.read_rows(rows))
    expected = np.array([compute_layout_similarity(query, hit) for hit in hits], float)
    assert np.isnan(expected).any()
    scores = create_scorer(collection, generate_grid(3, 1)).score_rows(rows)
    np.testing.assert_equal(scores.values, expected)
    assert find_matches(collection, generate_grid(3, 1)) == ["bars.png"]


def test_similar_arrangement_of_same_shapes_ranks_higher(collection, collection_directory):
    olympic = [(-1, 0), (0, 0), (1, 0), (-0.5, 0.7), (0.5, 0.7)]
    spread = [(1.3 * x, 1.2 * y) for x, y in olympic]
    stars = draw_arrangement(olympic, marks.make_star)
    marks.write_files(
        collection_directory,
        {
            "like.png": draw_arrangement(spread),
            "five.png": draw_arrangement(generate_ring(5)),
            "stars.png": stars,
        },
    )
    collection.refresh_index(Job())
    query = open_query(collection, draw_arrangement(olympic), "query.png")

    def get_ranked_names(measure):
        return [
            hit.name
            for hit in rank_filings(collection, query, SearchSettings(measure), Job()).get_top_hits(
                20
            )
        ]

    assert set(get_ranked_names("layout")[:2]) == {"like.png", "stars.png"}
    combined = get_ranked_names("combined")
    assert combined.index("like.png") < combined.index("five.png")
