"""The result of a search."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tmviewer.index.catalogue import Catalogue
from tmviewer.measures.protocol import MatchTag
from tmviewer.measures.registry import MEASURES
from tmviewer.runtime.arrays import FloatArray, IntArray

MATCH_SOURCES = ("", *(measure.name for measure in MEASURES))


@dataclass(frozen=True)
class Hit:
    """A logged search stores its hits by position, so a new field goes last, with a default."""

    name: str
    sha256: str
    """Empty for a filing without an image."""
    score: float
    mirrored: bool
    rotated: bool
    partial: bool
    matched_by: str = ""
    """The measure that contributed most; empty if no measure ranked the hit."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """Filings, best first."""

    catalogue: Catalogue
    rows: IntArray
    scores: FloatArray
    tags: IntArray
    matched_by: IntArray
    """For each hit, an index into `MATCH_SOURCES`."""
    warnings: tuple[str, ...] = ()
    """What the enabled models had not covered when the search began."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: int) -> Hit:
        row, tags = int(self.rows[position]), int(self.tags[position])
        return Hit(
            self.catalogue.names[row],
            self.catalogue.get_sha256(row),
            float(self.scores[position]),
            *_unpack_tags(tags),
            matched_by=MATCH_SOURCES[self.matched_by[position]],
        )

    def get_top_hits(self, count: int) -> list[Hit]:
        return [self[position] for position in range(min(count, len(self)))]

    @property
    def searchable_count(self) -> int:
        """The number of indexed filings, before filtering."""
        return len(self.catalogue)

    @property
    def unsearchable_count(self) -> int:
        """The number of files that are unreadable or not yet indexed."""
        return self.catalogue.pending_count + self.catalogue.unreadable_count


@cache
def _unpack_tags(tags: int) -> tuple[bool, bool, bool]:
    # Cached, because the GUI lists the first hits within one frame.
    flags = MatchTag(tags)
    return MatchTag.MIRRORED in flags, MatchTag.ROTATED in flags, MatchTag.PARTIAL in flags


def build_ranking(
    catalogue: Catalogue,
    rows: IntArray,
    scores: FloatArray,
    tags: IntArray | None = None,
    identical_sha256: str | None = None,
    matched_by: IntArray | int = 0,
    warnings: tuple[str, ...] = (),
) -> Ranking:
    """Sort ascending `rows` by score, then name. Filings of `identical_sha256` come first."""
    scores = scores.astype(np.float32)
    tags = np.zeros(len(rows), np.uint8) if tags is None else tags.copy()
    # Non-negative floats sort like their bit patterns. Sorting those packed with the indices is
    # many times faster than a stable argsort.
    keys = (~scores.view(np.uint32)).astype(np.uint64) << 32
    if identical_sha256:
        is_identical = np.isin(rows, catalogue.find_rows(identical_sha256))
        keys[is_identical], scores[is_identical], tags[is_identical] = 0, 1, 0
    order = np.sort(keys | np.arange(len(rows), dtype=np.uint64)).astype(np.uint32)
    sources = np.broadcast_to(matched_by, len(rows))[order].astype(np.uint8)
    return Ranking(catalogue, rows[order], scores[order], tags[order], sources, warnings)
