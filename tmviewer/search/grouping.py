"""Folding the filings of one image, or the near-identical marks of one owner, into groups."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Self

import numpy as np

from tmviewer.runtime.arrays import IntArray
from tmviewer.search.ranking import MATCH_SOURCES, Hit, Ranking


class GroupedRanking:
    """The groups of `ranking`, in the order of their best filings. Construction reads every row.

    A group is identified by its head: the ranking position of its first filing.
    """

    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking
        keys = ranking.catalogue.image_keys.values[ranking.rows]
        sorted_keys = np.sort(keys)
        is_repeated = (sorted_keys[1:] == sorted_keys[:-1]) & (sorted_keys[1:] > 0)
        shared = np.flatnonzero(np.isin(keys, sorted_keys[1:][is_repeated]))
        _, first_indices, inverse = np.unique(keys[shared], return_index=True, return_inverse=True)
        heads = np.arange(len(ranking))
        heads[shared] = shared[first_indices[inverse]]
        self._position_by_row = np.full(len(ranking.catalogue), -1, np.int32)
        self._position_by_row[ranking.rows] = np.arange(len(ranking))
        self._set_heads(heads)

    def __len__(self) -> int:
        return len(self.positions)

    def count_groups_by_measure(self) -> dict[str, int]:
        """Return the number of groups that each measure ranked, for those that ranked any."""
        counts = np.bincount(self.ranking.matched_by[self.positions], minlength=len(MATCH_SOURCES))
        pairs = zip(MATCH_SOURCES, counts.tolist(), strict=True)
        return {measure: count for measure, count in pairs if measure and count}

    def filter_by_measure(self, measure: str) -> Self:
        """Return the groups whose first filing `measure` ranked. Their ranks do not change."""
        is_match = self.ranking.matched_by[self.positions] == MATCH_SOURCES.index(measure)
        return self.select_groups(np.flatnonzero(is_match))

    def select_groups(self, indices: IntArray) -> Self:
        """Return the groups at `indices`, in that order. Their ranks do not change."""
        selected = copy(self)
        selected.positions = self.positions[indices]
        return selected

    def exclude_filings(self, filings: Iterable[tuple[str, str]]) -> Self:
        """Return the groups that have a filing other than the (name, SHA-256) `filings`."""
        positions = {self._find_position(*filing) for filing in filings} - {-1}
        heads = {int(self._heads[position]) for position in positions}
        excluded = [head for head in heads if positions.issuperset(self._list_positions(head))]
        if not excluded:
            return self
        return self.select_groups(np.flatnonzero(~np.isin(self.positions, excluded)))

    def merge_groups(self, head_by_position: Mapping[int, int]) -> Self:
        """Return all groups, with each filing of `head_by_position` moved to that head's group."""
        regrouped, heads = copy(self), self._heads.copy()
        heads[list(head_by_position)] = list(head_by_position.values())
        regrouped._set_heads(heads)
        return regrouped

    def get_positions(self, index: int) -> list[int]:
        """Return the ranking positions of the filings of the group at `index`, ascending."""
        return self._list_positions(int(self.positions[index]))

    def get_hit(self, index: int) -> Hit:
        """Return the hit of the first filing of the group at `index`."""
        return self.ranking[int(self.positions[index])]

    def find_group(self, name: str, sha256: str) -> int:
        """Return the index of the group with the filing `name` of the image `sha256`, or -1."""
        if (position := self._find_position(name, sha256)) < 0:
            return -1
        return int(next(iter(np.flatnonzero(self.positions == self._heads[position])), -1))

    def _set_heads(self, heads: IntArray) -> None:
        self._heads = heads
        is_head = heads == np.arange(len(heads))
        self.positions: IntArray = np.flatnonzero(is_head)
        """The head of each group."""
        members = np.flatnonzero(~is_head)
        self._members = members[np.argsort(heads[members], kind="stable")]
        self._member_heads = heads[self._members]

    def _list_positions(self, head: int) -> list[int]:
        start, end = self._member_heads.searchsorted([head, head + 1])
        return [head, *self._members[start:end].tolist()]

    def _find_position(self, name: str, sha256: str) -> int:
        row = self.ranking.catalogue.find_filing(name, sha256)
        return -1 if row is None else int(self._position_by_row[row])
