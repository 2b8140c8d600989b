"""What a mark depicts, as probabilities over the titles of a classification of designs."""

__lazy_modules__ = ["scipy.special"]

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import softmax

from tmviewer.measures.geometry.vectors import normalise_rows
from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.runtime.resource_paths import RESOURCES

TITLE_EMBEDDINGS_PATH = RESOURCES / "fitted" / "code_titles.npz"
SUBJECT_CLASSIFIER_PATH = RESOURCES / "fitted" / "subject_classifier.onnx"
TITLE_LOGIT_SCALE = 100
PROFILE_CLASSIFICATION = "vienna"
MIN_NAMED_PROBABILITY = 0.2


@dataclass(frozen=True, eq=False)
class Subjects:
    """The most specific codes of a classification that depict something."""

    codes: list[str]
    titles: list[str]
    division_titles: list[str]
    """The title of the division that each code belongs to."""
    vectors: FloatArray
    """SigLIP's unit embeddings of `titles`, followed by those of titles for shapes and letters."""

    def compute_probabilities(self, embeddings: FloatArray | IntArray) -> FloatArray:
        """Return each code's probability for SigLIP `embeddings`; near 0 if none is depicted."""
        logits = TITLE_LOGIT_SCALE * normalise_rows(embeddings) @ self.vectors.T
        return np.asarray(softmax(logits, axis=-1)[..., : len(self.codes)])


@cache
def load_subjects(classification: str = PROFILE_CLASSIFICATION) -> Subjects:
    """Load the table that packaging/training/fit_concept.py computes with the text model."""
    with np.load(TITLE_EMBEDDINGS_PATH) as stored:
        codes, titles, division_titles = (
            stored[f"{classification} {part}"].tolist() for part in ("codes", "titles", "divisions")
        )
        embeddings = [stored[f"{part} embeddings"] for part in (classification, "abstract")]
    return Subjects(codes, titles, division_titles, normalise_rows(np.vstack(embeddings)))


def to_profiles(probabilities: FloatArray) -> FloatArray:
    """Return vectors whose dot product, in [0, 1], is the overlap of two marks' subjects.

    It is the Bhattacharyya coefficient without the `probabilities` at or below chance.
    """
    chance = np.float32(1 / probabilities.shape[-1])
    return np.asarray(np.maximum(np.sqrt(probabilities) - np.sqrt(chance), 0))


def describe_common_subject(probabilities: FloatArray) -> str:
    """Return a clause on a code, or else a division, that is probable in all rows; else ""."""
    subjects = load_subjects()
    for titles in subjects.titles, subjects.division_titles:
        names, indices = np.unique(titles, return_inverse=True)
        common = np.min([np.bincount(indices, row) for row in probabilities], axis=0)
        if common.max() >= MIN_NAMED_PROBABILITY:
            return f"both evoke “{names[common.argmax()]}”"
    return ""
