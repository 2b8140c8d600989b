import shutil

import pytest

from tests.support import marks
from tmviewer.examination.search_log import SearchRecord, add_attribution
from tmviewer.index import feature_store
from tmviewer.index.collection import Collection, update_indexes
from tmviewer.measures.wording.extractor import TEXT_LINES, TextLineExtractor
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.search.query import load_file_query
from tmviewer.search.request import SearchRequest
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings


def list_pass_totals(collection):
    """Update the indexes, and return the totals that the OCR pass reported."""
    updates = []
    update_indexes(collection, Job(updates.append))
    return {update.total for update in updates if update.stage == TEXT_LINES.stage}


def test_interrupted_pass_is_reported_and_resumes(collection, ocr_model_directory, monkeypatch):
    monkeypatch.setattr(TextLineExtractor, "batch_size", 4)
    collection.model_passes["ocr"].enable_model(Job(), ocr_model_directory)

    def cancel_midway(progress):
        if progress.stage == TEXT_LINES.stage and progress.done:
            raise CancelledError

    with pytest.raises(CancelledError):
        update_indexes(collection, Job(cancel_midway))
    query = load_file_query(collection, collection.directory / "words.png")
    ranking = rank_filings(collection, query, SearchSettings(), Job())
    search = add_attribution(collection.work, SearchRecord.from_ranking(SearchRequest(), ranking))
    assert " of 12 images have been read" in dict(search.get_labelled_values())["Coverage"]
    assert list_pass_totals(collection) == {7}
    assert rank_filings(collection, query, SearchSettings(), Job()).warnings == ()


def test_new_detector_version_does_not_repeat_the_pass(ocr_collection, monkeypatch):
    monkeypatch.setattr(feature_store, "get_detector_version", lambda: "next")
    store = feature_store.FeatureStore(ocr_collection.workspace.index_directory)
    store.remove_stale_versions()
    assert len(store.load_snapshot(TEXT_LINES)) == 11


def test_model_that_is_deleted_while_in_use_is_reported(collection, ocr_model_directory, tmp_path):
    model_pass = collection.model_passes["ocr"]
    model_pass.enable_model(Job(), shutil.copytree(ocr_model_directory, tmp_path / "model"))
    assert load_file_query(collection, collection.directory / "trio-words.png").text_lines
    shutil.rmtree(tmp_path / "model")
    assert not load_file_query(collection, collection.directory / "words.png").text_lines
    assert "it lacks" in model_pass.get_unavailable_reason(collection.get_catalogue())


def test_options_persist_and_only_new_images_are_read(
    collection_directory, ocr_model_directory, run_cli
):
    result = run_cli("index", collection_directory, "--ocr-model", ocr_model_directory)
    assert "Warning" not in result.stderr
    for name, expected_totals in ("alpha", {1}), ("omega", set()):
        image = marks.render_png(marks.make_text(200, 200, name))
        marks.write_files(collection_directory, {f"{name}.png": image})
        with Collection.open(collection_directory) as collection:
            assert list_pass_totals(collection) == expected_totals
        run_cli("index", collection_directory, "--no-ocr")


@pytest.mark.parametrize("name", ["det/inference.onnx", "rec/inference.onnx", "rec/inference.yml"])
@pytest.mark.parametrize("damage", ["truncated", "empty", "missing"])
def test_damaged_model_gives_one_line_and_search_works(
    collection_directory, ocr_model_directory, run_cli, tmp_path, capfd, name, damage
):
    copy = shutil.copytree(ocr_model_directory, tmp_path / "model")
    run_cli("index", collection_directory, "--ocr-model", copy, "--no-refresh")
    if damage == "missing":
        (copy / name).unlink()
    else:
        (copy / name).write_bytes((copy / name).read_bytes()[: 5000 * (damage == "truncated")])
    result = run_cli("search", collection_directory, collection_directory / "words.png")
    (warning,) = (line for line in result.stderr.splitlines() if "inference" in line)
    assert name in warning.replace("\\", "/")
    assert result.exit_code == 0
    assert "trio-words.png" in result.stdout
    assert not capfd.readouterr().err
