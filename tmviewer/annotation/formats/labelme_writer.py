"""Export a correction as a labelme document: one labelme shape per path, one group per figure."""

import base64
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from tmviewer.annotation.formats.annotated_mark import COORDINATE_DECIMALS, AnnotatedMark
from tmviewer.decomposition.model import Figure, Kind, Role, Shape
from tmviewer.decomposition.record import Record, to_record
from tmviewer.imaging.curves import compute_norms, is_closed
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.arrays import Points
from tmviewer.storage.outputs import OutputKind

# labelme saves "version" first, so a file that it has saved is never replaced.
LABELME_FILE = OutputKind("an unedited labelme export", rb'\{"generator": "tmviewer"')
FORMAT_VERSION = "5.0.1"
_LABELME_IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
# Within this distance, an ellipse is written as a circle and a rectangle as axis-aligned.
REGULARITY_TOLERANCE_PX = 0.1


def build_labelme_document(mark: AnnotatedMark, output_path: Path) -> Record:
    """Return the document of `mark`. It embeds the picture if labelme cannot open the image."""
    decomposition, image_path = mark.correction.decomposition, mark.image_path
    reference = None
    if image_path and image_path.suffix.lower() in _LABELME_IMAGE_SUFFIXES and image_path.is_file():
        reference = image_path
        with suppress(ValueError):  # On Windows, another drive has no relative path.
            reference = Path(os.path.relpath(image_path, output_path.resolve().parent))
    return {
        "generator": "tmviewer",
        "version": FORMAT_VERSION,
        "flags": {},
        "sha256": mark.sha256,
        "shapes": [
            shape
            for group_id, figure in enumerate(decomposition.figures, 1)
            for shape in _iter_shapes(figure, group_id)
        ],
        "edits": to_record(decomposition)["edits"],
        "imagePath": reference.as_posix() if reference else mark.name,
        "imageData": None if reference else _encode_page(mark.picture),
        "imageWidth": mark.picture.size[0],
        "imageHeight": mark.picture.size[1],
    }


def _iter_shapes(figure: Figure, group_id: int) -> Iterator[Record]:
    for shape_id, shape in enumerate(figure.shapes):
        for shape_type, points in _iter_paths(shape):
            yield {
                "label": (figure.role if figure.role is Role.WORDS else shape.kind).value,
                "points": points.round(COORDINATE_DECIMALS).tolist(),
                "group_id": group_id,
                "description": figure.text or "",
                "shape_type": shape_type,
                "flags": {"frame": figure.role is Role.FRAME},
                # labelme preserves keys that it does not know.
                "tmviewer": {
                    "shape_id": shape_id,
                    "kind": shape.kind.value,
                    "layers": figure.layers,
                    "count": figure.count,
                    "has_text": figure.text is not None,
                },
            }


def _iter_paths(shape: Shape) -> Iterator[tuple[str, Points]]:
    """Yield the labelme shape type and the points of each path of `shape`."""
    corners = shape.paths[0]
    if shape.kind in (Kind.ELLIPSE, Kind.RECTANGLE):
        sides = corners[[1, 3]] - corners[0]
        if shape.kind is Kind.ELLIPSE and np.ptp(compute_norms(sides)) < REGULARITY_TOLERANCE_PX:
            yield "circle", np.array([corners.mean(axis=0), corners[:2].mean(axis=0)])
            return
        if shape.kind is Kind.RECTANGLE and abs(sides).min(axis=1).max() < REGULARITY_TOLERANCE_PX:
            yield "rectangle", np.array([corners.min(axis=0), corners.max(axis=0)])
            return
    for curve in shape.curves:
        if is_closed(curve):
            yield "polygon", curve[:-1]
        else:
            yield "linestrip" if len(curve) > 1 else "point", curve


def _encode_page(picture: Picture) -> str:
    """Return `picture` on a page of the original's size, as a base64 PNG."""
    (left, top), step = np.divide(picture.origin, -picture.scale), 1 / picture.scale
    page = Image.fromarray(picture.pixels).transform(
        picture.size,
        Image.Transform.AFFINE,
        (step, 0, left, 0, step, top),
        Image.Resampling.BILINEAR,
        fillcolor=picture.background,
    )
    file = io.BytesIO()
    page.save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
