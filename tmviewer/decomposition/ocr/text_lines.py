"""The text that is recognised in a mark, and its stored form."""

import math
from collections.abc import Sequence

import msgspec

from tmviewer.runtime.arrays import Points

type Point = tuple[float, float]
type Corners = tuple[Point, Point, Point, Point]


class Reading(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One transcription of a line."""

    text: str
    confidence: float
    """In [0, 1]; 1 for an annotator's transcription."""


class Band(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The area that was read: the fields of a `LineRegion`, in pixels of the original."""

    centre: Point
    angle: float
    length: float
    height: float
    curvature: float
    character_centres: tuple[Point, ...]
    """Where each letter-sized character was recognised, on the centre line."""


class TextLine(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One line of a mark's text."""

    readings: tuple[Reading, ...]
    """Best first; never empty."""
    corners: Corners
    """In pixels of the original: top left, top right, bottom right, bottom left of the text."""
    prominence: float
    """In [0, 1], from the line's height and position; 1 for the mark's most prominent line."""
    band: Band | None = None
    """None for an annotator's transcription."""

    @property
    def text(self) -> str:
        return self.readings[0].text

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])


_DECODER = msgspec.msgpack.Decoder(tuple[TextLine, ...])


def to_corners(points: Points) -> Corners:
    return msgspec.convert(points.round(1).tolist(), Corners)  # type: ignore[no-any-return]


def pack_text_lines(lines: Sequence[TextLine]) -> bytes:
    return msgspec.msgpack.encode(lines)


def unpack_text_lines(record: bytes) -> tuple[TextLine, ...]:
    return _DECODER.decode(record)
