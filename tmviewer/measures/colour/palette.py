"""A mark's palette: its dominant colours, with the weight and position of each."""

import cv2
import numpy as np

from tmviewer.imaging.background import MIN_INK_CONTRAST, compute_colour_distance
from tmviewer.imaging.picture import MARGIN_PX, Picture
from tmviewer.measures.colour.oklab import convert_to_oklab, is_chromatic
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Pixels, RecordArray

PALETTE_SIZE = 4
# An entry has Oklab's L, a and b; the centroid's x and y, from the centre of the mark's bounding
# box and as fractions of its sides; the pixels' RMS distance from that centroid; and a weight.
COLOUR_COLUMNS, POSITION_COLUMNS, WEIGHT_COLUMN = (0, 3), (3, 6), 6
STEPS_PER_UNIT = 200
# A mark that is only black, white and grey has an all-zero record.
PALETTE_DTYPE = np.dtype([("entries", np.int8, (PALETTE_SIZE, 7)), ("is_colour_only", np.bool_)])

# The mark is sampled on a square grid with this side.
GRID_SIDE = 56
# A background with at least this level in every channel is paper, however yellowed.
MIN_PAPER_LEVEL = 180
# A pixel with less than this fraction of its neighbours' contrast is an anti-aliased edge.
MIN_RELATIVE_CONTRAST = 0.8
# Subpixel rendering gives black text coloured fringes, which cancel over this many source pixels.
HUE_BLUR_PX = 4
# Oklab distances: the side of a histogram bin, and the radius of one dominant colour.
BIN_SIZE, CLUSTER_RADIUS = 0.025, 0.07
# A colour that covers less of the ink is a fringe or a stain.
MIN_AREA_FRACTION = 0.015
# The weight of black and grey against that of a hue: most coloured marks have black lettering too.
NEUTRAL_WEIGHT = 0.25
# A colour-only mark is a filled rectangle of at most `MAX_BAND_COUNT` parallel bands.
MIN_FILLED_FRACTION, MAX_OUTLIER_FRACTION, MAX_BAND_COUNT = 0.85, 0.003, 4
# The largest Oklab distance between the pixels of one band.
BAND_TOLERANCE = 0.04
# The border that the band test omits, because resizing blurs it.
BAND_INSET_PX = 5


def extract_palette(picture: Picture) -> RecordArray:
    """Return the `PALETTE_DTYPE` record of `picture`, as an array of length 1."""
    record = np.zeros(1, PALETTE_DTYPE)
    colours, is_ink = _sample_mark(picture)
    if not is_chromatic(colours[is_ink]).any():
        return record
    positions = (np.argwhere(is_ink)[:, ::-1] + 0.5) / GRID_SIDE - 0.5
    entries = _build_entries(colours[is_ink], positions)
    if is_chromatic(entries).any():
        record["entries"][0, : len(entries)] = np.rint(entries * STEPS_PER_UNIT)
        record["is_colour_only"] = _is_colour_only(picture, colours, is_ink)
    return record


def _has_coloured_background(picture: Picture) -> bool:
    is_paper = min(picture.background) >= MIN_PAPER_LEVEL
    return not is_paper and bool(is_chromatic(convert_to_oklab(picture.background)))


def _sample_mark(picture: Picture) -> tuple[FloatArray, BoolArray]:
    """Return the Oklab colours at the grid's points, and whether each belongs to the mark."""
    if _has_coloured_background(picture):
        # A coloured page is a part of the mark, so the grid spans the page.
        steps = (np.arange(GRID_SIDE) + 0.5) / GRID_SIDE
        columns, rows = np.rint(picture.to_working(steps[:, None] * picture.size)).astype(int).T
        page = picture.pixels.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
        return convert_to_oklab(page), np.ones((GRID_SIDE, GRID_SIDE), np.bool_)
    pixels = picture.pixels[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]
    contrast = compute_colour_distance(pixels, picture.background)
    local_maximum = _sample_grid(cv2.dilate(contrast, np.ones((3, 3), np.uint8)))
    grid_contrast = _sample_grid(contrast)
    is_ink = grid_contrast > np.maximum(MIN_INK_CONTRAST, MIN_RELATIVE_CONTRAST * local_maximum)
    # Take each point's hue from its neighbourhood, and restore the contrast that blurring removed.
    side = round(HUE_BLUR_PX / min(1, picture.scale))
    blurred = _sample_grid(cv2.blur(pixels, (side, side)))
    offsets = blurred - np.array(picture.background)
    gains = grid_contrast / np.maximum(1, compute_colour_distance(blurred, picture.background))
    restored = np.rint(offsets * gains[..., None] + picture.background).clip(0, 255)
    return convert_to_oklab(restored.astype(np.uint8)), is_ink


def _sample_grid(image: RecordArray) -> Pixels:
    sampled = cv2.resize(image, (GRID_SIDE, GRID_SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(sampled, np.uint8)


def _build_entries(colours: FloatArray, positions: FloatArray) -> FloatArray:
    """Return an unquantised entry for each dominant colour. The weights sum to 0.5."""
    labels = _cluster_colours(colours)
    entries = []
    for label in np.flatnonzero(np.bincount(labels) >= MIN_AREA_FRACTION * len(labels)):
        colour, members = np.median(colours[labels == label], axis=0), positions[labels == label]
        weight = len(members) * (1 if is_chromatic(colour) else NEUTRAL_WEIGHT)
        entries.append([*colour, *members.mean(axis=0), members.var(axis=0).sum() ** 0.5, weight])
    table = np.array(entries)
    table[:, WEIGHT_COLUMN] /= 2 * table[:, WEIGHT_COLUMN].sum()
    # The spread of a colour that lies only in the corners exceeds the range of a byte.
    return table.clip(max=np.iinfo(np.int8).max / STEPS_PER_UNIT)


def _cluster_colours(colours: FloatArray) -> IntArray:
    """Label each of `colours` with the nearest of at most `PALETTE_SIZE` modes of their density."""
    bin_keys = np.rint(colours / BIN_SIZE) @ (1, 2**8, 2**16)
    _, first_indices, bin_indices, counts = np.unique(
        bin_keys, return_index=True, return_inverse=True, return_counts=True
    )
    bin_colours = colours[first_indices]
    distances = np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in bin_colours.T))
    kernel = np.maximum(0, 1 - distances / CLUSTER_RADIUS)
    unassigned = counts * np.where(is_chromatic(bin_colours), 1, NEUTRAL_WEIGHT)
    modes: list[int] = []
    while len(modes) < PALETTE_SIZE and unassigned.any():
        modes.append(int((kernel @ unassigned * (unassigned > 0)).argmax()))
        unassigned[distances[modes[-1]] < CLUSTER_RADIUS] = 0
    return np.asarray(distances[:, modes].argmin(axis=1)[bin_indices])


def _is_colour_only(picture: Picture, colours: FloatArray, is_ink: BoolArray) -> bool:
    """Return whether the mark has no shape or wording, given its result of `_sample_mark`."""
    inset = MARGIN_PX + BAND_INSET_PX
    interior = picture.pixels[inset:-inset, inset:-inset]
    return bool(
        is_ink.mean() >= MIN_FILLED_FRACTION
        and interior.size
        and _is_banded(convert_to_oklab(_sample_grid(interior)))
        and _is_banded(colours[1:-1, 1:-1])
    )


def _is_banded(colours: FloatArray) -> bool:
    """Return whether the grid `colours` consists of a few horizontal or vertical bands."""
    for grid in colours, colours.swapaxes(0, 1):
        profile = grid[len(grid) // 2]
        is_step = np.linalg.norm(np.diff(profile, axis=0), axis=1) > BAND_TOLERANCE
        # A blurred boundary spans two steps.
        band_count = 1 + np.count_nonzero(is_step & ~np.append(False, is_step[:-1]))
        is_interior = ~(np.append(is_step, False) | np.append(False, is_step))
        is_outlier = (np.linalg.norm(grid - profile, axis=2) > BAND_TOLERANCE) & is_interior
        if band_count <= MAX_BAND_COUNT and is_outlier.mean() <= MAX_OUTLIER_FRACTION:
            return True
    return False
