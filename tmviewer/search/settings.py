"""Search settings."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import msgspec

from tmviewer.decomposition.layout_graph.graph import LayoutSettings
from tmviewer.measures.options import AllowedTransforms, MatchOptions
from tmviewer.runtime.errors import UserError
from tmviewer.search.combination import DEFAULT_MEASURE, SEARCH_MEASURES


@dataclass(frozen=True)
class SearchSettings:
    """The field names are stored as JSON keys."""

    measure: str = DEFAULT_MEASURE
    """A key of `SEARCH_MEASURES`."""
    exhaustive: bool = False
    """Score every mark with the measure, not just a shortlist."""
    mirrored: bool = True
    rotated: bool = True
    ignore_words: bool = False
    ignore_frames: bool = False
    corrections: bool = True
    layout: LayoutSettings = field(default_factory=LayoutSettings)

    def __post_init__(self) -> None:
        if self.measure not in SEARCH_MEASURES:
            raise ValueError(f"unknown measure {self.measure!r}")

    @property
    def match_options(self) -> MatchOptions:
        transforms = AllowedTransforms(self.mirrored, self.rotated)
        return MatchOptions(transforms, self.ignore_words, self.ignore_frames, self.layout)

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        try:
            return msgspec.convert(record, cls)
        except msgspec.ValidationError as error:
            raise UserError(f"the search settings cannot be read: {error}") from error
