"""TREC's two text formats: runs (rankings) and qrels (relevance lists)."""

import re
from collections.abc import Iterable, Iterator
from math import inf
from urllib.parse import quote, unquote

from tmviewer.storage.outputs import OutputKind

RUN_FILE = OutputKind("a TREC run", rb"\S+ Q0 \S+ \d+ \S+ tmviewer\n")
QRELS_FILE = OutputKind("a TREC qrels file", rb"\S+ 0 \S+ -?\d+\n")

# A run's scores have six decimals, all of which trec_eval's float32 scores distinguish.
_SCORE_UNITS = 10**6
_RESERVED_PATTERN = re.compile(r"[\s%]")


def encode_name(name: str) -> str:
    """Percent-encode whitespace and `%` in `name`, so that it is a single field."""
    return _RESERVED_PATTERN.sub(lambda match: quote(match[0]), name)


def decode_name(field: str) -> str:
    return unquote(field)


def format_run_lines(query: str, hits: Iterable[tuple[str, float]]) -> Iterator[str]:
    """Yield a newline-terminated run line for each (name, score) of `hits`, given in rank order.

    Evaluation tools ignore ranks and sort by score, so ties are separated in the last decimal.
    """
    field, hits = encode_name(query), list(hits)
    previous_units = inf
    for rank, (name, score) in enumerate(hits, 1):
        # The lower bound keeps the scores of the remaining hits distinct and non-negative.
        units = max(min(round(float(score) * _SCORE_UNITS), previous_units - 1), len(hits) - rank)
        yield f"{field} Q0 {encode_name(name)} {rank} {units / _SCORE_UNITS:.6f} tmviewer\n"
        previous_units = units


def format_qrels_line(query: str, mark: str, grade: int) -> str:
    return f"{encode_name(query)} 0 {encode_name(mark)} {grade:d}\n"
