"""A search as data: what the window and the command line run, and what a case logs."""

from dataclasses import dataclass, field
from typing import Any, Self

import msgspec

from tmviewer.register.filters import Filters
from tmviewer.register.lookup import TextLookup
from tmviewer.search.application_scope import ApplicationScope
from tmviewer.search.combination import DEFAULT_MEASURE
from tmviewer.search.settings import SearchSettings

type QueryPart = dict[str, Any]
"""`{"box": [left, top, right, bottom]}` in original pixels, or `{"figures": [indices]}`."""


@dataclass(frozen=True)
class SearchRequest:
    """Everything about a search but the query's image. The field names are stored as JSON keys."""

    settings: SearchSettings = field(default_factory=SearchSettings)
    filters: Filters = field(default_factory=Filters)
    part: QueryPart | None = None
    corrected: bool = False
    """Whether the query's figures were corrected by hand."""
    by_image: bool = True
    """Whether the query's image is compared."""
    wording: str = ""
    """The query's wording, which the measures compare like its image."""
    lookup: TextLookup | None = None
    """Text to find in the particulars, in place of a similarity search."""
    description: str = ""
    """Words for the concept model, in place of a similarity search."""
    examples: dict[str, bool] = field(default_factory=dict)
    """For "More like these": whether each judged mark was relevant, by its SHA-256."""
    batch_directory: str = ""
    """The directory of applications that was searched in place of the collection."""
    scope: ApplicationScope | None = None
    """Set for the searches of a case."""
    explored_hit: tuple[str, str] | None = None
    """The name and SHA-256 of a hit or a wording that was the query in place of the application."""

    @property
    def is_similarity_search(self) -> bool:
        """Whether the measures compare the query's image, its wording or both."""
        return self.by_image or bool(self.wording)

    @property
    def has_score_bands(self) -> bool:
        """Whether the hits have the calibrated scores of `combined`, to which the bands apply."""
        is_combined = self.settings.measure == DEFAULT_MEASURE
        return is_combined and self.is_similarity_search and not self.title

    @property
    def is_listing(self) -> bool:
        """Whether there is no query, so that the filters alone select the filings."""
        queries = self.by_image, self.wording, self.lookup, self.description, self.examples
        return bool(self.filters) and not any(queries)

    @property
    def title(self) -> str:
        """What ranked the hits; empty for a similarity search by the query alone."""
        if self.is_listing:
            return "No query"
        if self.lookup:
            return str(self.lookup)
        if self.description:
            return f"“{self.description}”"
        return "More like these" if self.examples else ""

    @property
    def subject(self) -> str:
        if self.title:
            return self.title
        if self.explored_hit and self.by_image:
            return f"The hit {self.explored_hit[0]}"
        if self.batch_directory:
            return "The mark, among the applications that came with it"
        if not self.by_image:
            return f"The wording “{self.wording}”"
        wording = f", with the wording “{self.wording}”" if self.wording else ""
        if self.part and "box" in self.part:
            left, top, right, bottom = map(round, self.part["box"])
            return f"A part of the mark (pixels {left}, {top} to {right}, {bottom}){wording}"
        if self.part:
            return f"A part of the mark ({len(self.part['figures'])} of its figures){wording}"
        return f"The whole mark{wording}"

    @property
    def method(self) -> str:
        if not self.by_image and self.wording:
            return "Wordings compared by spelling and sound"
        if not self.by_image:
            return "The images were not compared with the mark"
        settings = self.settings
        phrases = {
            f"{settings.measure.capitalize()} measure": True,
            "every mark scored in full": settings.exhaustive,
            f"mirrored matches {'allowed' if settings.mirrored else 'forbidden'}": True,
            f"rotated matches {'allowed' if settings.rotated else 'forbidden'}": True,
            "words ignored": settings.ignore_words,
            "frames ignored": settings.ignore_frames,
            "the query's figures corrected by hand": self.corrected,
            "corrections not used": not settings.corrections,
        }
        return "; ".join(phrase for phrase, applies in phrases.items() if applies)

    def to_record(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return msgspec.convert(record, cls)
