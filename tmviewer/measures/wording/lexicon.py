"""How common a word is, in everyday language and in a register; and splitting joined words."""

__lazy_modules__ = ["wordfreq"]

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

from anyascii import anyascii
from wordfreq import get_frequency_list

from tmviewer.measures.wording.normalisation import count_letters, is_han
from tmviewer.runtime.resource_paths import RESOURCES

# The weight of each language's frequencies. English words occur in the marks of every country.
LANGUAGE_WEIGHTS = {"en": 1.0, "de": 0.3, "es": 0.3, "fr": 0.3, "it": 0.3, "pt": 0.3}
CHINESE_WEIGHTS = {"zh": 1.0}
# The fraction of marks that contain a word, per unit of its frequency in running text.
MARKS_PER_TEXT_FREQUENCY = 3.0
# The fraction of marks assumed to contain a descriptive word, and its frequency when splitting.
DESCRIPTIVE_FRACTION, DESCRIPTIVE_FREQUENCY = 0.012, 1e-4
# The fraction of marks that contain a given string of 1, 2, ... letters by chance.
CHANCE_FRACTIONS = (1e-2, 6e-4, 1e-4, 4e-5, 2e-5)
# A word in this fraction of all marks has rarity 0.
MAX_FRACTION = 0.03
MIN_RARITY = 0.03
# Added to a register's size, so that a few related filings do not make a word common.
PRIOR_WORDING_COUNT = 5000

# Costs of a split, in decimal orders of magnitude, like a known word's -log10(frequency).
UNKNOWN_WORD_COST, UNKNOWN_LETTER_COST, SPLIT_COST = 3.0, 1.1, 1.0
MIN_PART_LETTERS = 3
MAX_SPLIT_LETTERS = 48

_DIGITS_OR_LETTERS = re.compile(r"\d+|\D+")


@dataclass(frozen=True, eq=False)
class WordRarity:
    """Rates words by the fraction of marks that are expected to contain them."""

    count_wordings: Callable[[str], int] = lambda word: 0
    """Returns the number of the register's distinct wordings that contain a normalised word."""
    wording_count: int = 0

    def compute_rarity(self, word: str) -> float:
        """Return a value from near 0 for "the" to 1 for a coined word."""
        # One occurrence is the filing that is being compared.
        other_count = max(self.count_wordings(word) - 1, 0)
        fraction = (
            CHANCE_FRACTIONS[min(count_letters(word), len(CHANCE_FRACTIONS)) - 1]
            + MARKS_PER_TEXT_FREQUENCY * _load_frequencies(is_han(word)).get(word, 0)
            + DESCRIPTIVE_FRACTION * is_descriptive(word)
            + other_count / (self.wording_count + PRIOR_WORDING_COUNT)
        )
        rarity = math.log(fraction / MAX_FRACTION) / math.log(CHANCE_FRACTIONS[-1] / MAX_FRACTION)
        return max(rarity, MIN_RARITY)


@lru_cache(maxsize=1 << 16)
def split_compound(word: str) -> tuple[str, ...]:
    """Return the most probable parts of a normalised `word`: "zorbashop" has "zorba" and "shop"."""
    return tuple(part for run in _DIGITS_OR_LETTERS.findall(word) for part in _split_run(run))


def _split_run(letters: str) -> tuple[str, ...]:
    """Split by the Viterbi algorithm under a unigram model."""
    is_chinese = is_han(letters)
    frequencies, descriptive_words = _load_frequencies(is_chinese), _load_descriptive_words()
    min_length = 2 if is_chinese else MIN_PART_LETTERS
    if letters in frequencies or not 2 * min_length <= len(letters) <= MAX_SPLIT_LETTERS:
        return (letters,)
    letter_cost = UNKNOWN_LETTER_COST * count_letters(letters[0])
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0, ())}
    for end in range(min_length, len(letters) + 1):
        options = []
        for start, (cost, parts) in best.items():
            if end - start >= min_length:
                part = letters[start:end]
                frequency = frequencies.get(part, 0)
                frequency += DESCRIPTIVE_FREQUENCY * (part in descriptive_words)
                unknown_cost = UNKNOWN_WORD_COST + letter_cost * len(part)
                part_cost = -math.log10(frequency) if frequency else unknown_cost
                options.append((cost + part_cost + SPLIT_COST, (*parts, part)))
        best[end] = min(options)
    return best[len(letters)][1]


def is_descriptive(word: str) -> bool:
    """Return whether a normalised `word` is a year, or describes a business or its goods."""
    is_year = len(word) == 4 and word.isdigit() and "1500" < word < "2100"
    return is_year or word in _load_descriptive_words()


@cache
def _load_frequencies(is_chinese: bool) -> dict[str, float]:
    """Return each word's highest weighted frequency in any language, down to one in a million."""
    frequencies: dict[str, float] = {}
    for language, weight in (CHINESE_WEIGHTS if is_chinese else LANGUAGE_WEIGHTS).items():
        # The list has one bucket of words for each centibel below a frequency of 1.
        for centibels, words in enumerate(get_frequency_list(language, "small")):
            frequency = weight * 10 ** (-centibels / 100)
            for word in words:
                key = word if is_chinese or word.isascii() else anyascii(word)
                if frequency > frequencies.get(key, 0):
                    frequencies[key] = frequency
    return frequencies


@cache
def _load_descriptive_words() -> frozenset[str]:
    lines = (RESOURCES / "descriptive-words.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if line[:1] != "#" for word in line.split())
