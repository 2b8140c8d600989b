"""With OCR enabled, every consumer sees the same text-aware decomposition."""

import json

import pytest

from tests.support import marks
from tmviewer.decomposition.model import Role
from tmviewer.decomposition.record import pack_decomposition
from tmviewer.index import text_variants
from tmviewer.index.base_features import DECOMPOSITIONS, list_all_extractors
from tmviewer.index.catalogue import to_text_variant_keys
from tmviewer.index.collection import Collection, update_indexes
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.features import compute_mark_key
from tmviewer.runtime.job import Job
from tmviewer.search.query import load_file_query

# A bar joins the letters to a star, so the classifier sees one region and takes it for a device.
IMAGE = marks.render_png(
    marks.make_star(200, 130, 110),
    marks.make_rectangle(200, 220, 10, 90),
    marks.make_rectangle(200, 265, 250, 8),
    marks.make_text(200, 288, "HELMET", 64),
)
SHA256 = marks.compute_sha256(IMAGE)


@pytest.fixture
def joined_collection(tmp_path, ocr_model_directory):
    marks.write_files(tmp_path / "joined", {"joined.png": IMAGE})
    with Collection.open(tmp_path / "joined") as collection:
        collection.model_passes["ocr"].enable_model(Job(), ocr_model_directory)
        update_indexes(collection, Job())
        yield collection


def load_shared_decomposition(collection):
    """Return the mark's decomposition, asserting that the index, overlay and query agree on it."""
    indexed = CatalogueFeatures(collection, collection.get_catalogue()).load_decomposition(0)
    query = load_file_query(collection, collection.directory / "joined.png")
    others = collection.load_decomposition(SHA256), query.decomposition
    assert [pack_decomposition(each) for each in others] == [pack_decomposition(indexed)] * 2
    return indexed


def get_roles(decomposition):
    return {figure.role for figure in decomposition.figures}


def count_passes(collection):
    updates = []
    update_indexes(collection, Job(updates.append))
    return sum(update.stage == text_variants.STAGE and not update.done for update in updates)


def test_ocr_separates_joined_letters_until_it_is_disabled(joined_collection):
    assert get_roles(load_shared_decomposition(joined_collection)) == {Role.FIGURE, Role.WORDS}
    assert not joined_collection.get_catalogue().is_corrected.any()
    joined_collection.model_passes["ocr"].disable_model()
    assert get_roles(load_shared_decomposition(joined_collection)) == {Role.FIGURE}


def test_pass_is_repeated_only_for_missing_records(joined_collection):
    assert count_passes(joined_collection) == 0
    variant_key = int(joined_collection.get_catalogue().mark_keys.values[0])
    joined_collection.index.features.get_log(DECOMPOSITIONS).delete_records([variant_key])
    assert count_passes(joined_collection) == 1
    assert Role.WORDS in get_roles(load_shared_decomposition(joined_collection))


def test_ocr_during_the_refresh_stores_what_the_separate_passes_store(joined_collection, tmp_path):
    def read_records(collection):
        image_key = compute_mark_key(SHA256)
        return [
            collection.index.features.find_record(extractor, key)
            for extractor in list_all_extractors()
            for key in (image_key, to_text_variant_keys(image_key))
        ]

    with Collection.open(joined_collection.directory, tmp_path / "other") as other:
        other.work.set_setting("ocr", joined_collection.work.get_setting("ocr"))
        other.refresh_index(Job(), defer_ocr=False)
        assert read_records(other) == read_records(joined_collection)


def test_correction_replaces_the_text_variant(joined_collection, run_cli, tmp_path):
    directory = joined_collection.directory
    record = json.loads(run_cli("describe", "--json", directory / "joined.png").stdout)
    record["figures"] = [record["figures"][0] | {"role": "frame"}]
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    run_cli("corrections", "import", directory, tmp_path / "in.jsonl")
    assert get_roles(load_shared_decomposition(joined_collection)) == {Role.FRAME}
    assert joined_collection.get_catalogue().is_corrected.all()


def test_describe_uses_the_model_once_it_is_downloaded(model_hub, run_cli, tmp_path):
    marks.write_files(tmp_path / "joined", {"joined.png": IMAGE})
    assert "words" not in run_cli("describe", tmp_path / "joined/joined.png").stdout.split()
    result = run_cli("index", tmp_path / "joined", "--ocr", "--no-refresh")
    assert result.exit_code == 0, result.output
    assert "words" in run_cli("describe", tmp_path / "joined/joined.png").stdout.split()


def test_concept_pass_covers_text_variants(joined_collection, fake_model):
    joined_collection.model_passes["concept"].enable_model(Job())
    update_indexes(joined_collection, Job())
    assert not joined_collection.list_model_warnings(joined_collection.get_catalogue())
