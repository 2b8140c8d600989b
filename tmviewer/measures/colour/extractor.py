"""The stored feature of the colour measure."""

__lazy_modules__ = ["tmviewer.measures.colour.palette"]

from tmviewer.measures.colour.palette import extract_palette
from tmviewer.measures.features import MarkData, MarkExtractor

PALETTE_VERSION = 1


class PaletteExtractor(MarkExtractor):
    """Stores one `PALETTE_DTYPE` record."""

    name = "palettes"
    follows_corrections = False

    def get_version(self) -> str:
        return str(PALETTE_VERSION)

    def extract_record(self, mark: MarkData) -> bytes:
        return extract_palette(mark.picture).tobytes()


PALETTES = PaletteExtractor()
