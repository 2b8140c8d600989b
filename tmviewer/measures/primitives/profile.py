"""A short vector of a mark's primitives, by which candidates are found without their pixels."""

__lazy_modules__ = ["tmviewer.measures.geometry.records", "tmviewer.measures.geometry.prototypes"]

import numpy as np

from tmviewer.measures.features import MarkData, MarkExtractor
from tmviewer.measures.geometry.extractors import get_description
from tmviewer.measures.geometry.prototypes import NO_PROTOTYPE
from tmviewer.measures.geometry.records import UINT8_MAX, unpack_details
from tmviewer.measures.geometry.vectors import (
    Exclusion,
    compute_description_fingerprint,
    normalise_rows,
)
from tmviewer.runtime.arrays import FloatArray

# Raising similarities to this power leaves a figure close to the prototypes of its own kind only.
SIMILARITY_EXPONENT = 4
# A figure is nested if its centre is within this fraction of a larger figure's perimeter from that
# figure's centre: about half of its half-width.
MAX_NESTED_OFFSET_RATIO = 1 / 16


def compute_profile(mark: MarkData) -> FloatArray:
    """Return the weight of each prototype among the outer figures, then among the nested ones.

    Words are left out. The length is 1 for a mark of primitives, and less for one with drawings.
    """
    figures = unpack_details([get_description(mark).details]).figures
    figures = figures[figures["ignored_as"] != Exclusion.WORDS]
    weights, sizes, centres = np.split(figures["geometry"], [1, 2], axis=1)
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    is_nested = ((distances < MAX_NESTED_OFFSET_RATIO * sizes.T) & (sizes < sizes.T)).any(axis=1)
    is_primitive = figures["prototype"] != NO_PROTOTYPE
    memberships = weights * (figures["to_prototypes"] / UINT8_MAX) ** SIMILARITY_EXPONENT
    profile = [memberships[is_primitive & mask].sum(axis=0) for mask in (~is_nested, is_nested)]
    primitive_share = weights[is_primitive].sum() / max(float(weights.sum()), 1e-9)
    return np.asarray(normalise_rows(np.concatenate(profile)) * primitive_share)


class ProfileExtractor(MarkExtractor):
    """Stores `compute_profile`, scaled to unsigned bytes."""

    name = "primitive-profile"

    def get_version(self) -> str:
        return f"1-{compute_description_fingerprint()}"

    def extract_record(self, mark: MarkData) -> bytes:
        return np.rint(compute_profile(mark) * UINT8_MAX).astype(np.uint8).tobytes()


PROFILES = ProfileExtractor()
