"""The options of a search that affect how two marks are compared."""

from dataclasses import dataclass, field

from tmviewer.decomposition.layout_graph.graph import LayoutSettings


@dataclass(frozen=True)
class AllowedTransforms:
    """Whether a mark may be mirrored or rotated to match another."""

    mirrored: bool = True
    rotated: bool = True


@dataclass(frozen=True)
class MatchOptions:
    transforms: AllowedTransforms = field(default_factory=AllowedTransforms)
    ignore_words: bool = False
    ignore_frames: bool = False
    layout: LayoutSettings = field(default_factory=LayoutSettings)
