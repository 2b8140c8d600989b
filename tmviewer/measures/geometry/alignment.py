"""The underlying measure (Alt, Scharf and Scholz 2007): registration of two sets of curves.

Pairs of samples vote for transformations, the best clusters are evaluated and refined, and the
resemblance rates each sample by the proximity and parallelism of its nearest counterpart.

Stored samples are (n, 3) int8 rows: x and y relative to the centroid, and the direction. A kernel's
`cloud` is (4, n) float32: x and y in radii of gyration, and the unit tangent.
"""

from dataclasses import dataclass

import numpy as np

from tmviewer.measures.options import AllowedTransforms
from tmviewer.runtime.arrays import (
    FloatArray,
    IntArray,
    Points,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

STEPS_PER_RADIUS = 40
STEPS_PER_HALF_TURN = 128
# The number of rotation bins, for each of the mirrored and unmirrored cases.
ROTATION_BIN_COUNT = 32
# The number of vote clusters evaluated in addition to the identity.
CLUSTER_COUNT = 3
# Two samples vote if their distances from the centroids differ by less than this.
MAX_VOTE_RADIUS_DIFFERENCE = 0.35
# Nearest-sample search uses position and direction; a right angle equals twice this distance.
DIRECTION_DISTANCE_SCALE = 0.3
# Proximity is 0.5 at this distance normal to a line.
PROXIMITY_SCALE = 0.1
# Samples are sparse, so distance along a line has a low weight.
TANGENTIAL_WEIGHT = 0.12
# The smooth warp moves samples within this distance together.
WARP_RADIUS = 0.9
# Offices compare marks as filed, so rotation and mirroring are penalised.
TRANSFORM_PENALTY = 0.04
# The penalty per unit of log change in aspect ratio.
STRETCH_PENALTY = 0.25

_ANGLES = np.arange(STEPS_PER_HALF_TURN) * np.pi / STEPS_PER_HALF_TURN
_TANGENTS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


@dataclass(frozen=True)
class Registrations:
    resemblance: FloatArray
    """(n,), in [0, 1]."""
    transforms: FloatArray
    """(n, 2, 3) affine maps from the first set of samples to the second, in radii of gyration."""


def sample_segments(segments: FloatArray, count: int) -> tuple[IntArray, Points, float]:
    """Return `count` evenly spaced samples of `segments`, their centroid and radius of gyration."""
    selected = segments[(2 * np.arange(count) + 1) * len(segments) // (2 * count)].astype(
        np.float64
    )
    centre = selected[:, :2].sum(axis=0) / count
    offsets = selected[:, :2] - centre
    radius = max(float(np.vdot(offsets, offsets) / count) ** 0.5, 1e-3)
    samples = np.empty((count, 3), np.int8)
    samples[:, :2] = np.rint(offsets * (STEPS_PER_RADIUS / radius)).clip(-127, 127)
    samples[:, 2] = np.rint(selected[:, 2] * (STEPS_PER_HALF_TURN / np.pi)) % STEPS_PER_HALF_TURN
    return samples, centre, radius


def register_samples(
    first: IntArray,
    second: IntArray,
    pairs: IntArray,
    allowed_transforms: AllowedTransforms,
    initial_transforms: FloatArray | None = None,
) -> Registrations:
    """Register `first[i]` with `second[k]` for each (i, k) in `pairs`.

    The score is symmetric. `initial_transforms`, (n, 2, 2) matrices from another measure, replace
    the voting step.
    """
    initial_transforms = np.empty((0, 2, 2)) if initial_transforms is None else initial_transforms
    resemblance, transforms = _register_pairs(
        first.copy(),
        second.copy(),
        pairs.astype(np.int64, order="C"),
        allowed_transforms.mirrored,
        allowed_transforms.rotated,
        initial_transforms.astype(np.float64, order="C"),
    )
    return Registrations(resemblance, transforms)


@declare_signature((np.int8, 3), (np.int8, 3), (np.int64, 2), bool, bool, (np.float64, 3))
@compile_kernel
def _register_pairs(
    first: IntArray,
    second: IntArray,
    pairs: IntArray,
    mirrored: bool,
    rotated: bool,
    initial_transforms: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    scores, transforms = np.empty(len(pairs)), np.zeros((len(pairs), 2, 3))
    for pair in range(len(pairs)):
        a, b = first[pairs[pair, 0]], second[pairs[pair, 1]]
        order = _compare_samples(a, b)
        if order == 0:
            scores[pair] = transforms[pair, 0, 0] = transforms[pair, 1, 1] = 1
            continue
        swapped = order > 0 and not len(initial_transforms)
        moving, fixed = _to_point_cloud(b if swapped else a), _to_point_cloud(a if swapped else b)
        candidates = (
            initial_transforms[pair : pair + 1]
            if len(initial_transforms)
            else _propose_transforms(moving, fixed, mirrored, rotated)
        )
        scores[pair], best_transform = _find_best_fit(moving, fixed, candidates)
        if swapped:
            best_transform = _invert_affine(best_transform)
        for row in range(2):
            for column in range(3):
                transforms[pair, row, column] = best_transform[row, column]
    return scores, transforms


@declare_signature((np.int8, 3))
@compile_kernel
def compute_congruences(samples: IntArray) -> FloatArray:
    """Return the pairwise resemblance of (n, count, 3) `samples`, as (n, n, 3).

    The last axis is the resemblance under translation, rigid motion and reflection.
    """
    result = np.empty((len(samples), len(samples), 3))
    for i in range(len(samples)):
        for motion in range(3):
            result[i, i, motion] = 1
        a = _to_point_cloud(samples[i])
        for j in range(i):
            b = _to_point_cloud(samples[j])
            candidates = _propose_transforms(a, b, True, True)
            translated = rigid = reflected = 0.0
            for index in range(len(candidates)):
                matrix = candidates[index]
                score = _match_clouds(_transform_cloud(a, _to_affine(matrix)), b)[0]
                translated = translated if index else score
                if matrix[0, 0] * matrix[1, 1] > matrix[0, 1] * matrix[1, 0]:
                    rigid = max(rigid, score)
                else:
                    reflected = max(reflected, score)
            for motion, score in enumerate((translated, rigid, reflected)):
                result[i, j, motion] = result[j, i, motion] = score
    return result


@compile_inner_kernel
def _compare_samples(a: IntArray, b: IntArray) -> int:
    for i in range(min(len(a), len(b))):
        for column in range(3):
            if a[i, column] != b[i, column]:
                return int(a[i, column]) - int(b[i, column])
    return len(a) - len(b)


@compile_inner_kernel
def _to_point_cloud(samples: IntArray) -> FloatArray:
    cloud = np.empty((4, len(samples)), np.float32)
    for i in range(len(samples)):
        for axis in range(2):
            cloud[axis, i] = samples[i, axis] / STEPS_PER_RADIUS
            cloud[2 + axis, i] = _TANGENTS[axis, samples[i, 2]]
    return cloud


@compile_inner_kernel
def _to_polar(cloud: FloatArray) -> FloatArray:
    """Return rows of radius, bearing in bins, and the doubled tangent-radius angle as a vector."""
    stride = (cloud.shape[1] + 63) // 64
    polar = np.empty((4, cloud.shape[1] // stride), np.float32)
    for i in range(polar.shape[1]):
        x, y, u, v = (
            cloud[0, i * stride],
            cloud[1, i * stride],
            cloud[2, i * stride],
            cloud[3, i * stride],
        )
        distance = np.sqrt(x * x + y * y) + 1e-6
        radial, tangential = (x * u + y * v) / distance, (x * v - y * u) / distance
        polar[0, i], polar[1, i] = distance, np.arctan2(y, x) * ROTATION_BIN_COUNT / (2 * np.pi)
        polar[2, i], polar[3, i] = radial**2 - tangential**2, 2 * radial * tangential
    return polar


@compile_inner_kernel
def _propose_transforms(a: FloatArray, b: FloatArray, mirrored: bool, rotated: bool) -> FloatArray:
    """Return candidate matrices, (n, 2, 2): the identity, then the best clusters of votes."""
    votes, p, q = np.zeros((2, ROTATION_BIN_COUNT), np.float32), _to_polar(a), _to_polar(b)
    for i in range(p.shape[1]):
        for k in range(q.shape[1]):
            proximity = max(
                np.float32(0), np.float32(MAX_VOTE_RADIUS_DIFFERENCE) - abs(p[0, i] - q[0, k])
            )
            even, odd = p[2, i] * q[2, k], p[3, i] * q[3, k]
            unmirrored, flipped = max(np.float32(0), even + odd), max(np.float32(0), even - odd)
            bearing = q[1, k] + np.float32(ROTATION_BIN_COUNT + 0.5)
            votes[0, np.uint32(bearing - p[1, i]) % np.uint32(ROTATION_BIN_COUNT)] += (
                proximity * unmirrored * unmirrored
            )
            votes[1, np.uint32(bearing + p[1, i]) % np.uint32(ROTATION_BIN_COUNT)] += (
                proximity * flipped * flipped
            )
    clusters = np.empty((2, ROTATION_BIN_COUNT))
    for mirror_index in range(2):
        for step in range(ROTATION_BIN_COUNT):
            clusters[mirror_index, step] = -1
            if (mirrored or not mirror_index) and (
                rotated or step == 0 or (mirror_index and step == ROTATION_BIN_COUNT // 2)
            ):
                adjacent_votes = (
                    votes[mirror_index, step - 1]
                    + votes[mirror_index, (step + 1) % ROTATION_BIN_COUNT]
                )
                clusters[mirror_index, step] = 2 * votes[mirror_index, step] + adjacent_votes
    matrices, count, mirror_index, step = np.empty((CLUSTER_COUNT + 1, 2, 2)), 0, 0, 0
    while count <= CLUSTER_COUNT and clusters[mirror_index, step] >= 0:
        cos, sin = (
            np.cos(2 * np.pi * step / ROTATION_BIN_COUNT),
            np.sin(2 * np.pi * step / ROTATION_BIN_COUNT),
        )
        matrices[count, 0, 0], matrices[count, 0, 1] = cos, -sin * (1 - 2 * mirror_index)
        matrices[count, 1, 0], matrices[count, 1, 1] = sin, cos * (1 - 2 * mirror_index)
        count += 1
        for offset in range(-1, 2):
            clusters[mirror_index, (step + offset) % ROTATION_BIN_COUNT] = -1
        # If mirroring is allowed, the first cluster is a mirrored one, so that both cases are
        # evaluated.
        mirror_index, step = 1 if count == 1 and mirrored else 0, 0
        for cell in range(mirror_index * ROTATION_BIN_COUNT, 2 * ROTATION_BIN_COUNT):
            if (
                clusters[cell // ROTATION_BIN_COUNT, cell % ROTATION_BIN_COUNT]
                > clusters[mirror_index, step]
            ):
                mirror_index, step = cell // ROTATION_BIN_COUNT, cell % ROTATION_BIN_COUNT
    return matrices[:count]


@compile_inner_kernel
def _find_best_fit(
    moving: FloatArray, fixed: FloatArray, candidates: FloatArray
) -> tuple[float, FloatArray]:
    """Refine the best of `candidates`; average its scores before and after a smooth warp."""
    best, cost, transform, displacements = -1.0, 0.0, _to_affine(candidates[0]), moving
    for index in range(len(candidates)):
        start = _to_affine(candidates[index])
        score, start_displacements = _match_clouds(_transform_cloud(moving, start), fixed)
        start_cost = TRANSFORM_PENALTY if index else 0.0
        if score * (1 - start_cost) > best:
            best, cost, transform, displacements = (
                score * (1 - start_cost),
                start_cost,
                start,
                start_displacements,
            )
    transformed, fitted, unrefined = _transform_cloud(moving, transform), 0.0, transform
    for _ in range(3):
        transform = _refine_transform(moving, displacements, transform)
        transformed = _transform_cloud(moving, transform)
        fitted, displacements = _match_clouds(transformed, fixed)
    warped_score = _match_clouds(_warp_cloud(transformed, displacements), fixed)[0]
    unmirrored = np.hypot(transform[0, 0] + transform[1, 1], transform[1, 0] - transform[0, 1])
    flipped = np.hypot(transform[0, 0] - transform[1, 1], transform[1, 0] + transform[0, 1])
    stretch = (unmirrored + flipped) / max(abs(unmirrored - flipped), 1e-6)
    refined = (fitted + warped_score) / 2 * (1 - cost) * stretch**-STRETCH_PENALTY
    return min(1.0, max(best, refined)), transform if refined > best else unrefined


@compile_inner_kernel
def _to_affine(matrix: FloatArray) -> FloatArray:
    transform = np.empty((2, 3))
    for row in range(2):
        transform[row, 0], transform[row, 1], transform[row, 2] = matrix[row, 0], matrix[row, 1], 0
    return transform


@compile_inner_kernel
def _invert_affine(m: FloatArray) -> FloatArray:
    result, determinant = np.empty((2, 3)), m[0, 0] * m[1, 1] - m[0, 1] * m[1, 0]
    result[0, 0], result[0, 1] = m[1, 1] / determinant, -m[0, 1] / determinant
    result[1, 0], result[1, 1] = -m[1, 0] / determinant, m[0, 0] / determinant
    for row in range(2):
        result[row, 2] = -result[row, 0] * m[0, 2] - result[row, 1] * m[1, 2]
    return result


@compile_inner_kernel
def _transform_cloud(cloud: FloatArray, m: FloatArray) -> FloatArray:
    result = np.empty(cloud.shape, np.float32)
    for i in range(cloud.shape[1]):
        result[0, i] = m[0, 0] * cloud[0, i] + m[0, 1] * cloud[1, i] + m[0, 2]
        result[1, i] = m[1, 0] * cloud[0, i] + m[1, 1] * cloud[1, i] + m[1, 2]
        u = m[0, 0] * cloud[2, i] + m[0, 1] * cloud[3, i]
        v = m[1, 0] * cloud[2, i] + m[1, 1] * cloud[3, i]
        length = np.sqrt(u * u + v * v) + 1e-9
        result[2, i], result[3, i] = u / length, v / length
    return result


@compile_inner_kernel
def _find_nearest_samples(a: FloatArray, b: FloatArray) -> tuple[IntArray, IntArray]:
    """Return the nearest sample of `b` for each of `a`, and vice versa, in the low byte."""
    # Distance and index are packed in one integer, so that the loop vectorises as a minimum.
    nearest_to_a, nearest_to_b = np.empty(a.shape[1], np.int32), np.empty(b.shape[1], np.int32)
    for k in range(len(nearest_to_b)):
        nearest_to_b[k] = 2**31 - 1
    xs, ys, us, vs = b[0], b[1], b[2], b[3]
    for i in range(a.shape[1]):
        x, y, u, v, min_key = a[0, i], a[1, i], a[2, i], a[3, i], np.int32(2**31 - 1)
        for k in range(len(xs)):
            dx, dy, sine = x - xs[k], y - ys[k], u * vs[k] - v * us[k]
            distance = dx * dx + dy * dy + np.float32(4 * DIRECTION_DISTANCE_SCALE**2) * sine * sine
            key = np.int32(np.int32(min(distance, np.float32(100)) * np.float32(2**16)) << 8)
            min_key = min(min_key, np.int32(key | k))
            nearest_to_b[k] = min(nearest_to_b[k], np.int32(key | i))
        nearest_to_a[i] = min_key
    return nearest_to_a, nearest_to_b


@compile_inner_kernel
def _match_clouds(a: FloatArray, b: FloatArray) -> tuple[float, FloatArray]:
    """Return the resemblance, and each displacement of `a`: weighted x, weighted y, weight."""
    nearest_to_a, nearest_to_b = _find_nearest_samples(a, b)
    displacements, product = np.zeros((3, a.shape[1]), np.float32), 1.0
    for backwards in (False, True):
        nearest = nearest_to_b if backwards else nearest_to_a
        total, count_ratio = 0.0, a.shape[1] / len(nearest)
        for sample_index in range(len(nearest)):
            i, k = (
                (nearest[sample_index] & 255, sample_index)
                if backwards
                else (sample_index, nearest[sample_index] & 255)
            )
            dx, dy = b[0, k] - a[0, i], b[1, k] - a[1, i]
            u, v = b[2, k], b[3, k]
            tangential, normal = dx * u + dy * v, dy * u - dx * v
            squared_distance = (
                normal * normal + TANGENTIAL_WEIGHT * tangential * tangential
            ) / PROXIMITY_SCALE**2
            parallel = (a[2, i] * u + a[3, i] * v) ** 2
            total += parallel * parallel / (1 + squared_distance)
            weight = count_ratio * parallel / (1 + squared_distance / 6)
            displacements[0, i] += weight * (0.4 * tangential * u - normal * v)
            displacements[1, i] += weight * (0.4 * tangential * v + normal * u)
            displacements[2, i] += weight
        product *= total / len(nearest)
    return np.sqrt(product), displacements


@compile_inner_kernel
def _refine_transform(
    cloud: FloatArray, displacements: FloatArray, transform: FloatArray
) -> FloatArray:
    """Return `transform` after one weighted least-squares step towards `displacements`."""
    total = 1e-6 + displacements[2].sum()
    x = y = displacement_x = displacement_y = 0.0
    for i in range(cloud.shape[1]):
        x, y = (
            x + displacements[2, i] * cloud[0, i] / total,
            y + displacements[2, i] * cloud[1, i] / total,
        )
        displacement_x, displacement_y = (
            displacement_x + displacements[0, i] / total,
            displacement_y + displacements[1, i] / total,
        )
    # The ridge term penalises stretching a thin figure along its short axis.
    xx = yy = 0.05 * total
    xy, moments = 0.0, np.zeros((2, 2))
    for i in range(cloud.shape[1]):
        dx, dy, weight = cloud[0, i] - x, cloud[1, i] - y, displacements[2, i]
        xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
        for row in range(2):
            moments[row, 0] += displacements[row, i] * dx
            moments[row, 1] += displacements[row, i] * dy
    result, determinant = transform.copy(), xx * yy - xy * xy
    for row, shift in enumerate((displacement_x, displacement_y)):
        by_x = (moments[row, 0] * yy - moments[row, 1] * xy) / determinant
        by_y = (moments[row, 1] * xx - moments[row, 0] * xy) / determinant
        # Displacements normal to lines underestimate the offset, so the step is over-relaxed.
        for column, step in enumerate((by_x, by_y, shift - by_x * x - by_y * y)):
            result[row, column] += 1.4 * step
    return result


@compile_inner_kernel
def _warp_cloud(cloud: FloatArray, displacements: FloatArray) -> FloatArray:
    """Return `cloud` with each sample moved by the mean displacement of its neighbourhood."""
    result = cloud.copy()
    for i in range(cloud.shape[1]):
        x = y = np.float32(0)
        total = np.float32(0.5)
        for j in range(cloud.shape[1]):
            dx, dy = cloud[0, i] - cloud[0, j], cloud[1, i] - cloud[1, j]
            proximity = max(
                np.float32(0), np.float32(1) - (dx * dx + dy * dy) * np.float32(WARP_RADIUS**-2)
            )
            proximity = proximity * proximity * proximity
            x, y, total = (
                x + proximity * displacements[0, j],
                y + proximity * displacements[1, j],
                total + proximity * displacements[2, j],
            )
        result[0, i] += 1.4 * x / total
        result[1, i] += 1.4 * y / total
    return result
