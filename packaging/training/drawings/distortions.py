"""Augmentations of line segments that simulate imitation, scanning and detection errors.

The kernels use numba's random generator, which `set_seed` seeds.
"""

import numpy as np

from tmviewer.runtime.arrays import compile_kernel

# The probabilities of removing a patch and of overlaying another drawing.
DROPOUT_PROBABILITY = 0.25
CLUTTER_PROBABILITY = 0.15
# The probability of changing the pose, and the standard deviation of a joint's angle in radians.
ARTICULATION_PROBABILITY = 0.3
JOINT_ANGLE_DEVIATION = 0.35
# The standard deviation of the change in depth across the drawing.
PERSPECTIVE_DEVIATION = 0.15
# The standard deviation of the smooth warp, as a fraction of the drawing's size.
WARP_DEVIATION = 0.02
FRAME_SEGMENT_COUNT = 200
# The approximate width of a view.
VIEW_SIZE_PX = 200


@compile_kernel
def set_seed(seed: int) -> None:
    np.random.seed(seed)


@compile_kernel
def distort_segments(
    segments: np.ndarray,
    other: np.ndarray,
    frame_exponent: float,
    frame_radius: float,
    has_pose: bool = True,
) -> np.ndarray:
    """Distort `segments`, randomly overlay `other`, and add a frame unless `frame_radius` is 0."""
    augmented = segments.copy()
    if np.random.random() < DROPOUT_PROBABILITY:
        x, y = segments[np.random.randint(len(segments)), :2]
        keep_mask = np.hypot(segments[:, 0] - x, segments[:, 1] - y) > np.random.uniform(0.1, 0.3)
        augmented = segments[keep_mask] if keep_mask.mean() > 0.6 else augmented
    if np.random.random() < CLUTTER_PROBABILITY:
        clutter, size = other.copy(), np.random.uniform(0.15, 0.45)
        clutter[:, :2] = size * clutter[:, :2] + np.random.uniform(-0.4, 0.4, 2)
        clutter[:, 3] *= size
        augmented = np.concatenate((augmented, clutter))
    if has_pose and np.random.random() < ARTICULATION_PROBABILITY:
        _bend_segments(augmented)
        _bend_segments(augmented)
    _warp_segments(augmented)
    if frame_radius:
        frame_radius *= np.exp(np.random.normal(0, 0.08))
        for edge in range(np.random.randint(1, 3)):
            augmented = np.concatenate(
                (augmented, _create_frame(frame_exponent, frame_radius * (1 - 0.08 * edge)))
            )
    augmented[:, :2] *= VIEW_SIZE_PX
    return augmented


@compile_kernel
def _bend_segments(segments: np.ndarray) -> None:
    """Rotate in place the segments beyond a random joint about that joint, like a limb."""
    direction = np.exp(2j * np.pi * np.random.random())
    joint, angle = 0.3 * np.random.random() * direction, np.random.normal(0, JOINT_ANGLE_DEVIATION)
    for segment in segments:
        offset = complex(segment[0], segment[1]) - joint
        turn = angle * min(max(0.5 + 4 * (offset * direction.conjugate()).real, 0), 1)
        position = joint + offset * np.exp(1j * turn)
        segment[0], segment[1] = position.real, position.imag
        segment[2] += turn


@compile_kernel
def _warp_segments(segments: np.ndarray) -> None:
    """Apply in place a wave per axis, radial distortion, perspective and an affine transform."""
    (a, b), (c, d) = np.eye(2) + np.random.normal(0, 0.04, (2, 2))
    rotation, stretch = np.random.normal(0, 0.05), np.exp(np.random.normal(0, 0.12))
    a, b, c = a * stretch, (b - rotation) * stretch, c + rotation
    (kxx, kxy), (kyx, kyy) = np.random.normal(0, 4, (2, 2))
    phase_x, phase_y = np.random.uniform(0, 2 * np.pi, 2)
    wave_x, wave_y = np.random.normal(0, WARP_DEVIATION, 2)
    bulge = np.random.normal(0, 10 * WARP_DEVIATION)
    tilt_x, tilt_y = np.random.normal(0, PERSPECTIVE_DEVIATION, 2)
    for segment in segments:
        x, y, u, v = segment[0], segment[1], np.cos(segment[2]), np.sin(segment[2])
        along_x, along_y = kxx * x + kxy * y + phase_x, kyx * x + kyy * y + phase_y
        u, v = (
            u + wave_x * np.cos(along_x) * (kxx * u + kxy * v),
            v + wave_y * np.cos(along_y) * (kyx * u + kyy * v),
        )
        scale = 1 + bulge * min(x * x + y * y, 0.5)
        x, y = (x + wave_x * np.sin(along_x)) * scale, (y + wave_y * np.sin(along_y)) * scale
        depth = max(1 + tilt_x * x + tilt_y * y, 0.5)
        x, y, slope = x / depth, y / depth, tilt_x * u + tilt_y * v
        u, v = u - x * slope, v - y * slope
        segment[0], segment[1] = a * x + b * y, c * x + d * y
        segment[2] = np.arctan2(c * u + d * v, a * u + b * v)


@compile_kernel
def _create_frame(frame_exponent: float, frame_radius: float) -> np.ndarray:
    """Return a superellipse: `frame_exponent` 2 is a circle, and 30 nearly a square."""
    segments = np.empty((FRAME_SEGMENT_COUNT, 4), np.float32)
    for step, segment in enumerate(segments):
        x, y = (
            np.cos(2 * np.pi * step / FRAME_SEGMENT_COUNT),
            np.sin(2 * np.pi * step / FRAME_SEGMENT_COUNT),
        )
        steep_x, steep_y = abs(x) ** (frame_exponent - 1), abs(y) ** (frame_exponent - 1)
        radius = frame_radius * (steep_x * abs(x) + steep_y * abs(y)) ** (-1 / frame_exponent)
        segment[0], segment[1] = radius * x, radius * y
        segment[2] = np.arctan2(np.sign(x) * steep_x, -np.sign(y) * steep_y)
        segment[3] = 2 * np.pi * radius / FRAME_SEGMENT_COUNT
    return segments
