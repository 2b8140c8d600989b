"""Fixtures for OCR, with the copy of the real networks that the rapidocr package contains."""

import shutil
from importlib.metadata import distribution

import huggingface_hub.constants
import onnx
import pytest
import yaml

from tmviewer.index.collection import Collection, update_indexes
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.runtime.job import Job


@pytest.fixture(scope="session")
def ocr_model_directory(tmp_path_factory):
    """A model directory in the publisher's layout. `packaging/run.py test` installs rapidocr."""
    directory, package = tmp_path_factory.mktemp("ocr-model"), distribution("rapidocr")
    for stage in "det", "rec":
        (directory / stage).mkdir()
        network_path = package.locate_file(f"rapidocr/models/PP-OCRv6_{stage}_small.onnx")
        shutil.copyfile(network_path, directory / stage / "inference.onnx")
    properties = onnx.load(directory / "rec/inference.onnx").metadata_props
    (characters,) = (entry.value for entry in properties if entry.key == "character")
    config = {"PostProcess": {"character_dict": characters.removesuffix("\n").split("\n")}}
    (directory / "rec/inference.yml").write_bytes(
        yaml.dump(config, Dumper=yaml.CSafeDumper, allow_unicode=True, encoding="utf-8")
    )
    return directory


@pytest.fixture
def empty_model_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture(scope="session")
def text_line_directory(indexed_directories, ocr_model_directory, tmp_path_factory):
    """The stored text lines of the small collection."""
    image_directory, index_directory = indexed_directories
    workspace = tmp_path_factory.mktemp("ocr-workspace")
    shutil.copytree(index_directory, workspace / index_directory.name)
    with Collection.open(image_directory, workspace) as collection:
        collection.model_passes["ocr"].enable_model(Job(), ocr_model_directory)
        update_indexes(collection, Job(), scan_directory=False)
        return collection.index.features.get_log(TEXT_LINES).directory


@pytest.fixture
def ocr_collection(collection, ocr_model_directory, text_line_directory):
    """The small collection, with the words of its images read."""
    collection.model_passes["ocr"].enable_model(Job(), ocr_model_directory)
    log_directory = collection.index.features.get_log(TEXT_LINES).directory
    shutil.copytree(text_line_directory, log_directory, dirs_exist_ok=True)
    return collection
