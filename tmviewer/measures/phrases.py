"""Wording shared by the explanations of all measures."""

from collections.abc import Sequence


def join_phrases(items: Sequence[str]) -> str:
    """Return a list in English, such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
