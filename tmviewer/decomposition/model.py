"""Shapes, figures and decompositions. Positions are pixels of the upright original."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import cv2
import numpy as np

from tmviewer.runtime.arrays import FloatArray, Points

_ANGLES = np.linspace(0, 2 * np.pi, 49)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_UNIT_CIRCLE[-1] = _UNIT_CIRCLE[0]


class Kind(StrEnum):
    ELLIPSE = "ellipse"
    RECTANGLE = "rectangle"
    TRIANGLE = "triangle"
    CONVEX_POLYGON = "convex-polygon"
    POLYLINES = "polylines"


class Role(StrEnum):
    FIGURE = "figure"
    FRAME = "frame"
    WORDS = "words"


class Label(StrEnum):
    """The label of a layout graph edge: a direction, or the pattern that contains the edge."""

    EAST_WEST = "east-west"
    NORTH_SOUTH = "north-south"
    NORTHEAST_SOUTHWEST = "northeast-southwest"
    NORTHWEST_SOUTHEAST = "northwest-southeast"
    SQUARE = "square"
    TRIANGLE = "triangle"
    CIRCLE = "circle"


@dataclass(frozen=True, eq=False)
class Shape:
    """One basic shape.

    A primitive has one path: its corners in order, the first not repeated. An ellipse stores the
    four corners of its oriented bounding box, so every kind is transformed by its points alone.
    `polylines` has any number of paths, the outermost first; a closed one ends on its first point.
    """

    kind: Kind
    paths: tuple[Points, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and self._value == other._value

    def __hash__(self) -> int:
        return hash(self._value)

    @cached_property
    def _value(self) -> tuple[object, ...]:
        return self.kind, *(path.tobytes() for path in self.paths)

    @cached_property
    def curves(self) -> tuple[Points, ...]:
        """The lines to draw. A closed one ends on its first point."""
        if self.kind is Kind.POLYLINES:
            return self.paths
        corners = self.paths[0]
        if self.kind is Kind.ELLIPSE:
            half_axes = (corners[[1, 3]] - corners[0]) / 2
            return (_UNIT_CIRCLE @ half_axes + (corners[0] + corners[2]) / 2,)
        return (np.concatenate([corners, corners[:1]]),)

    @cached_property
    def points(self) -> Points:
        return np.concatenate(self.curves)

    @cached_property
    def centre(self) -> Points:
        """The centroid of the area inside the outermost curve; of its points where it is open."""
        outline = self.curves[0]
        if outline[0].tolist() == outline[-1].tolist():
            moments = cv2.moments(outline.astype(np.float32))
            # The signed areas of a self-intersecting curve cancel, which displaces its centroid.
            if moments["m00"]:
                x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
                xs, ys = outline.T.tolist()
                if min(xs) <= x <= max(xs) and min(ys) <= y <= max(ys):
                    return np.array([x, y])
        return np.asarray(self.points.mean(axis=0))

    def apply_affine(self, matrix: FloatArray) -> Shape:
        """Return the shape transformed by the affine `matrix`, (2, 3)."""
        return Shape(self.kind, tuple(path @ matrix[:, :2].T + matrix[:, 2] for path in self.paths))


@dataclass(frozen=True)
class Figure:
    """A perceptual unit of a mark.

    It is one shape, concentric shapes of one kind (`layers`, outermost first), `count` copies in a
    pattern (stored consecutively), or a group of nearby shapes (`polylines`).
    """

    kind: Kind
    shapes: tuple[Shape, ...]
    role: Role = Role.FIGURE
    layers: int = 1
    count: int = 1
    text: str | None = None
    """An annotator's transcription of a words figure, which replaces the text that OCR reads."""

    @cached_property
    def points(self) -> Points:
        return np.concatenate([shape.points for shape in self.shapes])

    @cached_property
    def centre(self) -> Points:
        """The mean of its shapes' centres."""
        return np.asarray(sum(shape.centre for shape in self.shapes) / len(self.shapes))


@dataclass(frozen=True)
class EdgeEdit:
    """A manual override of one layout graph edge: its label, or None to remove the edge."""

    ends: tuple[int, int]
    """Indices into `Decomposition.shapes`, ascending."""
    label: Label | None


@dataclass(frozen=True)
class Decomposition:
    """A mark's figures and manual edge edits. Immutable: an edit returns a new instance."""

    figures: tuple[Figure, ...]
    edge_edits: tuple[EdgeEdit, ...] = ()

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        """All shapes, in figure order."""
        return tuple(shape for figure in self.figures for shape in figure.shapes)


@dataclass(frozen=True)
class Detection:
    """The detector's result for a mark."""

    decomposition: Decomposition
    """The interpretation with the lowest complexity."""
    confidence: float
    """In [0, 1]; 0 if the mark was too complex to decompose, so that only boundaries are stored."""
    alternatives: tuple[Decomposition, ...] = ()
