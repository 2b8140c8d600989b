"""Find other images of the same mark, and transfer a correction between them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from tmviewer.decomposition.edits import transforms
from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.model import Decomposition
from tmviewer.imaging.picture import MARGIN_PX, Picture
from tmviewer.imaging.thumbnail import decode_thumbnail
from tmviewer.index.collection import Collection
from tmviewer.measures.appearance.measure import AppearanceMeasure
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.job import Job
from tmviewer.search.query import QueryImage
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import CorrectionVersions

MAX_CANDIDATE_COUNT = 40
MAX_ASPECT_RATIO_ERROR = 0.04
# After blurring, no pixel of near-duplicates differs by more than this fraction of the ink's
# contrast. A maximum, not a mean, so that one changed letter is enough to reject a pair.
MAX_LOCAL_DIFFERENCE = 0.3
BLUR_SIGMA_PX = 3
MIN_CORRELATION = 0.9
_SETTINGS = SearchSettings(AppearanceMeasure.name, mirrored=False, rotated=False, corrections=False)


@dataclass(frozen=True, eq=False)
class NearDuplicate:
    """An image with the same mark as a query, at another size, margin, colour or compression."""

    sha256: str
    name: str
    picture: Picture
    versions: CorrectionVersions
    matrix: FloatArray
    """The affine transform, (2, 3), from the query's original pixels to this image's."""

    def transform_from_query(self, decomposition: Decomposition) -> Decomposition:
        return _transform_decomposition(decomposition, self.matrix)

    def transform_to_query(self, decomposition: Decomposition) -> Decomposition:
        inverse = np.asarray(cv2.invertAffineTransform(self.matrix), np.float64)
        return _transform_decomposition(decomposition, inverse)


def find_near_duplicates(
    collection: Collection, query: QueryImage, job: Job
) -> list[NearDuplicate]:
    """Search by appearance for the uncorrected `query`, and verify the best hits' pixels."""
    ranking = rank_filings(collection, query, _SETTINGS, job)
    hits = [ranking[index] for index in range(min(len(ranking), MAX_CANDIDATE_COUNT))]
    names = {hit.sha256: hit.name for hit in hits if hit.sha256 not in ("", query.sha256)}
    duplicates = []
    for sha256, name in names.items():
        job.raise_if_cancelled()
        picture = decode_thumbnail(collection.load_thumbnail(sha256))
        if (matrix := align_pictures(query.ink.picture, picture)) is not None:
            versions = corrections.load_versions(collection.work, sha256)
            duplicates.append(NearDuplicate(sha256, name, picture, versions, matrix))
    return duplicates


def reload_versions(collection: Collection, duplicates: list[NearDuplicate]) -> list[NearDuplicate]:
    return [
        replace(each, versions=corrections.load_versions(collection.work, each.sha256))
        for each in duplicates
    ]


def align_pictures(source: Picture, target: Picture) -> FloatArray | None:
    """Return the transform between the originals of two pictures of one mark, or else None."""
    source_size, target_size = (
        np.array(each.pixels.shape[1::-1]) - 2 * MARGIN_PX for each in (source, target)
    )
    factors = target_size / source_size
    if abs(factors[0] / factors[1] - 1) > MAX_ASPECT_RATIO_ERROR:
        return None
    first = _compute_ink_strength(source)
    second = np.asarray(cv2.resize(_compute_ink_strength(target), first.shape[::-1]))
    if cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] < MIN_CORRELATION:
        return None
    # The crops differ by up to a pixel of the smaller original, which a refinement removes.
    try:
        _, warp = cv2.findTransformECC(
            first, second, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE
        )
    except cv2.error:  # It did not converge.
        return None
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(second, warp, first.shape[::-1], flags=flags)
    if np.abs(first - aligned).max() > MAX_LOCAL_DIFFERENCE:
        return None
    corners = np.array([[0.0, 0], [1, 0], [0, 1]]) * first.shape[::-1]
    resize_factors = np.divide(target.pixels.shape[1::-1], first.shape[::-1])
    target_corners = (corners @ warp[:, :2].T + warp[:, 2] + 0.5) * resize_factors - 0.5
    coordinates = np.column_stack([source.to_original(corners), np.ones(3)])
    return np.asarray(np.linalg.solve(coordinates, target.to_original(target_corners)).T)


def _compute_ink_strength(picture: Picture) -> np.ndarray:
    """Return the blurred distance of each pixel from the background, scaled to [0, 1]."""
    distances = np.abs(picture.pixels - np.array(picture.background, np.float32)).max(axis=2)
    blurred = cv2.GaussianBlur(distances, (0, 0), BLUR_SIGMA_PX)
    return np.asarray(blurred / max(float(blurred.max()), 1), np.float32)


def _transform_decomposition(decomposition: Decomposition, matrix: FloatArray) -> Decomposition:
    draft = Draft(decomposition).with_all_selected()
    return transforms.transform_selection(draft, matrix).decomposition
