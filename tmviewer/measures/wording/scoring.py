"""The probability that two texts conflict: a logistic model of six features of their matches."""

import math
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import OSA
from scipy.special import expit

from tmviewer.measures.wording.matching import HOMOPHONE_WEIGHT, Span, TermMatch
from tmviewer.measures.wording.terms import AnalysedText, WholeLine
from tmviewer.runtime.arrays import FloatArray

# Fitted by packaging/training/fit_wording_model.py, in the order of `compute_features`.
FEATURE_WEIGHTS = {
    "evidence": 5.32,
    "letters": 0.9,
    "coverage": 5.8,
    "same start": 1.3,
    "line similarity": 5.2,
    "same word count": 0.77,
}
# The weights only rank. With this bias, about half of the pairs that score 0.5 are conflicts in a
# collection of a few thousand marks.
BIAS = -9.8

# Shared words add evidence up to that of this many coined words.
MAX_EVIDENCE = 3.0


def compute_probabilities(features: Sequence[Sequence[float]]) -> FloatArray:
    weights = np.array(list(FEATURE_WEIGHTS.values()))
    return np.asarray(expit(np.reshape(features, (-1, len(weights))) @ weights + BIAS))


def compute_features(
    query: AnalysedText, hit: AnalysedText, matches: Sequence[TermMatch]
) -> list[float]:
    evidence = letter_count = query_coverage = hit_coverage = same_start = 0.0
    for match in matches:
        strength = match.quality * match.confidence
        salience = match.quality * strength * match.prominence**0.5
        evidence += salience * match.rarity
        letter_count += salience * match.letter_count * min(match.rarity, 1)
        query_coverage += strength * _compute_share(query, match.query)
        hit_coverage += strength * _compute_share(hit, match.hit)
        if match.query.get_interval()[0] == match.hit.get_interval()[0] == 0:
            same_start = strength * min(match.rarity, 1)
    line_similarity = max(
        _compare_lines(first, second) for first in query.whole_lines for second in hit.whole_lines
    )
    return [
        math.sqrt(min(evidence, MAX_EVIDENCE)),
        math.log1p(letter_count),
        math.sqrt(query_coverage * hit_coverage),
        same_start,
        line_similarity,
        float(query.word_count == hit.word_count),
    ]


def _compare_lines(first: WholeLine, second: WholeLine) -> float:
    spelling = OSA.normalized_similarity(first.letters, second.letters)
    sound = HOMOPHONE_WEIGHT * (first.sound == second.sound)
    return max(spelling, sound) * first.weight * second.weight


def _compute_share(text: AnalysedText, span: Span) -> float:
    """Return the share of the distinctiveness of `text` that lies in `span`."""
    start, end = span.get_interval()
    return sum(
        weight * (min(end, part.end) - max(start, part.start)) / (part.end - part.start)
        for part, weight in zip(text.parts, text.weights, strict=True)
        if part.start < end and start < part.end
    )
