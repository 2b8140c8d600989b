"""The terms and classes that the particulars of two marks share."""

import re
from collections.abc import Set

from tmviewer.register.values import fold_text, strip_accents

_WORD_PATTERN = re.compile(r"(\w+)")
# Words that most specifications of goods and services have, so that sharing one means nothing.
_BOILERPLATE = (
    "a all an and any apparatus aforesaid aforementioned are as at being by class except field for "
    "from goods in included including into is it namely nature not of on or other parts products "
    "providing provision purposes related relating services such that the their thereof therefor "
    "these this to use used via with"
)


def _normalize_term(word: str) -> str:
    """Return `word` without case, accents and an English plural ending."""
    return re.sub(r"(?<=\w\w)(?:ies|y|es|e|(?<!s)s)$", "", strip_accents(fold_text(word)))


_IGNORED_TERMS = frozenset(map(_normalize_term, _BOILERPLATE.split()))


def extract_terms(text: str) -> set[str]:
    """Return the normalised words of `text`, except numbers and boilerplate."""
    words = {word for word in _WORD_PATTERN.findall(text) if not word.isdecimal()}
    return set(map(_normalize_term, words)) - _IGNORED_TERMS


def split_at_terms(text: str, terms: Set[str]) -> list[tuple[str, bool]]:
    """Split `text` into (passage, whether it is one of `terms`) pairs that concatenate to it."""
    parts = _WORD_PATTERN.split(text)
    return [(part, _normalize_term(part) in terms) for part in parts if part]
