"""The files of the OCR model."""

__lazy_modules__ = ["tmviewer.decomposition.ocr.networks"]

from functools import lru_cache
from pathlib import Path

from tmviewer.decomposition.ocr.networks import OcrNetworks, load_networks
from tmviewer.models.pretrained import ModelFile, ModelPaths, PretrainedModel

_DETECTOR = "PaddlePaddle/PP-OCRv6_small_det_onnx", "28fe5895c24fd108c19eb3e8479f4ab385fbfc62"
_RECOGNISER = "PaddlePaddle/PP-OCRv6_small_rec_onnx", "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
# In the order of the parameters of `load_networks`.
_FILES = (
    ModelFile(
        "det/inference.onnx",
        *_DETECTOR,
        "d73e0058b7a8086bbd57f3d10b8bcd4ff95363f67e06e2762b5e814fe9c9410e",
    ),
    ModelFile(
        "rec/inference.onnx",
        *_RECOGNISER,
        "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634",
    ),
    ModelFile(
        "rec/inference.yml",
        *_RECOGNISER,
        "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1",
    ),
)


def get_networks(paths: ModelPaths) -> OcrNetworks:
    """Return the loaded model. Raise `UserError` if its files are missing or damaged."""
    files = tuple(paths[file.relative_path] for file in _FILES)
    return _load_cached(files, tuple(map(_get_modification_time, files)))


@lru_cache(maxsize=1)
def _load_cached(files: tuple[Path, ...], _modification_times: object) -> OcrNetworks:
    return load_networks(*files)


def _get_modification_time(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _validate_files(paths: ModelPaths) -> None:
    get_networks(paths)


PP_OCR = PretrainedModel(
    name="ocr",
    title="PP-OCRv6 small",
    purpose="Reading the words in images",
    files=_FILES,
    download_megabytes=31,
    validate_files=_validate_files,
)
