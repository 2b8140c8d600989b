import shutil

import numpy as np
import pytest

from tests.support import marks
from tmviewer.decomposition.model import Decomposition
from tmviewer.index.collection import Collection, update_indexes
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.concept.extractor import EMBEDDINGS
from tmviewer.measures.concept.scorer import ConceptScorer
from tmviewer.measures.geometry.vectors import normalise_rows
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.search.combination import list_available_measures
from tmviewer.search.query import load_file_query
from tmviewer.search.retrieval import create_search_context, rank_by_description, rank_filings
from tmviewer.search.settings import SearchSettings
from tmviewer.workspace.corrections import update_versions
from tmviewer.workspace.versions import Correction, CorrectionStatus, ReviewState

MARK_COUNT = 11


def embed_all(collection):
    collection.model_passes["concept"].enable_model(Job())
    update_indexes(collection, Job(), scan_directory=False)


def embed_partially(collection):
    collection.model_passes["concept"].enable_model(Job())
    job = Job(
        lambda progress: progress.stage == EMBEDDINGS.stage and progress.done and job.cancel()
    )
    with pytest.raises(CancelledError):
        update_indexes(collection, job, scan_directory=False)


def search_hits(collection):
    query = load_file_query(collection, collection.directory / "trio.png")
    return rank_filings(collection, query, SearchSettings(), Job()).get_top_hits(20)


def assert_aligned(collection, fake_model):
    catalogue = collection.get_catalogue()
    features = CatalogueFeatures(collection, catalogue).load_features(EMBEDDINGS)
    vectors = [np.frombuffer(r, np.int8) for r in features.read_rows(np.arange(len(catalogue)))]
    pictures = (collection.load_picture(catalogue.get_sha256(row)) for row in range(len(catalogue)))
    expected = np.array(
        [fake_model.generate_vector(picture.pixels.tobytes()) for picture in pictures]
    )
    assert (normalise_rows(vectors) * normalise_rows(expected)).sum(axis=1).min() > 0.999


def test_concept_search_is_disabled_by_default(collection, fake_model):
    update_indexes(collection, Job(), scan_directory=False)
    assert not fake_model.embedded_count
    with pytest.raises(UserError, match="is off"):
        rank_by_description(collection, "a star", Job())


def test_each_mark_is_embedded_once(collection, fake_model):
    embed_all(collection)
    update_indexes(collection, Job(), scan_directory=False)
    search_hits(collection)
    assert fake_model.embedded_count == MARK_COUNT
    assert_aligned(collection, fake_model)


def test_outside_query_is_embedded_once(collection, fake_model, tmp_path):
    embed_all(collection)
    marks.write_files(tmp_path, {"new.png": marks.render_png(marks.make_star(200, 200, 150, 7))})
    for _ in range(2):
        query = load_file_query(collection, tmp_path / "new.png")
        rank_filings(collection, query, SearchSettings(), Job())
    assert fake_model.embedded_count == MARK_COUNT + 1


def test_partial_embedding_preserves_ranking_and_resumes(collection, fake_model):
    geometric = search_hits(collection)
    embed_partially(collection)
    assert 0 < fake_model.embedded_count < MARK_COUNT
    assert search_hits(collection) == geometric
    with pytest.raises(UserError, match="not read yet"):
        rank_by_description(collection, "a star", Job())
    with Collection.open(collection.directory) as other_process:
        update_indexes(other_process, Job(), scan_directory=False)
    assert fake_model.embedded_count == MARK_COUNT
    assert search_hits(collection) != geometric


def test_new_file_suspends_concept_search_until_embedded(collection, fake_model):
    embed_all(collection)
    search_hits(collection)
    marks.write_files(
        collection.directory, {"a-new.png": marks.render_png(marks.make_star(200, 200, 150, 7))}
    )
    collection.refresh_index(Job())
    assert "concept" not in list_available_measures(collection)
    update_indexes(collection, Job(), scan_directory=False)
    assert_aligned(collection, fake_model)
    assert len(search_hits(collection)) == MARK_COUNT + 2


def test_vectors_persist_after_rebuild_and_disable(collection, fake_model):
    embed_all(collection)
    collection.model_passes["concept"].disable_model()
    assert "concept" not in list_available_measures(collection)
    shutil.rmtree(collection.index.directory)
    collection.refresh_index(Job())
    embed_all(collection)
    assert fake_model.embedded_count == MARK_COUNT
    assert_aligned(collection, fake_model)


def test_corrupt_and_torn_records_are_recomputed(collection, fake_model):
    embed_all(collection)
    (file,) = collection.index.features.get_log(EMBEDDINGS).directory.glob("*.data")
    data = file.read_bytes()
    file.write_bytes(bytes(768) + data[768:-100])
    with Collection.open(collection.directory) as reopened:
        update_indexes(reopened, Job(), scan_directory=False)
        assert fake_model.embedded_count == MARK_COUNT + 2
        assert_aligned(reopened, fake_model)
        assert all(0 <= hit.score <= 1 for hit in search_hits(reopened))


def test_unreachable_marks_are_not_embedded_from_thumbnails(collection, fake_model):
    collection.directory.rename(collection.directory.with_name("away"))
    embed_all(collection)
    assert not fake_model.embedded_count


def test_missing_model_falls_back_to_geometry_with_reason(collection, fake_model):
    geometric = search_hits(collection)
    embed_all(collection)
    fake_model.directory = None
    with Collection.open(collection.directory) as reopened:
        update_indexes(reopened, Job(), scan_directory=False)
        assert search_hits(reopened) == geometric
        assert "not on this computer" in reopened.model_passes["concept"].get_unavailable_reason(
            reopened.get_catalogue()
        )


def compute_concept_evidence(collection, name):
    catalogue, job = collection.get_catalogue(), Job()
    query = load_file_query(collection, collection.directory / name)
    context = create_search_context(collection, catalogue, query, "", SearchSettings(), job)
    evidence = ConceptScorer(context).compute_evidence(np.arange(len(catalogue)))
    return {key: dict(zip(catalogue.names, row, strict=True)) for key, row in evidence.items()}


def test_correction_changes_only_device_evidence_without_another_pass(collection, fake_model):
    embed_all(collection)
    before = compute_concept_evidence(collection, "star.png")
    sha256 = marks.compute_sha256((collection.directory / "trio.png").read_bytes())
    first_figure = Decomposition(collection.load_decomposition(sha256).figures[:1])
    correction = Correction(
        first_figure, ReviewState.CORRECTED, "annotator", "2025-03-01T09:30Z", "trio.png"
    )
    update_versions(
        collection.work,
        [(sha256, lambda old: old.add_correction(correction, CorrectionStatus.APPLIED))],
    )
    assert "concept" in list_available_measures(collection)
    after = compute_concept_evidence(collection, "star.png")
    assert after["concept"] == before["concept"]
    assert abs(after["device concept"]["trio.png"] - before["device concept"]["trio.png"]) > 1e-4
    assert fake_model.embedded_count == MARK_COUNT
    as_query = compute_concept_evidence(collection, "trio.png")
    assert as_query["device concept"]["trio.png"] == pytest.approx(1, abs=1e-3)


def test_word_mark_has_no_device_evidence(collection, fake_model):
    embed_all(collection)
    evidence = compute_concept_evidence(collection, "star.png")
    assert np.isnan(evidence["device concept"]["words.png"])
    assert np.isfinite(evidence["concept"]["words.png"])


def test_real_model_retrieves_by_text_and_image(real_model, collection_directory, run_cli):
    assert run_cli("index", collection_directory, "--concept-model", real_model).exit_code == 0
    with Collection.open(collection_directory) as collection:
        assert (
            rank_by_description(collection, "a green hexagon", Job())[0].name == "more/hexagon.png"
        )
        assert rank_by_description(collection, "a grid of dots", Job())[0].name == "dots.png"
    query = collection_directory.parent / "query.png"
    query.write_bytes(marks.render_png(marks.make_star(200, 200, 150, colour="blue")))
    result = run_cli(
        "search", collection_directory, query, "--measure=concept", "--top=1", "--format=trec"
    )
    assert "star" in result.stdout
