"""The stored features of the layout measure."""

__lazy_modules__ = [
    "tmviewer.decomposition.layout_graph.salience",
    "tmviewer.measures.layout.spectra",
]

import math
from dataclasses import dataclass, field
from typing import ClassVar

from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.decomposition.layout_graph.salience import SalientLayout, find_salient_layout
from tmviewer.measures.features import MarkData, MarkExtractor
from tmviewer.measures.layout.spectra import compute_signatures

SIGNATURE_VERSION, SALIENCE_VERSION = 1, 1
CONFIDENCE_STEPS = 255
# The confidence in a fully salient layout that no annotator has checked.
MAX_DETECTED_CONFIDENCE = 0.95


@dataclass(frozen=True)
class SignatureExtractor(MarkExtractor):
    """Stores `Signatures`. Indexing uses the default `settings`; a search computes any others."""

    settings: LayoutSettings = field(default_factory=LayoutSettings)
    header_size: ClassVar[int] = 0
    """The number of bytes that precede the signatures in a record."""

    @property
    def name(self) -> str:
        orientation = "any" if self.settings.rotation_invariant else "upright"
        return f"layout-{self.settings.neighbours}-{orientation}"

    def get_version(self) -> str:
        return str(SIGNATURE_VERSION)

    def extract_record(self, mark: MarkData) -> bytes:
        graph = build_layout_graph(mark.decomposition, self.settings)
        return compute_signatures(graph, self.settings).to_bytes()


class SalientSignatureExtractor(SignatureExtractor):
    """Stores one byte of confidence, then the `Signatures` of the salient layout, if any."""

    header_size = 1

    @property
    def name(self) -> str:
        return f"salient-{super().name}"

    def get_version(self) -> str:
        return f"{SIGNATURE_VERSION}.{SALIENCE_VERSION}"

    def extract_record(self, mark: MarkData) -> bytes:
        layout = find_salient_layout(mark.decomposition, self.settings)
        header = bytes([round(CONFIDENCE_STEPS * compute_confidence(layout, mark))])
        return header + compute_signatures(layout.graph, self.settings).to_bytes()


def compute_confidence(layout: SalientLayout, mark: MarkData) -> float:
    """Return the confidence in [0, 1] that a person sees `layout` in `mark`.

    Corrected figures are less likely to be letters or fragments, so weak cues cost them less.
    """
    if mark.is_corrected:
        return math.sqrt(layout.salience)
    return MAX_DETECTED_CONFIDENCE * layout.salience
