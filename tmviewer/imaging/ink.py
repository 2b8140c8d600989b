"""A mark's ink: its denoised pixels and its regions of one colour."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap

import cv2
import numpy as np

from tmviewer.imaging import pixel_kernels, texture
from tmviewer.imaging.curves import (
    create_disc_kernel,
    dilate_mask,
    sample_points,
    simplify_ring,
)
from tmviewer.imaging.faint_strokes import enhance_faint_strokes
from tmviewer.imaging.patches import (
    MIN_PALETTE_DISTANCE,
    Patches,
    draw_labels,
    merge_patches,
    segment_patches,
)
from tmviewer.imaging.picture import MARGIN_PX, Picture
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Pixels, Points

# Smaller patches are speckles: thresholds for a clean image and for a noisy scan.
SPECKLE_AREA_PX = 7.0
SCAN_SPECKLE_AREA_PX = 30.0
# Boundary position error in a clean image and in a noisy scan.
BOUNDARY_NOISE_PX = 0.4
SCAN_BOUNDARY_NOISE_PX = 0.9
# Pale ink: minimum contrast with the background, overall and along its border (where a stain or a
# shadow fades out); minimum fraction of the picture; and minimum width, which excludes halos.
MIN_PALE_INK_CONTRAST = 18.0
MIN_PALE_BORDER_CONTRAST = 24.0
MIN_PALE_INK_FRACTION = 0.05
MIN_PALE_INK_WIDTH_PX = 9
# A mark with more regions is too complex to decompose; only its largest regions are retained.
MAX_REGIONS = 400
# Douglas-Peucker's tolerance, in pixels.
CURVE_TOLERANCE_PX = 0.9


@dataclass(frozen=True, eq=False)
class Region:
    """A connected area of one colour. Background enclosed by ink is also a region."""

    label: int
    """Its value in `Ink.labels`, and its key in `Ink.regions`."""
    outline: Points
    """Its outer boundary, clockwise, one point per pixel border, the first not repeated."""
    adjacent_labels: IntArray
    """For each outline point, the label of the adjacent region."""
    colour: FloatArray
    area: float
    parent: int
    """The label of the enclosing region; 0 for the background."""


@dataclass(frozen=True, eq=False)
class Ink:
    """The segmented foreground of a picture. Coordinates are working pixels."""

    picture: Picture
    pixels: Pixels
    """`picture.pixels` with speckles removed and hatching and stippling filled."""
    labels: IntArray
    """Each pixel's region label; 0 for the background around the mark."""
    regions: dict[int, Region]
    """Never empty. A region follows its parent."""
    noise: float
    """The boundary position error, in pixels."""
    is_too_complex: bool
    """Whether there were too many regions to retain them all."""

    @cached_property
    def curves(self) -> tuple[Points, ...]:
        """The boundaries of all regions, simplified. Each ends on its first point."""
        return tuple(
            simplify_ring(region.outline, max(CURVE_TOLERANCE_PX, 1.5 * self.noise))
            for region in self.regions.values()
        )

    def draw_regions(self, is_selected: BoolArray) -> Pixels:
        """Return a mask that is 1 on the regions whose labels `is_selected` flags."""
        return draw_labels(self.labels, is_selected)

    def is_hole(self, region: Region) -> bool:
        """Return whether `region` is a hole in its parent, with the colour of the parent's
        background.
        """
        if not region.parent:
            return False
        background_label = self.regions[region.parent].parent
        colour = (
            self.regions[background_label].colour if background_label else self.picture.background
        )
        distance = math.dist(region.colour, colour)
        if distance < MIN_PALETTE_DISTANCE:
            return True
        # Anti-aliasing tints a narrow hole with the ink around it.
        ink_colour = self.regions[region.parent].colour
        excess_distance = (
            distance + math.dist(region.colour, ink_colour) - math.dist(ink_colour, colour)
        )
        return region.area < 2 * len(region.outline) and excess_distance < MIN_PALETTE_DISTANCE


def find_ink(picture: Picture) -> Ink:
    """Denoise `picture` and segment it into regions."""
    pixels, speckle_area = picture.pixels, SPECKLE_AREA_PX
    patches = segment_patches(pixels)
    if len(patches.areas) > texture.MIN_PATCH_COUNT:
        pixels, speckle_area = _remove_noise(pixels, patches)
    original_patches = patches
    if pixels is not picture.pixels:
        patches = segment_patches(pixels)
    else:
        patches = _recover_pale_ink(pixels, patches)
    merged_patches = merge_patches(patches, speckle_area)
    if (
        patches is original_patches
        and (enhanced := enhance_faint_strokes(pixels, merged_patches)) is not None
    ):
        merged_patches = merge_patches(segment_patches(enhanced), speckle_area)
    is_too_complex = len(merged_patches.areas) > MAX_REGIONS
    if is_too_complex:
        merged_patches = merge_patches(
            merged_patches, np.sort(merged_patches.areas)[-MAX_REGIONS // 2] + 1
        )
    if len(merged_patches.areas) == 1:
        merged_patches, is_too_complex = _create_full_patch(picture), True
    elif speckle_area > SPECKLE_AREA_PX:
        pixels = _remove_speckles(
            pixels, patches.areas.take(patches.labels) < speckle_area, merged_patches
        )
    noise = BOUNDARY_NOISE_PX if pixels is picture.pixels else SCAN_BOUNDARY_NOISE_PX
    # Upscaling a small image enlarges both its speckles and its pixels.
    noise *= max(1, speckle_area / SCAN_SPECKLE_AREA_PX, min(4, 1 / picture.scale)) ** 0.4
    return Ink(
        picture,
        pixels,
        merged_patches.labels,
        _build_regions(merged_patches),
        noise,
        is_too_complex,
    )


def _remove_noise(pixels: Pixels, patches: Patches) -> tuple[Pixels, float]:
    """Fill texture and smooth noisy edges; return the pixels and the speckle area threshold."""
    ink, grains = texture.threshold_ink(pixels), texture.find_grains(patches)
    area = texture.find_hatched_area(ink)
    # Curved hatching is only partly detected, but has the roughness of stippling throughout.
    if len(grains) >= texture.MIN_GRAIN_COUNT or area.any():
        area |= texture.find_stippled_area(pixels, ink, grains)
    denoised = texture.fill_texture(pixels, ink, area) if area.any() else pixels
    speckle_area = SPECKLE_AREA_PX if denoised is pixels else SCAN_SPECKLE_AREA_PX
    if texture.is_speckled(pixels, ink, grains):
        speckle_area = max(SCAN_SPECKLE_AREA_PX, 5 * float(np.percentile(grains[:, 2], 90)))
        denoised = texture.smooth_scan(denoised)
    if denoised is not pixels:
        border_width = MARGIN_PX - 2
        denoised[:border_width] = denoised[-border_width:] = denoised[:, :border_width] = denoised[
            :, -border_width:
        ] = pixels[0, 0]
    return denoised, speckle_area


def _recover_pale_ink(pixels: Pixels, patches: Patches) -> Patches:
    """Segment again if wide areas of pale or soft-edged ink were labelled as background."""
    background, min_area = (
        pixels[0, 0].astype(np.float32),
        MIN_PALE_INK_FRACTION * patches.labels.size,
    )
    if (
        math.dist(patches.colours[0], background) * patches.areas[0]
        < 2 * MIN_PALE_BORDER_CONTRAST * min_area
    ):
        return patches
    blurred = np.asarray(cv2.blur(pixels, (3, 3)), np.uint8)
    squares = (
        cv2.LUT(channel, (np.arange(256, dtype=np.float32) - level) ** 2)
        for channel, level in zip(cv2.split(blurred), background, strict=True)
    )
    distances = np.sqrt(sum(squares))
    pale_mask = ((distances > MIN_PALE_INK_CONTRAST) & (patches.labels == 0)).view(np.uint8)
    wide_mask = np.asarray(
        cv2.morphologyEx(pale_mask, cv2.MORPH_OPEN, create_disc_kernel(MIN_PALE_INK_WIDTH_PX)),
        np.uint8,
    )
    if np.count_nonzero(wide_mask) < min_area:
        return patches
    count, labels = cv2.connectedComponents(wide_mask)
    components = np.asarray(labels, np.int32)
    areas = np.bincount(components.ravel(), minlength=count)
    borders = wide_mask > cv2.erode(wide_mask, create_disc_kernel(7))
    contrast_counts = np.bincount(
        components[borders], distances[borders] > MIN_PALE_BORDER_CONTRAST, count
    )
    selected = (contrast_counts > 0.7 * np.bincount(components[borders], minlength=count)) & (
        areas > min_area / 4
    )
    selected[0] = False
    if areas[selected].sum() < min_area:
        return patches
    ink = (dilate_mask(selected.view(np.uint8).take(components), 3) & pale_mask).view(bool)
    enhanced = pixels.copy()
    gain = 1 + 1.5 * MIN_PALETTE_DISTANCE / distances[ink, None]
    enhanced[ink] = (background + gain * (blurred[ink] - background)).clip(0, 255)
    return segment_patches(enhanced)


def _remove_speckles(pixels: Pixels, speckles: BoolArray, merged_patches: Patches) -> Pixels:
    """Fill `speckles` with the colour of the region that each was merged into."""
    region_colours = (
        merged_patches.colours.round().astype(np.uint8).take(merged_patches.labels, axis=0)
    )
    mask = cv2.dilate(speckles.view(np.uint8), np.ones((5, 5), np.uint8))
    return np.asarray(cv2.copyTo(region_colours, mask, pixels.copy()), np.uint8)


def _create_full_patch(picture: Picture) -> Patches:
    """Return the picture's rectangle as one patch, the fallback when no foreground is found."""
    block = np.zeros_like(picture.pixels)
    block[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX] = 255
    return segment_patches(block)


def _build_regions(patches: Patches) -> dict[int, Region]:
    width = patches.labels.shape[1]
    points, adjacent_labels, starts = pixel_kernels.trace_outlines(
        patches.labels.ravel(), patches.first_pixels[1:], width
    )
    regions: dict[int, Region] = {}
    colours, areas, spans = patches.colours, patches.areas.tolist(), pairwise(starts.tolist())
    for label, span in enumerate(starmap(slice, spans), 1):
        # The region above the first pixel is either the parent or a sibling.
        parent = int(adjacent_labels[span.start])
        if parent:
            parent_outline = regions[parent].outline.astype(np.float32)
            probes = sample_points(points[span], 3).tolist()
            if any(cv2.pointPolygonTest(parent_outline, probe, True) < 0.2 for probe in probes):
                parent = regions[parent].parent
        regions[label] = Region(
            label, points[span], adjacent_labels[span], colours[label], areas[label], parent
        )
    return regions
