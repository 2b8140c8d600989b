import socket

import numpy as np
import pytest

from tmviewer.imaging.loading import read_picture
from tmviewer.index.sample import SAMPLE_DIRECTORY
from tmviewer.measures.concept.model import embed_pictures, embed_texts
from tmviewer.measures.concept.model_files import (
    CHECKSUM_TENSOR_NAME,
    SIGLIP,
    WEIGHTS_FILE_NAME,
)
from tmviewer.measures.geometry.vectors import normalise_rows
from tmviewer.models import pretrained
from tmviewer.models.pretrained import download_model, find_model
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError, Job

MOTIFS = {"a bird": "swift-plain", "a cloud": "icloud-plain", "a horse": "ferrari-plain"}


def embed_samples(model, *names):
    pictures = [read_picture((SAMPLE_DIRECTORY / f"{name}.png").read_bytes()) for name in names]
    return normalise_rows(embed_pictures(find_model(SIGLIP, model), pictures))


def test_text_is_nearest_to_described_image(real_model):
    similarities = (
        embed_texts(find_model(SIGLIP, real_model), list(MOTIFS))
        @ embed_samples(real_model, *MOTIFS.values()).T
    )
    assert similarities.argmax(axis=1).tolist() == [0, 1, 2]


def test_monochrome_logo_is_nearest_to_coloured_version(real_model):
    plain = embed_samples(real_model, "linux-plain", "postgresql-plain", "firefox-plain")
    coloured = embed_samples(real_model, "linux-tux", "postgresql", "firefox")
    assert (plain @ coloured.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_any_text_can_be_embedded(real_model):
    assert np.isfinite(
        embed_texts(find_model(SIGLIP, real_model), ["", "鷲 🦅 </s>", "eagle " * 500])
    ).all()


def test_cached_model_loads_without_network(real_model, tmp_path, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address: attempts.append(address))
    assert find_model(SIGLIP)[WEIGHTS_FILE_NAME].parent == real_model
    (tmp_path / "copy").symlink_to(real_model)  # A new path bypasses the encoder cache.
    assert len(embed_samples(tmp_path / "copy", "twitter")) == 1
    assert not attempts


def test_invalid_model_directory_raises_specific_error(real_model, tmp_path):
    from safetensors.numpy import save_file

    with pytest.raises(UserError, match="lacks config"):
        find_model(SIGLIP, tmp_path)
    for file in SIGLIP.files:
        (tmp_path / file.name).write_text("a pointer left by Git LFS")
    with pytest.raises(UserError, match="cannot be read"):
        find_model(SIGLIP, tmp_path)
    save_file({CHECKSUM_TENSOR_NAME: np.ones(768, np.float32)}, tmp_path / WEIGHTS_FILE_NAME)
    with pytest.raises(UserError, match="another model"):
        find_model(SIGLIP, tmp_path)


def test_download_reports_progress_and_is_cancellable(real_model, monkeypatch):
    def simulate_download(_model, _name, revision, tqdm_class):
        with tqdm_class(total=10**9, desc="file", name="of the client") as bar:
            for _ in range(5):
                bar.update(10**7)

    def record_progress(progress):
        reported_megabytes.append(progress.done)
        if len(reported_megabytes) == 2:
            job.cancel()

    monkeypatch.setattr("huggingface_hub.hf_hub_download", simulate_download)
    reported_megabytes, job = [], Job(record_progress)
    with pytest.raises(CancelledError):
        download_model(SIGLIP, job)
    assert reported_megabytes == [10, 20]


def test_missing_extra_error_includes_install_instructions(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r"packaging/run\.py concept"):
        find_model(SIGLIP)
