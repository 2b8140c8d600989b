"""The stored feature of the subject measure."""

__lazy_modules__ = ["tmviewer.measures.subject.classifier"]

import hashlib
from functools import cache

import numpy as np

from tmviewer.measures.features import MarkData, MarkExtractor
from tmviewer.measures.geometry.extractors import get_description
from tmviewer.measures.geometry.vectors import DESCRIPTION_VERSION
from tmviewer.measures.subject.classifier import classify_mark
from tmviewer.measures.subject.titles import SUBJECT_CLASSIFIER_PATH, to_profiles
from tmviewer.runtime.arrays import RecordArray

ENTRY_COUNT = 24
PROFILE_SCALE = 255
PROFILE_DTYPE = np.dtype([("indices", "<u2", ENTRY_COUNT), ("values", "u1", ENTRY_COUNT)])
"""The largest entries of a mark's profile, multiplied by `PROFILE_SCALE`."""


class ProfileExtractor(MarkExtractor):
    """Stores one `PROFILE_DTYPE` record."""

    name = "subjects"

    def get_version(self) -> str:
        return f"{DESCRIPTION_VERSION}-{_compute_classifier_digest()}"

    def extract_record(self, mark: MarkData) -> bytes:
        return extract_profile(mark).tobytes()


def extract_profile(mark: MarkData) -> RecordArray:
    profile = to_profiles(classify_mark(get_description(mark)))
    indices = np.argsort(-profile, kind="stable")[:ENTRY_COUNT]
    return np.array((indices, np.rint(profile[indices] * PROFILE_SCALE)), PROFILE_DTYPE)


@cache
def _compute_classifier_digest() -> str:
    return hashlib.sha256(SUBJECT_CLASSIFIER_PATH.read_bytes()).hexdigest()[:16]


PROFILES = ProfileExtractor()
