"""The input of the standard formats' writers."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tmviewer.decomposition.model import Figure, Role
from tmviewer.imaging.picture import Picture
from tmviewer.imaging.thumbnail import decode_thumbnail
from tmviewer.workspace.versions import Correction

COORDINATE_DECIMALS = 2


@dataclass(frozen=True, eq=False)
class AnnotatedMark:
    """A mark with its applied correction."""

    sha256: str
    name: str
    image_path: Path | None
    """None for a mark from outside the collection."""
    thumbnail: bytes
    """JPEG data, from `encode_thumbnail`."""
    correction: Correction

    @cached_property
    def picture(self) -> Picture:
        return decode_thumbnail(self.thumbnail)


def get_category_name(figure: Figure) -> str:
    """Return "words", or the kind of any other `figure`."""
    return (figure.role if figure.role is Role.WORDS else figure.kind).value
