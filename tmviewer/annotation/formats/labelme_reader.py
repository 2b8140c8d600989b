"""Read labelme files as corrections by the importing user."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
from msgspec import Struct, field

from tmviewer.annotation.corrections_file import CorrectionLine
from tmviewer.decomposition.edits import transforms
from tmviewer.decomposition.edits.differences import are_equivalent
from tmviewer.decomposition.edits.draft import create_figure
from tmviewer.decomposition.edits.geometry import create_shape_from_paths, sort_outermost_first
from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.decomposition.record import (
    POSITION_TOLERANCE_PX,
    Count,
    Position,
    Record,
    from_record,
    to_record,
    validate_record,
)
from tmviewer.imaging.curves import close_ring
from tmviewer.imaging.formats import read_file
from tmviewer.imaging.thumbnail import decode_thumbnail
from tmviewer.index.collection import Collection
from tmviewer.index.image_store import UnknownMarkError
from tmviewer.index.tracking.records import load_former_hashes
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction, ReviewState

_MIN_POINT_COUNTS = {
    "polygon": 3,
    "oriented_rectangle": 4,
    "rectangle": 2,
    "circle": 2,
    "line": 2,
    "linestrip": 2,
    "point": 1,
}
_LABEL_KINDS = {kind.value: kind for kind in Kind} | {"circle": Kind.ELLIPSE}
_LABEL_ROLES = {"words": Role.WORDS, "word": Role.WORDS, "text": Role.WORDS, "frame": Role.FRAME}


class _ExportedFields(Struct):
    shape_id: int
    kind: str
    layers: Count
    count: Count
    has_text: bool


class _ShapeFields(Struct):
    points: list[Position]
    label: str = ""
    shape_type: str | None = None
    group_id: int | None = None
    description: str | None = None
    flags: dict[str, bool] | None = None
    exported: _ExportedFields | None = field(default=None, name="tmviewer")

    @property
    def name(self) -> str:
        return self.label.strip().lower()

    @property
    def role(self) -> Role:
        is_frame = self.flags and self.flags.get("frame")
        return _LABEL_ROLES.get(self.name, Role.FRAME if is_frame else Role.FIGURE)


class _DocumentFields(Struct, rename="camel"):
    shapes: list[_ShapeFields]
    image_path: str = ""
    image_width: int | None = None
    image_height: int | None = None
    sha256: str = ""
    edits: list[Record] | None = None


def is_labelme_document(data: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        document = json.loads(data)
        return isinstance(document, dict) and "shapes" in document and "figures" not in document
    return False


def read_labelme_files(
    collection: Collection, paths: Sequence[Path], job: Job, input_path: Path
) -> list[CorrectionLine]:
    """Read those of `paths` that are labelme files with shapes. `input_path` is for messages."""
    lines, former_hashes, document_count = [], load_former_hashes(collection.work), 0
    author, time = collection.work.get_attribution()
    for index, path in enumerate(paths):
        job.report_progress("Reading labelme files", index, len(paths))
        try:
            record = json.loads(path.read_bytes())
            if not (isinstance(record, dict) and "shapes" in record):
                continue
            document_count += 1
            document = validate_record(record, _DocumentFields)
            if not document.shapes:
                continue
            sha256 = _identify_image(collection, document, path, former_hashes)
            decomposition = _read_decomposition(document)
        except (UserError, ValueError, RecursionError) as error:
            raise UserError(f"{path}: {error}") from None
        applied = corrections.load_versions(collection.work, sha256).applied
        # The export rounds coordinates, which must not make an unedited file a new correction.
        if applied and are_equivalent(applied.decomposition, decomposition, POSITION_TOLERANCE_PX):
            lines.append(CorrectionLine(sha256, applied, (), has_author=True))
        else:
            name = PureWindowsPath(document.image_path).name.encode(errors="replace").decode()
            correction = Correction(decomposition, ReviewState.CORRECTED, author, time, name)
            lines.append(CorrectionLine(sha256, correction, (), has_author=False))
    if not document_count:
        raise UserError(f"{input_path} contains no labelme file")
    return lines


def _identify_image(
    collection: Collection, document: _DocumentFields, path: Path, former_hashes: dict[str, str]
) -> str:
    """Return the SHA-256 of the document's image, and check the image's size."""
    sha256 = document.sha256 or _find_image(collection, document.image_path, path.parent)
    sha256 = former_hashes.get(sha256, sha256)
    try:
        width, height = decode_thumbnail(collection.load_thumbnail(sha256)).size
    except UnknownMarkError, ValueError:
        raise UserError(f"its image {document.image_path!r} is not in the collection") from None
    if (document.image_width or width, document.image_height or height) != (width, height):
        raise UserError(
            f"it describes an image of {document.image_width} × {document.image_height} pixels,"
            f" but {document.image_path!r} has {width} × {height}"
        )
    return sha256


def _find_image(collection: Collection, image_path: str, directory: Path) -> str:
    """Match the content of the file `image_path`, or else the longest suffix of its path."""
    images, reference = collection.index.list_images(), PureWindowsPath(image_path)
    with suppress(OSError, UnreadableImageError):
        if (file := directory / reference.as_posix()).is_file():
            sha256 = hashlib.sha256(read_file(file)).hexdigest()
            if len(images.find_rows(sha256)):
                return sha256
    for start in range(len(reference.parts)):
        suffix = "/".join(reference.parts[start:])
        rows = np.flatnonzero(
            (images.names == suffix) | np.strings.endswith(images.names, f"/{suffix}")
        )
        hashes = {images.get_sha256(int(row)) for row in rows}
        if len(hashes) > 1:
            raise UserError(f"{len(hashes)} images of the collection are named {suffix!r}")
        if hashes:
            return hashes.pop()
    return ""


def _read_decomposition(document: _DocumentFields) -> Decomposition:
    groups: dict[object, list[_ShapeFields]] = {}
    for index, fields in enumerate(document.shapes):
        key = index if fields.group_id is None else (fields.group_id, fields.role)
        groups.setdefault(key, []).append(fields)
    decomposition = Decomposition(tuple(map(_read_figure, groups.values())))
    return from_record(to_record(decomposition) | {"edits": document.edits})


def _read_figure(members: list[_ShapeFields]) -> Figure:
    parts: dict[object, list[Shape]] = {}
    for index, fields in enumerate(members):
        shape = _read_shape(fields)
        is_path = fields.exported and shape.kind is Kind.POLYLINES
        key = ("shape", fields.exported.shape_id) if fields.exported and is_path else index
        parts.setdefault(key, []).append(shape)
    shapes = [
        Shape(each[0].kind, tuple(sort_outermost_first([p for s in each for p in s.paths])))
        for each in parts.values()
    ]
    role, exported = members[0].role, members[0].exported
    layers, count = (exported.layers, exported.count) if exported else (1, 1)
    if len(shapes) % (layers * count):  # Members were added or deleted in labelme.
        layers = count = 1
    # Every member was exported with the text, so the edited one is the rarest.
    texts = [each.description for each in members if each.description]
    text = min(texts, key=texts.count, default="" if exported and exported.has_text else None)
    return replace(create_figure(shapes, role, layers, count), text=text)


def _read_shape(fields: _ShapeFields) -> Shape:
    shape_type, points = fields.shape_type or "polygon", np.array(fields.points, float)
    if shape_type not in _MIN_POINT_COUNTS:
        supported = ", ".join(_MIN_POINT_COUNTS)
        raise UserError(
            f'"shape_type" of {fields.label!r} is {shape_type!r}, not one of {supported}'
        )
    if len(points) < (min_count := _MIN_POINT_COUNTS[shape_type]):
        raise UserError(f"the {shape_type} {fields.label!r} needs at least {min_count} points")
    kind = _LABEL_KINDS.get(fields.name)
    if kind is None and fields.exported:
        kind = _LABEL_KINDS.get(fields.exported.kind)
    if shape_type == "circle":
        radius = np.linalg.norm(points[1] - points[0])
        return transforms.create_shape_in_box(Kind.ELLIPSE, points[0] - radius, points[0] + radius)
    if shape_type == "rectangle":
        kind = kind if kind in (Kind.ELLIPSE, Kind.TRIANGLE) else Kind.RECTANGLE
        return transforms.create_shape_in_box(kind, points.min(axis=0), points.max(axis=0))
    if shape_type in ("line", "linestrip", "point"):
        return Shape(Kind.POLYLINES, (points,))
    if kind is None:
        return create_shape_from_paths([close_ring(points)])
    if kind is Kind.CONVEX_POLYGON or (kind is Kind.TRIANGLE and len(points) == 3):
        return transforms.create_polygon(points)
    return fit_shape(kind, close_ring(points))
