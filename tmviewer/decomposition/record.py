"""Serialize a decomposition as lossless JSON, or as a few hundred bytes for the index.

Other programs edit the JSON, so each figure is self-contained and can be deleted, copied or moved
independently. Missing keys take defaults; invalid values raise `UserError` with the cause.
"""

__lazy_modules__ = ["tmviewer.decomposition.fitting.primitives"]

import json
import struct
import zlib
from enum import StrEnum
from itertools import pairwise
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.model import Decomposition, EdgeEdit, Figure, Kind, Label, Role, Shape
from tmviewer.runtime.arrays import Points
from tmviewer.runtime.errors import UserError

Record = dict[str, Any]

# Decimals written for centres, and the distance within which two positions are equal.
CENTRE_DECIMALS = 2
POSITION_TOLERANCE_PX = 0.75
# Larger than any image; larger coordinates would overflow the arithmetic on them.
MAX_COORDINATE_PX = 1e7
# Packed coordinates are quantized to this many steps along the mark's longer side.
QUANTIZATION_STEPS = 1000
MAX_TEXT_LENGTH = 500

_CORNER_COUNTS = {Kind.ELLIPSE: 4, Kind.RECTANGLE: 4, Kind.TRIANGLE: 3}
_KINDS, _ROLES, _LABELS = list(Kind), list(Role), [None, *Label]
_GRID_HEADER = struct.Struct("<3f")

type Coordinate = Annotated[float, Meta(gt=-MAX_COORDINATE_PX, lt=MAX_COORDINATE_PX)]
type Position = tuple[Coordinate, Coordinate]
type Index = Annotated[int, Meta(ge=0)]
type Count = Annotated[int, Meta(ge=1)]
type NonEmptyList[Item] = Annotated[list[Item], Meta(min_length=1)]


class _ShapeFields(Struct):
    paths: NonEmptyList[NonEmptyList[Position]]
    kind: str | None = None
    centre: Position | None = None


class _FigureFields(Struct):
    shapes: NonEmptyList[_ShapeFields]
    kind: str | None = None
    role: str = Role.FIGURE
    layers: Count = 1
    count: Count = 1
    centre: Position | None = None
    text: Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)] | None = None


class _EditFields(Struct):
    shapes: tuple[Index, Index]
    centres: tuple[Position, Position]
    label: str | None = None


class _DecompositionFields(Struct):
    figures: list[Record]
    """Validated one at a time, so that an error names the figure by its number."""
    edits: list[_EditFields] | None = None


def to_record(decomposition: Decomposition) -> Record:
    shapes = decomposition.shapes
    edits = [
        {
            "shapes": list(edit.ends),
            "centres": [_round_centre(shapes[end].centre) for end in edit.ends],
            "label": edit.label and edit.label.value,
        }
        for edit in decomposition.edge_edits
    ]
    return {
        "figures": [_serialize_figure(figure) for figure in decomposition.figures],
        "edits": edits,
    }


def _serialize_figure(figure: Figure) -> Record:
    shapes = [
        {
            "kind": shape.kind.value,
            "centre": _round_centre(shape.centre),
            "paths": [path.tolist() for path in shape.paths],
        }
        for shape in figure.shapes
    ]
    return {
        "kind": figure.kind.value,
        "role": figure.role.value,
        "layers": figure.layers,
        "count": figure.count,
        "centre": _round_centre(figure.centre),
        "shapes": shapes,
    } | ({} if figure.text is None else {"text": figure.text})


def _round_centre(centre: Points) -> list[float]:
    return [round(float(value), CENTRE_DECIMALS) for value in centre]


def from_record(record: Record) -> Decomposition:
    """Parse `record`. Raises `UserError` with the cause if it is invalid."""
    fields = validate_record(record, _DecompositionFields)
    figures = []
    for number, item in enumerate(fields.figures, 1):
        try:
            figures.append(_read_figure(validate_record(item, _FigureFields)))
        except UserError as error:
            raise UserError(f"figure {number}: {error}") from error
    shapes = Decomposition(tuple(figures)).shapes
    edits = (_read_edit(edit, shapes) for edit in fields.edits or ())
    return Decomposition(tuple(figures), tuple(edit for edit in edits if edit))


def _read_figure(fields: _FigureFields) -> Figure:
    shapes = [_read_shape(shape, fields.kind) for shape in fields.shapes]
    kind = read_choice(Kind, "kind", fields.kind or shapes[0].kind)
    if kind is not Kind.POLYLINES and all(shape.kind is not kind for shape in shapes):
        shapes = [fit_shape(kind, shape.points) for shape in shapes]
    shape_centres = [shape.centre for shape in fields.shapes if shape.centre]
    if fields.centre and len(shape_centres) == len(shapes):
        # If "centre" differs from the mean of the shapes' centres, the figure was moved.
        shift = np.array(fields.centre) - np.mean(shape_centres, axis=0)
        if np.hypot(*shift) > POSITION_TOLERANCE_PX:
            shapes = [shape.apply_affine(np.column_stack([np.eye(2), shift])) for shape in shapes]
    layers, count = fields.layers, fields.count
    if max(layers, count) > len(shapes):
        raise UserError(f'"layers" {layers} and "count" {count} need more than its shapes')
    role = read_choice(Role, "role", fields.role)
    has_text = role is Role.WORDS and fields.text is not None
    text = " ".join((fields.text or "").split()) if has_text else None
    return Figure(kind, tuple(shapes), role, layers, count, text)


def _read_shape(fields: _ShapeFields, figure_kind: str | None) -> Shape:
    kind = read_choice(Kind, "kind", fields.kind or figure_kind)
    paths = tuple(np.array(path, np.float64) for path in fields.paths)
    if kind is not Kind.POLYLINES:
        corner_count = len(paths[0])
        if len(paths) > 1 or corner_count != _CORNER_COUNTS.get(kind, max(corner_count, 3)):
            required_count = _CORNER_COUNTS.get(kind, "at least 3")
            raise UserError(f'a shape of kind "{kind}" needs one path of {required_count} points')
    return Shape(kind, paths)


def _read_edit(fields: _EditFields, shapes: tuple[Shape, ...]) -> EdgeEdit | None:
    """Resolve the edit's "centres" to indices into `shapes`; None if either has no shape."""
    label = None if fields.label is None else read_choice(Label, "label", fields.label)
    ends = []
    for centre, stored_index in zip(fields.centres, fields.shapes, strict=True):
        matching_indices = [
            index
            for index, shape in enumerate(shapes)
            if np.hypot(*(shape.centre - centre)) <= POSITION_TOLERANCE_PX
        ]
        if not matching_indices:
            return None
        ends.append(stored_index if stored_index in matching_indices else matching_indices[0])
    return EdgeEdit((min(ends), max(ends)), label) if ends[0] != ends[1] else None


def validate_record[Fields](record: object, schema: type[Fields]) -> Fields:
    """Convert parsed JSON to `schema`. Raises `UserError` with the invalid key and the cause."""
    try:
        # Not strict, because other programs write 2.0 or "2" for 2.
        return msgspec.convert(record, schema, strict=False)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at ")
        raise UserError(f'"{key.strip("`$.")}": {cause}' if key else cause) from None


def read_objects(record: Record, key: str, *, optional: bool = False) -> list[Record]:
    """Return the list of objects at `key`. If `optional`, it may be missing or null."""
    if optional and record.get(key) is None:
        return []
    try:
        return validate_record(record.get(key), list[Record])
    except UserError:
        raise UserError(f'"{key}" must be a list of objects') from None


def read_choice[Choice: StrEnum](choices: type[Choice], key: str, value: object) -> Choice:
    """Return the member of `choices` for `value`, ignoring case and surrounding spaces."""
    try:
        return choices(str(value).strip().lower())
    except ValueError:
        raise UserError(f'"{key}" is {value!r}, not one of {", ".join(choices)}') from None


def pack_decomposition(decomposition: Decomposition) -> bytes:
    """Encode `decomposition` as deflated integers, with delta-encoded coordinates.

    The figures' transcriptions follow as a JSON list, if there are any.
    """
    numbers = [len(decomposition.figures), len(decomposition.edge_edits)]
    for figure in decomposition.figures:
        numbers += [_KINDS.index(figure.kind), _ROLES.index(figure.role)]
        numbers += [figure.layers, figure.count, len(figure.shapes)]
        for shape in figure.shapes:
            numbers += [_KINDS.index(shape.kind), len(shape.paths), *map(len, shape.paths)]
    for edit in decomposition.edge_edits:
        numbers += [*edit.ends, _LABELS.index(edit.label)]
    paths = [path for shape in decomposition.shapes for path in shape.paths]
    points = np.concatenate(paths or [np.zeros((1, 2))])
    corner, step = points.min(axis=0), float(np.ptp(points, axis=0).max() or 1) / QUANTIZATION_STEPS
    deltas = np.diff(np.rint((points - corner) / step).astype(int), axis=0, prepend=0).ravel()
    # Zigzag encoding and byte-plane shuffling turn most high bytes into runs of zero.
    values = np.concatenate([[len(numbers)], numbers, (deltas << 1) ^ (deltas >> 63)]).astype("<u4")
    planes = values.view(np.uint8).reshape(-1, 4).T
    packed = _GRID_HEADER.pack(*corner, step) + zlib.compress(planes.tobytes(), wbits=-15)
    texts = [figure.text for figure in decomposition.figures]
    return packed + (json.dumps(texts).encode() if texts.count(None) < len(texts) else b"")


def unpack_decomposition(data: bytes) -> Decomposition:
    left, top, step = _GRID_HEADER.unpack_from(data)
    inflater = zlib.decompressobj(wbits=-15)
    planes = np.frombuffer(inflater.decompress(data[_GRID_HEADER.size :]), np.uint8).reshape(4, -1)
    texts = iter(json.loads(inflater.unused_data) if inflater.unused_data else ())
    values = planes.T.copy().view("<u4").ravel().astype(int)
    deltas = values[values[0] + 1 :].reshape(-1, 2)
    points = ((deltas >> 1) ^ -(deltas & 1)).cumsum(axis=0) * step + (left, top)
    read_next = iter(values[1 : values[0] + 1].tolist()).__next__
    figure_count, edit_count = read_next(), read_next()
    figures, bounds = [], [0]
    for _ in range(figure_count):
        kind, role, layers, count = (
            _KINDS[read_next()],
            _ROLES[read_next()],
            read_next(),
            read_next(),
        )
        shapes = []
        for _ in range(read_next()):
            shape_kind, bounds = _KINDS[read_next()], bounds[-1:]
            for _ in range(read_next()):
                bounds.append(bounds[-1] + read_next())
            shapes.append(Shape(shape_kind, tuple(points[a:b] for a, b in pairwise(bounds))))
        figures.append(Figure(kind, tuple(shapes), role, layers, count, next(texts, None)))
    edits = tuple(
        EdgeEdit((read_next(), read_next()), _LABELS[read_next()]) for _ in range(edit_count)
    )
    return Decomposition(tuple(figures), edits)
