"""How rare an arrangement is among marks, from a table that `fit_layout_rarity.py` writes."""

import json
import math
from collections import Counter
from functools import cache

from tmviewer.decomposition.layout_graph.graph import DIRECTION_LABELS, LayoutGraph, LayoutSettings
from tmviewer.decomposition.model import Label
from tmviewer.runtime.resource_paths import RESOURCES

FREQUENCIES_PATH = RESOURCES / "fitted" / "layout_frequencies.json"
# An arrangement with at most this frequency has a rarity of 1, and the table omits it.
RARE_FREQUENCY = 1 / 1000


def get_arrangement_key(graph: LayoutGraph) -> str:
    """Return the table's key for `graph`: its vertex count and its most frequent edge label."""
    return _format_key(graph, _find_main_label(graph))


def compute_rarity(graph: LayoutGraph, settings: LayoutSettings) -> float:
    """Return the information of the arrangement, as a fraction of that of `RARE_FREQUENCY`."""
    main_label = _find_main_label(graph)
    is_any_direction = settings.rotation_invariant and main_label in DIRECTION_LABELS
    frequency = sum(
        _load_frequencies().get(_format_key(graph, label), 0)
        for label in (DIRECTION_LABELS if is_any_direction else (main_label,))
    )
    return math.log(max(frequency, RARE_FREQUENCY), RARE_FREQUENCY)


def _find_main_label(graph: LayoutGraph) -> Label:
    return Counter(sorted(graph.labels.values())).most_common(1)[0][0]


def _format_key(graph: LayoutGraph, label: Label) -> str:
    return f"{len(graph.vertices)} {label}"


@cache
def _load_frequencies() -> dict[str, float]:
    return dict(json.loads(FREQUENCIES_PATH.read_text(encoding="utf-8")))
