"""What an application's own particulars change in its searches."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tmviewer.index.catalogue import Catalogue
from tmviewer.register.fields import Field
from tmviewer.register.related_classes import expand_classes, load_related_classes
from tmviewer.register.values import normalize_number
from tmviewer.runtime.arrays import BoolArray, IntArray
from tmviewer.search.bands import MIN_POSSIBLE_SCORE
from tmviewer.search.ranking import Ranking


def compute_hit_order(scores: ArrayLike, is_related: ArrayLike) -> IntArray:
    """Sort by descending score: hits in related classes, those in others, then all weak hits."""
    is_weak = np.less(scores, MIN_POSSIBLE_SCORE)
    return np.lexsort((np.negative(scores), np.where(is_weak, 2, np.logical_not(is_related))))


@dataclass(frozen=True)
class ApplicationScope:
    """The field names are stored as JSON keys."""

    filing_name: str = ""
    """The application's own name in the collection, if it is there."""
    number: str = ""
    date: str = ""
    """Filings with a later date are excluded. Those of the same day or without a date are not."""
    classes: tuple[int, ...] = ()

    def __str__(self) -> str:
        classes = ", ".join(map(str, self.classes))
        order = f"; those in or related to class {classes} first" if classes else ""
        return f"{self.describe_filings()}, except the application itself{order}"

    def describe_filings(self) -> str:
        return f"Filings up to {self.date}" if self.date else "Filings of any date"

    def get_allowed_mask(self, catalogue: Catalogue) -> BoolArray:
        """Return the mask of the rows with a filing that is neither later nor the application."""
        register = catalogue.register
        is_own = np.zeros(len(register.ids), bool)
        if self.number:
            is_own = register.ids == register.find_id(normalize_number(self.number))
        own_row = catalogue.find_row(self.filing_name)
        # Where filings share the application's image, its number tells which one it is.
        if own_row is not None and not is_own[register.get_filing_range(own_row)].any():
            is_own[register.get_filing_range(own_row)] = True
        is_allowed = ~is_own
        if self.date:
            is_allowed &= register.earliest_dates <= int(self.date.replace("-", ""))
        return register.to_row_mask(is_allowed)

    def order_by_class(self, ranking: Ranking) -> Ranking:
        """Among the strong and possible hits, put those in unrelated classes last."""
        count = int(np.count_nonzero(ranking.scores >= MIN_POSSIBLE_SCORE))
        if not (self.classes and count):
            return ranking
        register = ranking.catalogue.register
        classes = expand_classes(self.classes, load_related_classes(register.work))
        facet = register.stored_facets[Field.NICE]
        is_related = register.to_row_mask(
            facet.match_terms(list(map(str, classes))) | facet.missing_mask
        )
        order = np.arange(len(ranking))
        order[:count] = compute_hit_order(ranking.scores[:count], is_related[ranking.rows[:count]])
        return replace(
            ranking,
            rows=ranking.rows[order],
            scores=ranking.scores[order],
            tags=ranking.tags[order],
            matched_by=ranking.matched_by[order],
        )
