"""Fixtures for concept search: the real model, and a fake that needs no extra."""

import hashlib

import numpy as np
import pytest

from tmviewer.index import model_pass
from tmviewer.measures.concept import extractor, scorer
from tmviewer.measures.concept.model import EMBEDDING_DIMENSIONS
from tmviewer.measures.concept.model_files import SIGLIP, WEIGHTS_FILE_NAME
from tmviewer.models import pretrained
from tmviewer.models.pretrained import download_model, find_model
from tmviewer.runtime.job import Job


@pytest.fixture(scope="session")
def real_model():
    """The model's directory. The first run downloads the model."""
    if SIGLIP.get_install_instruction():
        pytest.skip("needs the extra `concept`")
    return (find_model(SIGLIP) or download_model(SIGLIP, Job()))[WEIGHTS_FILE_NAME].parent


class FakeConceptModel:
    """Returns a deterministic random vector per input, and counts whole marks and devices."""

    def __init__(self, directory):
        self.directory = directory
        self.embedded_count = self.device_count = 0

    def generate_vector(self, data):
        seed = int.from_bytes(hashlib.sha256(data).digest())
        return np.random.default_rng(seed).normal(size=EMBEDDING_DIMENSIONS)

    def embed_pictures(self, _model, pictures, size_px=None):
        if size_px:
            self.device_count += len(pictures)
        else:
            self.embedded_count += len(pictures)
        return np.array([self.generate_vector(picture.pixels.tobytes()) for picture in pictures])

    def embed_texts(self, _model, texts):
        return np.array([self.generate_vector(text.encode()) for text in texts])

    def find_model(self, _model, directory=None):
        directory = directory or self.directory
        return directory and {WEIGHTS_FILE_NAME: directory / WEIGHTS_FILE_NAME}


@pytest.fixture
def fake_model(monkeypatch, tmp_path):
    model = FakeConceptModel(tmp_path / "model")
    monkeypatch.setattr(model_pass, "find_model", model.find_model)
    monkeypatch.setattr(pretrained, "find_model", model.find_model)
    monkeypatch.setattr(extractor, "embed_pictures", model.embed_pictures)
    monkeypatch.setattr(scorer, "embed_texts", model.embed_texts)
    monkeypatch.setattr(extractor.EmbeddingExtractor, "batch_size", 4)
    return model
