"""Two wordings with their matching letters, as an explanation shows them."""

from dataclasses import dataclass
from enum import StrEnum


class MatchKind(StrEnum):
    SPELLING = "spelling"
    SOUND = "sound"


@dataclass(frozen=True)
class Segment:
    text: str
    kind: MatchKind | None = None
    """None if it matches nothing."""


@dataclass(frozen=True)
class WordingComparison:
    query: tuple[Segment, ...]
    hit: tuple[Segment, ...]
    clause: str
    """Such as "“FOTO” sounds like “PHOTO”"; empty if nothing matches."""
