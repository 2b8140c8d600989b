"""Assignment of ink segments to shapes, so that a decomposition can split the ink into views."""

from dataclasses import dataclass

import cv2
import numpy as np

from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.model import Decomposition, Role
from tmviewer.imaging.ink import Ink
from tmviewer.imaging.picture import Picture
from tmviewer.measures.geometry.segments import extract_edge_segments, sample_curve_segments
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray

# The cell size of the nearest-shape lookup grid, in working pixels.
CELL_SIZE_PX = 2
# An edge this far from every shape, with at most `MAX_SPECK_SEGMENTS` segments, is noise.
MIN_SPECK_DISTANCE_PX = 5.0
MAX_SPECK_SEGMENTS = 20
# Ink is deleted where the corrected curves are this much further away than the detected ones.
MIN_DELETED_DISTANCE_PX = 5.0
# A shape whose mean distance from the detected curves exceeds this was drawn freehand.
MIN_FREEHAND_DISTANCE_PX = 2.5


@dataclass(frozen=True)
class AssignedSegments:
    """Segments, each with the index of its shape in `Decomposition.shapes`."""

    segments: FloatArray
    shape_indices: IntArray

    def select_segments(self, shapes: BoolArray) -> FloatArray:
        return self.segments.compress(shapes.take(self.shape_indices), axis=0)


@dataclass(frozen=True)
class EdgeAssignment:
    """A mark's segments in working pixels, assigned to its shapes."""

    edges: AssignedSegments
    boundaries: AssignedSegments
    outlines: list[FloatArray]
    """The segments of each shape's curves, including occluded sections."""


def assign_edges(ink: Ink, decomposition: Decomposition, *, corrected: bool) -> EdgeAssignment:
    """Assign each ink segment to its nearest shape. If `corrected`, omit deleted figures' ink."""
    outlines = _sample_outlines(decomposition, ink.picture)
    shape_map, distances = _find_nearest_shapes(outlines, ink.picture)
    inner_edges = _find_inner_edges(ink, shape_map, distances)
    if inner_edges:
        seeds = [
            np.concatenate([o[:, :2], *inner_edges.get(i, [])]) for i, o in enumerate(outlines)
        ]
        shape_map = _find_nearest_shapes(seeds, ink.picture)[0]
    if corrected:
        detected = _sample_outlines(detect_decomposition(ink).decomposition, ink.picture)
        detected_distances = _find_nearest_shapes(detected, ink.picture)[1]
        keep_mask = (distances <= detected_distances + MIN_DELETED_DISTANCE_PX).astype(np.uint8)
        roles = [figure.role for figure in decomposition.figures for _ in figure.shapes]
        for outline, role in zip(outlines, roles, strict=True):
            rows, columns = _compute_cell_indices(outline, keep_mask.shape)
            if (
                role is not Role.FRAME
                and detected_distances[rows, columns].mean() > MIN_FREEHAND_DISTANCE_PX
            ):
                hull = cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32))
                cv2.fillConvexPoly(keep_mask, hull, 1)
        shape_map = np.where(keep_mask, shape_map, -1)

    def assign_segments(segments: FloatArray) -> AssignedSegments:
        shapes = shape_map[_compute_cell_indices(segments, shape_map.shape)]
        return (
            AssignedSegments(segments[shapes >= 0], shapes[shapes >= 0])
            if corrected
            else AssignedSegments(segments, shapes)
        )

    edges = _remove_specks(extract_edge_segments(ink.pixels), distances)
    return EdgeAssignment(
        assign_segments(edges), assign_segments(sample_curve_segments(ink.curves)), outlines
    )


def _remove_specks(edges: FloatArray, distances: FloatArray) -> FloatArray:
    """Drop short `edges` far from every shape. Long ones are shading, which the shapes omit."""
    cells = _compute_cell_indices(edges, distances.shape)
    is_distant = distances[cells] > MIN_SPECK_DISTANCE_PX
    if not is_distant.any():
        return edges
    raster = np.zeros(distances.shape, np.uint8)
    raster[cells] = 1
    components = np.asarray(cv2.connectedComponents(raster)[1], np.int32)[cells]
    return np.asarray(
        edges[~is_distant | (np.bincount(components)[components] > MAX_SPECK_SEGMENTS)]
    )


def _find_inner_edges(
    ink: Ink, shape_map: IntArray, distances: FloatArray
) -> dict[int, list[FloatArray]]:
    """Return the inner edges of thick strokes by shape index; they may be nearer to enclosed
    shapes.
    """
    edges_by_shape: dict[int, list[FloatArray]] = {}
    for region in ink.regions.values():
        parent = ink.regions.get(region.parent)
        if parent and 2 * len(region.outline) > len(parent.outline) and ink.is_hole(region):
            edge = region.outline[::CELL_SIZE_PX]
            if (
                np.median(distances[_compute_cell_indices(edge, shape_map.shape)])
                > MIN_FREEHAND_DISTANCE_PX
            ):
                shape_index = int(
                    np.bincount(
                        shape_map[_compute_cell_indices(parent.outline, shape_map.shape)]
                    ).argmax()
                )
                edges_by_shape.setdefault(shape_index, []).append(edge)
    return edges_by_shape


def _sample_outlines(decomposition: Decomposition, picture: Picture) -> list[FloatArray]:
    return [
        sample_curve_segments([picture.to_working(curve) for curve in shape.curves])
        for shape in decomposition.shapes
    ]


def _compute_cell_indices(segments: FloatArray, grid: tuple[int, ...]) -> tuple[IntArray, IntArray]:
    columns, rows = (
        ((segments[:, axis] + 0.5) / CELL_SIZE_PX).astype(np.intp) for axis in range(2)
    )
    return rows.clip(0, grid[0] - 1), columns.clip(0, grid[1] - 1)


def _find_nearest_shapes(
    outlines: list[FloatArray], picture: Picture
) -> tuple[IntArray, FloatArray]:
    """Return each cell's nearest index in `outlines`, and the distance in working pixels."""
    height, width = picture.pixels.shape[:2]
    raster = np.full((height // CELL_SIZE_PX + 1, width // CELL_SIZE_PX + 1), -1, np.int32)
    shapes = np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines])
    raster[_compute_cell_indices(np.concatenate(outlines), raster.shape)] = shapes
    blank = raster < 0
    distances, nearest = cv2.distanceTransformWithLabels(
        blank.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return raster[~blank][np.asarray(nearest, np.int32) - 1], np.asarray(
        distances * CELL_SIZE_PX, np.float32
    )
