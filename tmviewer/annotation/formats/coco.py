"""Export corrections as a COCO instance segmentation data set, one annotation per figure."""

from collections.abc import Iterable

import shapely
from shapely.geometry.base import BaseGeometry

from tmviewer.annotation.formats.annotated_mark import (
    COORDINATE_DECIMALS,
    AnnotatedMark,
    get_category_name,
)
from tmviewer.decomposition.edits.geometry import compute_silhouette
from tmviewer.decomposition.model import Figure, Kind, Role
from tmviewer.decomposition.record import Record
from tmviewer.storage.outputs import OutputKind

COCO_FILE = OutputKind("a COCO file", rb'\{"info": \{"description": "tmviewer corrections"')
CATEGORY_IDS = {each.value: number for number, each in enumerate((*Kind, Role.WORDS), 1)}
# COCO has no lines, so an open path becomes a strip of this width.
LINE_WIDTH_PX = 2


def build_coco_document(marks: Iterable[AnnotatedMark]) -> Record:
    images: list[Record] = []
    annotations: list[Record] = []
    for image_id, mark in enumerate(marks, 1):
        (width, height), correction = mark.picture.size, mark.correction
        images.append(
            {
                "id": image_id,
                "file_name": mark.name,
                "width": width,
                "height": height,
                "sha256": mark.sha256,
                "author": correction.author,
                "time": correction.time,
                "state": correction.state.value,
            }
        )
        for figure in correction.decomposition.figures:
            if polygons := _compute_polygons(figure, shapely.box(0, 0, width, height)):
                identifiers = {"id": len(annotations) + 1, "image_id": image_id}
                annotations.append(identifiers | _build_annotation(figure, polygons))
    return {
        "info": {"description": "tmviewer corrections"},
        "licenses": [],
        "categories": [
            {"id": number, "name": name, "supercategory": "figure"}
            for name, number in CATEGORY_IDS.items()
        ],
        "images": images,
        "annotations": annotations,
    }


def _compute_polygons(figure: Figure, image_box: BaseGeometry) -> list[shapely.Polygon]:
    """Return the disjoint polygons of `figure` in `image_box`. COCO's polygons have no holes."""
    parts = shapely.get_parts([compute_silhouette(shape) for shape in figure.shapes])
    areas = [part if part.area else part.buffer(LINE_WIDTH_PX / 2, quad_segs=2) for part in parts]
    filled = shapely.union_all(_fill_holes(shapely.union_all(areas)))
    return _fill_holes(shapely.intersection(filled, image_box))


def _fill_holes(geometry: BaseGeometry) -> list[shapely.Polygon]:
    return [shapely.Polygon(part.exterior) for part in shapely.get_parts(geometry) if part.area]


def _build_annotation(figure: Figure, polygons: list[shapely.Polygon]) -> Record:
    left, top, right, bottom = shapely.total_bounds(polygons).round(COORDINATE_DECIMALS).tolist()
    box = left, top, right - left, bottom - top
    attributes = {"role": figure.role.value, "layers": figure.layers, "count": figure.count}
    return {
        "category_id": CATEGORY_IDS[get_category_name(figure)],
        "segmentation": [
            shapely.get_coordinates(polygon)[:-1].round(COORDINATE_DECIMALS).ravel().tolist()
            for polygon in polygons
        ],
        "bbox": [round(value, COORDINATE_DECIMALS) for value in box],
        "area": round(sum(polygon.area for polygon in polygons), COORDINATE_DECIMALS),
        "iscrowd": 0,
        "attributes": attributes | ({} if figure.text is None else {"text": figure.text}),
    }
