"""Fit resources/fitted/concept.npz, the whitenings, and code_titles.npz, the titles' embeddings.

    PYTHONPATH=packaging python -m training.fit_concept REGISTER

REGISTER is the benchmark's register, of which only distractors are used. Run it again after
changing the titles in resources/classifications, and fit_score_models.py after a new whitening.
"""

import sys
from collections.abc import Iterable
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np

from tmviewer.imaging.loading import read_picture
from tmviewer.measures.concept.extractor import DEVICE_EMBEDDINGS, EMBEDDINGS
from tmviewer.measures.concept.model import embed_texts
from tmviewer.measures.concept.model_files import SIGLIP
from tmviewer.measures.concept.scorer import CAPTION_TEMPLATE
from tmviewer.measures.concept.whitening import CONCEPT_TABLES_PATH
from tmviewer.measures.features import MarkData, ModelExtractor
from tmviewer.measures.geometry.vectors import normalise_rows
from tmviewer.measures.subject.titles import TITLE_EMBEDDINGS_PATH
from tmviewer.models.pretrained import ModelPaths, download_model, find_model
from tmviewer.register.classification import get_parent_code, load_shipped_classification
from tmviewer.register.fields import Field
from tmviewer.runtime.arrays import FloatArray, NamedArrays
from tmviewer.runtime.job import Job
from tmviewer.search.code_suggestions import CODED_FIELDS, is_depicted_code
from training.fit_appearance import list_distractors

DIMENSIONS = 384
# Multiples of the mean variance that are added to each variance, so that noise is not amplified.
# The devices' whitening refines that of whole marks, and its small sample needs more shrinkage.
WHOLE_SHRINKAGE, DEVICE_SHRINKAGE = 0.01, 1.0
DEVICE_IMAGE_COUNT = 432
# The Vienna categories of shapes, lettering and scripts.
ABSTRACT_CATEGORIES = ("26", "27", "28")


def embed_files(extractor: ModelExtractor, files: list[Path], model: ModelPaths) -> FloatArray:
    """Return the unit vectors of those `files` that have an embedding."""
    records = []
    for batch in batched(files, extractor.batch_size, strict=False):
        marks = [MarkData(partial(read_picture, file.read_bytes())) for file in batch]
        records += extractor.extract_records(marks, model)
    return normalise_rows(np.array([np.frombuffer(r, np.int8) for r in records if any(r)]))


def compute_whitening(rows: FloatArray, shrinkage: float) -> FloatArray:
    """Return the projection of `rows` onto their scaled principal axes."""
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    variances, axes = variances[-DIMENSIONS:], axes[:, -DIMENSIONS:]
    return np.asarray(axes / np.sqrt(variances + shrinkage * variances.mean()))


def list_leaf_titles(field: Field) -> dict[str, str]:
    """Return the titles of the most specific codes of `field`."""
    titles = load_shipped_classification(field).titles
    parents = set(map(get_parent_code, titles))
    return {code: title for code, title in titles.items() if code not in parents}


def embed_titles(model: ModelPaths, titles: Iterable[str]) -> FloatArray:
    captions = [CAPTION_TEMPLATE.format(title.lower()) for title in titles]
    return embed_texts(model, captions).astype(np.float16)


def write_title_embeddings(model: ModelPaths) -> None:
    abstract_titles = (
        title
        for code, title in list_leaf_titles(Field.VIENNA).items()
        if code.partition(".")[0] in ABSTRACT_CATEGORIES
    )
    arrays: NamedArrays = {"abstract embeddings": embed_titles(model, abstract_titles)}
    for field in CODED_FIELDS:
        titles = {c: title for c, title in list_leaf_titles(field).items() if is_depicted_code(c)}
        arrays[f"{field} codes"] = np.array(list(titles))
        arrays[f"{field} titles"] = np.array(list(titles.values()))
        divisions = (".".join(code.split(".")[:2]) for code in titles)
        get_title = load_shipped_classification(field).get_title
        arrays[f"{field} divisions"] = np.array(list(map(get_title, divisions)))
        arrays[f"{field} embeddings"] = embed_titles(model, titles.values())
    np.savez_compressed(TITLE_EMBEDDINGS_PATH, allow_pickle=False, **arrays)


def main(register: Path) -> None:
    model, files = find_model(SIGLIP) or download_model(SIGLIP, Job()), list_distractors(register)
    write_title_embeddings(model)
    marks = embed_files(EMBEDDINGS, files, model)
    devices = embed_files(DEVICE_EMBEDDINGS, files[:DEVICE_IMAGE_COUNT], model)
    projection = compute_whitening(marks, WHOLE_SHRINKAGE)
    refinement = compute_whitening(devices @ projection, DEVICE_SHRINKAGE)
    tables: NamedArrays = {
        f"{EMBEDDINGS.name} mean": marks.mean(axis=0),
        f"{EMBEDDINGS.name} projection": projection.astype(np.float16),
        f"{DEVICE_EMBEDDINGS.name} mean": devices.mean(axis=0),
        f"{DEVICE_EMBEDDINGS.name} projection": (projection @ refinement).astype(np.float16),
    }
    np.savez(CONCEPT_TABLES_PATH, allow_pickle=False, **tables)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
