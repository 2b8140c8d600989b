"""The data displayed in one grid cell."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QImage

from tmviewer.evaluation.grades import format_grade
from tmviewer.register.fields import Particulars


@dataclass(frozen=True)
class Badge:
    """A small round icon below a thumbnail. Its `text` is appended to the tooltip."""

    icon: str
    colour: QColor
    text: str


@dataclass(frozen=True)
class Tile:
    sha256: str
    """Empty for a word-only filing, a file that is not indexed yet, and an explicit `image`."""
    name: str
    """The filing's path."""
    caption: str = ""
    """Displayed instead of the file name."""
    rank: int | None = None
    score: float | None = None
    filings: tuple[str, ...] = ()
    """All filings grouped in this tile; empty if there is only one."""
    tags: tuple[str, ...] = ()
    """Single words, such as "mirrored"."""
    badges: tuple[Badge, ...] = ()
    grade: int | None = None
    """Its relevance to the query; None if it is unjudged."""
    notes: tuple[str, ...] = ()
    """Further lines of the tooltip."""
    image: QImage | None = None
    is_word_only: bool = False
    """Whether the filing has no image, so that the tile shows `wording`."""
    wording: str = ""
    band: str = ""
    """The name of the score's band; empty if the score is not calibrated."""
    matched_by: str = ""
    filing_hashes: tuple[str, ...] = ()
    """The SHA-256 of each of `filings`."""
    records: tuple[Particulars, ...] = ()
    """The particulars of its filings, once they are loaded."""

    @property
    def filing_keys(self) -> list[tuple[str, str]]:
        """The (name, SHA-256) of each filing of this tile."""
        keys = list(zip(self.filings, self.filing_hashes, strict=True))
        return keys or [(self.name, self.sha256)]

    @property
    def description(self) -> str:
        """The tile's full text, for the tooltip and for screen readers."""
        lines = [
            self.caption,
            *(self.filings[:8] or [self.name]),
            f"and {len(self.filings) - 8} more" if len(self.filings) > 8 else "",
            "" if self.score is None else f"Rank {self.rank}, score {self.score:.3f}",
            format_match(self.band, self.matched_by) if self.band else "",
            ", ".join(self.tags).capitalize(),
            "" if self.grade is None else format_grade(self.grade).capitalize(),
            *(badge.text for badge in self.badges),
            *self.notes,
        ]
        return "\n".join(dict.fromkeys(filter(None, lines)))


def format_match(band: str, matched_by: str) -> str:
    """Return a phrase such as "Strong match by layout"."""
    return f"{band.capitalize()} match" + (f" by {matched_by}" if matched_by else "")
