"""Sound keys: a spelling that is the same for words that are pronounced alike.

Soundex and Metaphone drop the vowels, which makes too many short marks equal, and know only
English. These rules keep the vowels, and merge what European languages commonly spell differently.
"""

__lazy_modules__ = ["pypinyin"]

import re
from functools import lru_cache

from pypinyin import lazy_pinyin

from tmviewer.measures.wording.normalisation import HAN_RANGES

_UNITS = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_NUMBER_NAMES = (
    {str(value): name for value, name in enumerate(_UNITS)}
    | {
        f"{tens}{unit}": f"{name} {_UNITS[unit]}" if unit else name
        for tens, name in enumerate(_TENS, 2)
        for unit in range(10)
    }
    | {"100": "hundred", "1000": "thousand"}
)
# Words whose English pronunciation the rules would miss.
_RESPELLINGS = {
    "you": "u", "your": "ur", "are": "r", "why": "y", "two": "tu", "to": "tu", "too": "tu",
    "four": "for", "fore": "for", "one": "won", "eight": "ate", "and": "n", "eye": "i",
    "see": "c", "sea": "c", "be": "b", "bee": "b", "tea": "t", "ez": "easy",
}  # fmt: skip
_LETTER_NAMES = {"b": "bi", "c": "si", "d": "di", "k": "ka", "q": "ku", "t": "ti", "x": "ex"}
# Applied in order. Upper case marks a sound that later rules must not change.
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(?:[kgp](?=n)|w(?=r)|p(?=s))", ""),
        (r"\bx(?=[^aeiouy ])", "ex"),
        (r"(?<=[aeiou])gh(?=t|\b)", ""),
        (r"ph", "f"),
        (r"ch(?=[rln])", "k"),
        (r"t?s?ch|sh", "S"),
        (r"c(?=[eiy])", "s"),
        (r"qu(?=e\b)|ck|[cq]", "k"),
        (r"x", "ks"),
        (r"t?z|ts(?=\w)", "s"),
        (r"d?g(?=[eiy])|d?j", "g"),
        (r"(?<=[^aeiou ])h|h(?![aeiouy])", ""),
        (r"ee|ea|ie\b|ey\b|y", "i"),
        (r"oo|ou|ew|ue\b", "u"),
        (r"(?<=[aeiou])w(?![aeiou])", ""),
        (r"(?<=k)w", "u"),
        (r"w", "v"),
        (r"ai|ae", "a"),
        (r"([aeiou][^aeiou ]{1,2})e(?=s?\b)", r"\1"),
        (r"([a-zS])\1+", r"\1"),
    )
]
_HAN_RUN = re.compile(f"[{HAN_RANGES}]+")
_DIGITS_OR_LETTERS = re.compile(r"\d+|[a-z]+")


@lru_cache(maxsize=1 << 16)
def compute_sound_key(word: str) -> str:
    """Return the ASCII sound key of a normalised `word`. Chinese is read as pinyin."""
    return compute_sound_keys([word])[0]


def compute_sound_keys(words: list[str]) -> list[str]:
    """Return the sound key of each normalised word, applying each rule once to all of them."""
    text = " | ".join(map(_spell_out_word, words))
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text.replace(" ", "").split("|") if words else []


def _spell_out_word(word: str) -> str:
    """Replace Chinese characters, numbers and single letters by their spoken form."""
    if not word.isascii():
        word = _HAN_RUN.sub(lambda run: "".join(lazy_pinyin(run[0])), word)
    parts = [word]
    if not word.isalpha():
        runs = _DIGITS_OR_LETTERS.findall(word)
        parts = [part for run in runs for part in _NUMBER_NAMES.get(run, run).split()]
    respelled = (_RESPELLINGS.get(part, part) for part in parts)
    return " ".join(_LETTER_NAMES.get(part, part) for part in respelled)
