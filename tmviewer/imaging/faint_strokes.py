"""Recover pale hairlines and finely dotted lines that segmentation gives to the background."""

import cv2
import numpy as np

from tmviewer.imaging.curves import dilate_mask
from tmviewer.imaging.patches import MIN_PALETTE_DISTANCE, Patches, draw_labels
from tmviewer.imaging.texture import compute_background_distance
from tmviewer.runtime.arrays import Pixels

# A stroke is narrower than this, and differs from the pixels on both sides by this many levels.
MAX_STROKE_WIDTH_PX = 7
MIN_RIDGE_CONTRAST = 20
# JPEG ringing lies within this distance of a patch of this area.
RINGING_DISTANCE_PX = 10
MIN_RINGING_SOURCE_AREA_PX = 28
# Dots up to twice this distance apart form one stroke.
LINK_RADIUS_PX = 3
# Minimum extent of a stroke, and maximum mean width, which excludes a grainy area.
MIN_STROKE_EXTENT_PX = 60
MAX_LINKED_WIDTH_PX = 11


def enhance_faint_strokes(pixels: Pixels, patches: Patches) -> Pixels | None:
    """Return `pixels` with the strokes in the background of `patches` drawn solid; None if none."""
    kernel = np.ones((MAX_STROKE_WIDTH_PX,) * 2, np.uint8)
    contrast = cv2.morphologyEx(compute_background_distance(pixels), cv2.MORPH_TOPHAT, kernel)
    ridges = (contrast > MIN_RIDGE_CONTRAST).view(np.uint8)
    is_source = patches.areas >= MIN_RINGING_SOURCE_AREA_PX
    is_source[0] = False
    ringing_kernel = np.ones((2 * RINGING_DISTANCE_PX + 1,) * 2, np.uint8)
    lost = ridges > cv2.dilate(draw_labels(patches.labels, is_source), ringing_kernel)
    if np.count_nonzero(lost & (patches.labels == 0)) < MIN_STROKE_EXTENT_PX / 2:
        return None
    linked = dilate_mask(lost.view(np.uint8), LINK_RADIUS_PX)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(linked)
    components = np.asarray(labels, np.int32)
    perimeters = np.bincount(
        components[linked > cv2.erode(linked, kernel[:3, :3])], minlength=count
    )
    lost_counts = np.bincount(components[lost], patches.labels[lost] == 0, count)
    selected = (
        (stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= MIN_STROKE_EXTENT_PX)
        & (2 * stats[:, cv2.CC_STAT_AREA] < MAX_LINKED_WIDTH_PX * perimeters)
        & (2 * lost_counts > np.bincount(components[lost], minlength=count))
    )
    selected[0] = False
    if not selected.any():
        return None
    area = selected.take(components)
    offset = pixels[area & lost].mean(axis=0) - pixels[0, 0]
    gain = max(1, 3 * MIN_PALETTE_DISTANCE / (np.linalg.norm(offset) + 1e-9))
    enhanced = pixels.copy()
    strokes = cv2.erode(area.view(np.uint8), kernel[:3, :3]).view(bool)
    enhanced[strokes] = (pixels[0, 0] + gain * offset).clip(0, 255)
    # Segmentation requires a uniform margin.
    enhanced[:2] = enhanced[-2:] = enhanced[:, :2] = enhanced[:, -2:] = pixels[0, 0]
    return enhanced
