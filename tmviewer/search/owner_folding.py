"""Fold the near-identical marks of one owner among the top hits."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

from tmviewer.imaging.thumbnail import decode_thumbnail
from tmviewer.index.collection import Collection
from tmviewer.register.values import fold_text, normalize_owner
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.errors import UserError
from tmviewer.search.grouping import GroupedRanking

# Several screens of results. Each costs a query, and some a thumbnail.
MAX_FOLDED_GROUPS = 100
# Beyond this, the filings of one image stay one group without their particulars being read.
MAX_FILINGS_PER_GROUP = 50
SIGNATURE_SIDE_PX = 32
# Rescaled, recompressed and recoloured copies exceed this. Folding too little costs only a tile.
MIN_INK_CORRELATION = 0.93


@dataclass(frozen=True)
class _Filing:
    position: int
    sha256: str
    wordings: frozenset[str]


def fold_by_owner[T: GroupedRanking](collection: Collection, groups: T) -> T:
    """Regroup the top hits so that a group has one owner, and the same wording and appearance.

    Filings without an owner are grouped only if they have the same image.
    """
    ranking, catalogue = groups.ranking, groups.ranking.catalogue
    if not catalogue.register.revision:
        return groups
    positions = sorted(
        position
        for index in range(min(len(groups), MAX_FOLDED_GROUPS))
        if len(members := groups.get_positions(index)) <= MAX_FILINGS_PER_GROUP
        for position in members
    )
    get_signature = cache(partial(_compute_signature, collection))
    heads_by_owners: dict[frozenset[str], list[_Filing]] = defaultdict(list)
    head_by_position = {}
    for position in positions:
        row = int(ranking.rows[position])
        records = catalogue.register.load_particulars(row)
        owners = frozenset(normalize_owner(record.owner) for record in records) - {""}
        wordings = frozenset(fold_text(record.name) for record in records) - {""}
        filing, heads = (
            _Filing(position, catalogue.get_sha256(row), wordings),
            heads_by_owners[owners],
        )
        matches = (
            head
            for head in heads
            if (filing.sha256 and filing.sha256 == head.sha256)
            or (owners and _is_near_identical(head, filing, get_signature))
        )
        if (head := next(matches, filing)) is filing:
            heads.append(filing)
        head_by_position[position] = head.position
    return groups.merge_groups(head_by_position)


def _is_near_identical(
    first: _Filing, second: _Filing, get_signature: Callable[[str], FloatArray]
) -> bool:
    if first.wordings != second.wordings:
        return False
    if not (first.sha256 and second.sha256):
        return first.sha256 == second.sha256
    return bool(get_signature(first.sha256) @ get_signature(second.sha256) >= MIN_INK_CORRELATION)


def _compute_signature(collection: Collection, sha256: str) -> FloatArray:
    """Return the mark's contrast with its background as a centred unit vector; zero if absent."""
    try:
        picture = decode_thumbnail(collection.load_thumbnail(sha256))
    except UserError:
        return np.zeros(SIGNATURE_SIDE_PX**2, np.float32)
    contrast = np.abs(picture.pixels - np.array(picture.background, np.float32)).max(axis=2)
    size = SIGNATURE_SIDE_PX, SIGNATURE_SIDE_PX
    pixels = cv2.resize(contrast, size, interpolation=cv2.INTER_AREA).ravel()
    signature = pixels - pixels.mean()
    return np.asarray(signature / (np.linalg.norm(signature) + 1e-6), np.float32)
