"""Fit resources/fitted/layout_frequencies.json: the frequency of each common salient arrangement.

    PYTHONPATH=packaging python -m training.fit_layout_rarity REGISTER

REGISTER is the benchmark's register, as tests/benchmarks/build.py writes it. Only its distractors
are used. A mark counts with the salience of its layout.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tmviewer.decomposition.layout_graph.graph import LayoutSettings
from tmviewer.decomposition.layout_graph.salience import find_salient_layout
from tmviewer.decomposition.model import Decomposition
from tmviewer.imaging.loading import read_picture
from tmviewer.measures.features import MarkData
from tmviewer.measures.layout.rarity import FREQUENCIES_PATH, RARE_FREQUENCY, get_arrangement_key
from training.fit_appearance import list_distractors


def fit_frequencies(decompositions: Sequence[Decomposition]) -> None:
    frequencies: defaultdict[str, float] = defaultdict(float)
    for decomposition in decompositions:
        layout = find_salient_layout(decomposition, LayoutSettings())
        if layout.salience:
            frequencies[get_arrangement_key(layout.graph)] += layout.salience / len(decompositions)
    table = {key: round(value, 4) for key, value in frequencies.items() if value > RARE_FREQUENCY}
    text = json.dumps(table, indent=2, sort_keys=True)
    FREQUENCIES_PATH.write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    files = list_distractors(Path(sys.argv[1]))
    marks = (MarkData(partial(read_picture, file.read_bytes())) for file in files)
    fit_frequencies([mark.decomposition for mark in marks])
