"""Codes of the Vienna classification's category 26, suggested from a decomposition.

`resources/vienna.csv` lists the conditions under which each code applies. The index stores a mark's
codes as a bit mask with one bit per row of that table.
"""

__lazy_modules__ = [
    "tmviewer.decomposition.layout_graph.topology",
    "tmviewer.decomposition.salience",
]

import csv
import math
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product

from tmviewer.decomposition.layout_graph.topology import Topology, compute_topologies
from tmviewer.decomposition.model import Decomposition, Shape
from tmviewer.decomposition.salience import classify_shape, select_salient_shapes
from tmviewer.runtime.resource_paths import RESOURCES

# Two shapes are side by side when their centres lie within this many of their mean diameters.
MAX_ADJACENT_DISTANCE_RATIO = 2.0

_TABLE = list(csv.DictReader((RESOURCES / "vienna.csv").read_text("utf-8").splitlines()))
VIENNA_CODES = tuple(row["code"] for row in _TABLE)
VIENNA_DESCRIPTIONS = {row["code"]: row["description"] for row in _TABLE}


def suggest_codes(decomposition: Decomposition) -> tuple[str, ...]:
    """Return codes such as "26.3.10". A division is listed only if none of its sections is."""
    return decode_code_mask(compute_code_mask(decomposition))


def compute_code_mask(decomposition: Decomposition) -> int:
    """Return a mask whose bit i is set if `VIENNA_CODES[i]` applies."""
    conditions = set(_iter_conditions(decomposition))
    return sum(
        1 << bit for bit, row in enumerate(_TABLE) if conditions & set(row["when"].split(";"))
    )


def decode_code_mask(mask: int) -> tuple[str, ...]:
    """Return the most specific codes in `mask`."""
    mask = int(mask)
    return tuple(
        code for bit, code in enumerate(VIENNA_CODES) if mask & get_subtree_mask(code) == 1 << bit
    )


@cache
def get_subtree_mask(code: str) -> int:
    """Return the bits of `code` and its descendants; 0 for a code that is never suggested."""
    return sum(
        1 << bit
        for bit, candidate in enumerate(VIENNA_CODES)
        if f"{candidate}.".startswith(f"{code}.")
    )


def _iter_conditions(decomposition: Decomposition) -> Iterator[str]:
    sizes = select_salient_shapes(decomposition)
    shapes = list(sizes)
    names = [classify_shape(shape) for shape in shapes]
    families = [each[0] for each in names]
    enclosing_indices = _find_enclosing_shapes(sizes, families)
    depths: list[int] = []
    for inner, family in enumerate(families):
        yield from names[inner]
        outer = enclosing_indices.get(inner)
        depths.append(depths[outer] + 1 if outer is not None and families[outer] == family else 1)
        if outer is not None:
            yield from map(" holds ".join, product(names[outer], names[inner]))
    for family, count in Counter(families).items():
        max_depth = max(
            depth for depth, each in zip(depths, families, strict=True) if each == family
        )
        if count == 1:
            yield f"one {family}"
        elif max_depth > 1:
            yield f"{'two' if max_depth == 2 else 'many'} nested {family}"
    for first, second in combinations(range(len(shapes)), 2):
        pair = {families[first], families[second]}
        if enclosing_indices.get(first) != enclosing_indices.get(second) or "other" in pair:
            continue
        max_distance = (
            MAX_ADJACENT_DISTANCE_RATIO * (sizes[shapes[first]] + sizes[shapes[second]]) / 2
        )
        if len(pair) == 1:
            yield f"several {pair.pop()}"
        elif math.dist(shapes[first].centre, shapes[second].centre) <= max_distance:
            yield "different figures"


def _find_enclosing_shapes(sizes: dict[Shape, float], families: list[str]) -> dict[int, int]:
    """Map each shape index to its smallest enclosing geometrical figure; `sizes` descends."""
    shapes = list(sizes)
    pairs = [
        (outer, inner)
        for outer, inner in combinations(range(len(shapes)), 2)
        if families[outer] != "other"
        and math.dist(shapes[outer].centre, shapes[inner].centre) < sizes[shapes[outer]]
    ]
    enclosing_relations = {Topology.CONTAINS, Topology.COVERS, Topology.EQUAL}
    related = zip(pairs, compute_topologies(shapes, pairs), strict=True)
    return {inner: outer for (outer, inner), relation in related if relation in enclosing_relations}
