"""The names of the score ranges of `combined`. The benchmark page gives their precision."""

from enum import StrEnum

MIN_STRONG_SCORE = 0.6
MIN_POSSIBLE_SCORE = 0.4


class Band(StrEnum):
    STRONG = "strong"
    POSSIBLE = "possible"
    WEAK = "weak"


def get_band(combined_score: float) -> Band:
    if combined_score >= MIN_STRONG_SCORE:
        return Band.STRONG
    return Band.POSSIBLE if combined_score >= MIN_POSSIBLE_SCORE else Band.WEAK
