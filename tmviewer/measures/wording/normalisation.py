"""Reducing text in any script to comparable letters: ASCII, or simplified Chinese characters."""

__lazy_modules__ = ["opencc"]

import re
import unicodedata
from functools import cache

from anyascii import anyascii
from opencc import OpenCC

HAN_RANGES = "\u3400-\u9fff\U00020000-\U0003134f"
# A Chinese character is a syllable, and as informative as about this many letters.
LETTERS_PER_HAN_CHARACTER = 3

_HAN = re.compile(f"[{HAN_RANGES}]")
_WORD = re.compile(f"[a-z0-9]+|[{HAN_RANGES}]+")
_SPACED_LETTERS = re.compile(r"\b[a-z](?: +[a-z]\b)+")
_SYMBOLS = {"+": " plus "} | dict.fromkeys("'’‘`´ʼ\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
# anyascii follows modern Greek speech for these; marks follow the classical spelling.
_TRANSLITERATIONS = {"β": "b", "η": "e"}
_HOMOGLYPHS = str.maketrans("АВЕКМНОРСТУХІЈЅΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEKMHOPCTYXIJSABEZHIKMNOPTYX")
_DIGIT_HOMOGLYPHS = str.maketrans("013458", "OIEASB")
_EMBEDDED_DIGIT = re.compile(r"(?<=[^\W\d])\d(?=[^\W\d])|(?<=[^\W\d]{3})0\b|\b0(?=[^\W\d]{3})")


class _FoldingTable(dict[int, str]):
    """A table for `str.translate` that computes each entry on first use."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        if character in _SYMBOLS:
            folded = _SYMBOLS[character]
        elif unicodedata.category(character)[0] not in "LMN":
            folded = " "
        elif is_han(composed := unicodedata.normalize("NFKC", character)):
            folded = _get_simplifier().convert(composed)
        else:
            base = unicodedata.normalize("NFD", composed.lower())[0]
            folded = _TRANSLITERATIONS.get(base) or anyascii(composed).lower()
            folded = "".join(filter(str.isalnum, folded))
        self[code_point] = folded
        return folded


_FOLDING_TABLE = _FoldingTable()


def is_han(letters: str) -> bool:
    """Return whether `letters` starts with a Chinese character."""
    return not letters.isascii() and _HAN.match(letters) is not None


def count_letters(letters: str) -> int:
    """Return the length of normalised `letters`, a Chinese character counting as several."""
    if letters.isascii():
        return len(letters)
    return len(letters) + (LETTERS_PER_HAN_CHARACTER - 1) * len(_HAN.findall(letters))


def split_words(text: str) -> list[str]:
    """Return the normalised words of `text`. Spaced letters, as in "L.O.C.K.", form one word."""
    folded = text.translate(_FOLDING_TABLE)
    return _WORD.findall(_SPACED_LETTERS.sub(lambda run: run[0].replace(" ", ""), folded))


def locate_letters(text: str) -> list[int]:
    """Return the index in `text` of each letter of `"".join(split_words(text))`."""
    return [index for index, character in enumerate(text) for _ in "".join(split_words(character))]


def replace_homoglyphs(text: str) -> str:
    """Return the Latin text that `text` looks like, which has the same length, or else `text`.

    Cyrillic "РЕСТО" looks like "PECTO", and "N0VA" like "NOVA".
    """
    if not text.isascii():
        latin = text.upper().translate(_HOMOGLYPHS)
        has_homoglyphs = latin != text.upper() and len(latin) == len(text)
        if has_homoglyphs and all(each.isascii() for each in latin if each.isalpha()):
            text = latin
    return _EMBEDDED_DIGIT.sub(lambda digit: digit[0].translate(_DIGIT_HOMOGLYPHS), text)


@cache
def _get_simplifier() -> OpenCC:
    return OpenCC("t2s")
