"""Compiled per-pixel loops for colour segmentation.

Images are flat and row-major. A packed colour is an int32 whose three low bytes are RGB.
"""

import numpy as np

from tmviewer.runtime.arrays import (
    BoolArray,
    IntArray,
    Points,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# A smaller squared colour difference between adjacent pixels is noise, not an edge gradient.
_MIN_SQUARED_GRADIENT = 14**2
# Distance to which an edge gradient is followed in each direction.
_EDGE_RADIUS_PX = 4
_BIN_WIDTH = 16
BIN_COUNT = (256 // _BIN_WIDTH) ** 3
# From the centre of a pixel to the middle of its outer side, for each heading of `trace`.
_OUTWARD_OFFSETS = np.array([[0.0, -0.5], [0.5, 0.0], [0.0, 0.5], [-0.5, 0.0]])


@compile_inner_kernel
def _get_level(colour: int, channel: int) -> int:
    return (colour >> 8 * channel) & 255


@compile_inner_kernel
def _compute_dot_product(start: int, end: int, other_start: int, other_end: int) -> int:
    """Return the dot product of two differences between packed colours."""
    total = 0
    for channel in range(3):
        total += (_get_level(end, channel) - _get_level(start, channel)) * (
            _get_level(other_end, channel) - _get_level(other_start, channel)
        )
    return total


@compile_inner_kernel
def _compute_squared_distance(first: int, second: int) -> int:
    return _compute_dot_product(first, second, first, second)


@compile_inner_kernel
def _compute_gradient(before: int, colour: int, after: int) -> tuple[int, int]:
    """Return the smaller squared norm and the dot product of the differences at `colour`.

    The product is 0 unless both differences have a similar direction, as on an edge gradient.
    """
    incoming = _compute_squared_distance(before, colour)
    outgoing = _compute_squared_distance(colour, after)
    product = _compute_dot_product(before, colour, colour, after)
    return min(incoming, outgoing), product if 2 * product * product > incoming * outgoing else 0


@compile_inner_kernel
def _find_steps(colours: IntArray, stride: int) -> BoolArray:
    """Return whether each colour differs by more than noise from the one `stride` after it."""
    following = colours[stride:]
    is_step = np.empty(len(following), np.bool_)
    for pixel in range(len(following)):
        distance = np.int32(_compute_squared_distance(colours[pixel], following[pixel]))
        is_step[pixel] = distance > _MIN_SQUARED_GRADIENT
    return is_step


@declare_signature((np.int32, 1), int)
@compile_kernel
def sharpen_edges(colours: IntArray, width: int) -> IntArray:
    """Assign each pixel on an edge gradient the colour of the more similar side.

    `colours` is a packed image with a uniform margin wider than `_EDGE_RADIUS_PX`.
    """
    sharpened = colours.copy()
    margin = (_EDGE_RADIUS_PX + 1) * width
    # These loops vectorise, and leave few pixels to the branches below.
    is_step_x, is_step_y = _find_steps(colours, 1), _find_steps(colours, width)
    for pixel in range(margin, len(colours) - margin):
        is_ramp_x = is_step_x[pixel - 1] & is_step_x[pixel]
        if not is_ramp_x | (is_step_y[pixel - width] & is_step_y[pixel]):
            continue
        colour, left, above = colours[pixel], colours[pixel - 1], colours[pixel - width]
        slope, product = _compute_gradient(left, colour, colours[pixel + 1])
        slope_y, product_y = _compute_gradient(above, colour, colours[pixel + width])
        stride = 1
        if product_y > product:
            slope, product, stride = slope_y, product_y, width
        if product <= 0 or slope <= _MIN_SQUARED_GRADIENT:
            continue
        min_distance = 1 << 30
        for offset in (-stride, stride):
            end = pixel + offset
            for _ in range(_EDGE_RADIUS_PX - 1):
                slope, product = _compute_gradient(
                    colours[end - offset], colours[end], colours[end + offset]
                )
                if product <= 0 or slope <= _MIN_SQUARED_GRADIENT:
                    break
                end += offset
            distance = _compute_squared_distance(colours[end], colour)
            if distance < min_distance:
                min_distance, sharpened[pixel] = distance, colours[end]
    return sharpened


@declare_signature((np.int32, 1), (np.int32, 1), (np.int64, 2))
@compile_kernel
def accumulate_colours(labels: IntArray, colours: IntArray, sums: IntArray) -> None:
    """Add the red, green, blue and 1 of each of the packed `colours` to its label's row."""
    red = green = blue = start = 0
    for pixel, label in enumerate(labels):
        red += _get_level(colours[pixel], 0)
        green += _get_level(colours[pixel], 1)
        blue += _get_level(colours[pixel], 2)
        # Updating `sums` once per run of equal labels keeps the totals in registers.
        if pixel + 1 == len(labels) or labels[pixel + 1] != label:
            sums[label, 0] += red
            sums[label, 1] += green
            sums[label, 2] += blue
            sums[label, 3] += pixel + 1 - start
            red, green, blue, start = 0, 0, 0, pixel + 1


@declare_signature((np.int32, 1))
@compile_kernel
def compute_bin_indices(colours: IntArray) -> IntArray:
    """Return the histogram bin of each of the packed `colours`, below `BIN_COUNT`."""
    bins = np.empty(len(colours), np.int32)
    for pixel in range(len(colours)):
        index = 0
        for channel in range(3):
            index = index * (256 // _BIN_WIDTH) + _get_level(colours[pixel], channel) // _BIN_WIDTH
        bins[pixel] = index
    return bins


@declare_signature((np.int32, 1), (np.int32, 1))
@compile_kernel
def map_indices(indices: IntArray, table: IntArray) -> IntArray:
    """Return `table[indices]`, for which NumPy would first convert `indices` to 64 bits."""
    values = np.empty(len(indices), np.int32)
    for pixel in range(len(indices)):
        values[pixel] = table[np.uint32(indices[pixel])]
    return values


@declare_signature((np.int32, 1), (np.int32, 1), int)
@compile_kernel
def label_components(
    indices: IntArray, colours: IntArray, width: int
) -> tuple[IntArray, IntArray, IntArray]:
    """Label the connected components of equal `indices` in raster order; index 0 is 4-connected.

    Returns each pixel's label; each component's first pixel; and, per directed pixel border
    between two components, their labels and the squared distance of the packed `colours`.
    """
    parents = np.zeros(len(indices), np.int32)
    root = 0
    for pixel in range(width + 1, len(indices)):
        index = indices[pixel]
        if not index == indices[pixel - 1] == indices[pixel - width] == indices[pixel - width - 1]:
            parents[pixel] = root = pixel
            for offset in (1, width, width - 1, width + 1):
                if indices[pixel - offset] == index and (index or offset == 1 or offset == width):
                    other = pixel - offset
                    while parents[other] != other:
                        other = parents[other]
                    parents[max(root, other)] = root = min(root, other)
        parents[pixel] = root
    labels, first_pixels = np.zeros(len(indices), np.int32), np.empty(len(indices), np.int32)
    borders = np.empty((4 * len(indices), 3), np.int32)
    first_pixels[0], count, border_count = 0, 1, 0
    for pixel in range(width + 1, len(indices)):
        if parents[pixel] == pixel:
            labels[pixel], first_pixels[count] = count, pixel
            count += 1
        label = labels[pixel] = labels[parents[pixel]]
        if labels[pixel - 1] == label == labels[pixel - width]:
            continue
        for other in (pixel - 1, pixel - width):
            if labels[other] != label:
                distance = _compute_squared_distance(colours[other], colours[pixel])
                for source, target in ((label, labels[other]), (labels[other], label)):
                    borders[border_count, 0], borders[border_count, 1] = source, target
                    borders[border_count, 2] = distance
                    border_count += 1
    return labels, first_pixels[:count], borders[:border_count]


@declare_signature((np.int32, 1), (np.int32, 1), int)
@compile_kernel
def trace_outlines(
    labels: IntArray, first_pixels: IntArray, width: int
) -> tuple[Points, IntArray, IntArray]:
    """Trace the outer boundary of each component clockwise along pixel borders.

    Returns the smoothed border midpoints, the adjacent label at each, and each outline's start
    index.
    """
    moves = (1, width, -1, -width)
    visited = np.empty(4 * len(labels), np.int32)
    starts = np.empty(len(first_pixels) + 1, np.int64)
    starts[0] = count = 0
    for component, first in enumerate(first_pixels):
        pixel, heading, label = np.int64(first), 0, labels[first]
        while count == starts[component] or pixel != first or heading != 0:
            visited[count] = 4 * pixel + heading
            count += 1
            forward, left = moves[heading], moves[(heading + 3) & 3]
            if labels[pixel + forward + left] == label:
                pixel, heading = pixel + forward + left, (heading + 3) & 3
            elif labels[pixel + forward] == label:
                pixel += forward
            else:
                heading = (heading + 1) & 3
        starts[component + 1] = count
    points = np.zeros((count, 2))
    adjacent_labels = np.empty(count, np.int32)
    for component in range(len(first_pixels)):
        start, length = starts[component], starts[component + 1] - starts[component]
        for index in range(length):
            pixel, heading = visited[start + index] >> 2, visited[start + index] & 3
            adjacent_labels[start + index] = labels[pixel + moves[(heading + 3) & 3]]
            x, y = (
                pixel % width + _OUTWARD_OFFSETS[heading, 0],
                pixel // width + _OUTWARD_OFFSETS[heading, 1],
            )
            for shift in range(-2, 3):
                weight, target = (3 - abs(shift)) / 9, index + shift
                target = target if 0 <= target < length else target % length
                points[start + target, 0] += weight * x
                points[start + target, 1] += weight * y
    return points, adjacent_labels, starts
