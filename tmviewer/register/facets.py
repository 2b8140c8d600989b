"""Dictionary-encoded fields for fast filtering and counting over a million filings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tmviewer.register.code_equivalents import get_wipo_equivalents
from tmviewer.runtime.arrays import BoolArray, IntArray

# The suffix of a Vienna division that a filing gives without a section.
ANY_SECTION = ".*"


@dataclass(frozen=True, eq=False)
class Facet:
    """Each filing references a distinct cell value, which has terms. Cell 0 is the empty value."""

    terms: list[str]
    cells: IntArray
    """The cell of each filing."""
    links: IntArray
    """(2, n): cell indices in row 0 and their term indices in row 1, sorted by cell."""

    @classmethod
    def from_texts(cls, texts: Iterable[str], tokenize: Callable[[str], Iterable[str]]) -> Facet:
        distinct = {"": 0}
        cells = np.array([distinct.setdefault(text, len(distinct)) for text in texts], np.int32)
        terms: dict[str, int] = {}
        links: tuple[list[int], list[int]] = [], []
        for text, cell in distinct.items():
            for term in tokenize(text) if text else ():
                links[0].append(cell)
                links[1].append(terms.setdefault(term, len(terms)))
        return cls(list(terms), cells, np.array(links, np.int32))

    @property
    def missing_mask(self) -> BoolArray:
        return np.equal(self.cells, 0)

    def match_terms(self, query_terms: Sequence[str]) -> BoolArray:
        """Return the mask of filings with any of `query_terms`."""
        selected = np.array([term in query_terms for term in self.terms], bool)
        matching = np.zeros(max(self.cells.max(initial=0), self.links[0].max(initial=0)) + 1, bool)
        matching[self.links[0, selected[self.links[1]]]] = True
        return matching[self.cells]

    def count_terms(self, mask: BoolArray) -> dict[str, int]:
        """Count the filings in `mask` that have each term."""
        filing_counts = np.bincount(self.cells[mask], minlength=self.links[0].max(initial=0) + 1)
        totals = np.bincount(self.links[1], filing_counts[self.links[0]], len(self.terms))
        return dict(zip(self.terms, totals.astype(int).tolist(), strict=True))

    @cached_property
    def most_common_cell(self) -> int:
        """The most frequent non-empty cell."""
        return int(np.bincount(self.cells, minlength=2)[1:].argmax()) + 1

    def get_cell_terms(self, cell: int) -> list[str]:
        start, end = self.links[0].searchsorted(np.array([cell, cell + 1], np.int32))
        return [self.terms[term] for term in self.links[1, start:end]]


def split_list_terms(cell: str) -> list[str]:
    return cell.split(", ")


def expand_code_terms(cell: str) -> Iterable[str]:
    """Return each code in `cell` with its division and category."""
    terms: dict[str, None] = {}
    for code in split_list_terms(cell):
        category, division, *section = code.split(".")
        terms[category] = terms[f"{category}.{division}"] = None
        terms[code if section else code + ANY_SECTION] = None
    return terms


def expand_vienna_terms(cell: str) -> Iterable[str]:
    """Like `expand_code_terms`, with the WIPO equivalents of an office's own codes."""
    equivalents = [each for code in split_list_terms(cell) for each in get_wipo_equivalents(code)]
    return expand_code_terms(", ".join([cell, *equivalents]))
