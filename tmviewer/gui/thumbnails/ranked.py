"""A ranking as tiles."""

from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.search.bands import get_band
from tmviewer.search.grouping import GroupedRanking
from tmviewer.search.ranking import Ranking


class RankedTiles(GroupedRanking):
    """Tile provider for `ThumbnailGrid.set_tiles`. Construct it in a worker thread."""

    def __init__(self, ranking: Ranking, *, has_score_bands: bool = False) -> None:
        super().__init__(ranking)
        self._has_score_bands = has_score_bands

    def get_tile(self, index: int) -> Tile:
        hit = self.get_hit(index)
        flags = {"mirrored": hit.mirrored, "rotated": hit.rotated, "partial": hit.partial}
        positions = self.get_positions(index)
        rows = self.ranking.rows[positions if len(positions) > 1 else []].tolist()
        catalogue = self.ranking.catalogue
        return Tile(
            hit.sha256,
            hit.name,
            rank=int(self.positions[index]) + 1,
            score=hit.score,
            band=get_band(hit.score) if self._has_score_bands else "",
            matched_by=hit.matched_by if self._has_score_bands else "",
            filings=tuple(catalogue.names[rows].tolist()),
            filing_hashes=tuple(map(catalogue.get_sha256, rows)),
            tags=tuple(tag for tag, applies in flags.items() if applies),
            is_word_only=not hit.sha256,
        )
