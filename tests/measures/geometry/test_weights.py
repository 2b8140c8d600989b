import numpy as np
import pytest

from tmviewer.measures.geometry.weights import (
    compute_repetition_factor,
    compute_salience,
    measure_bounding_box,
)


def create_rotated_box(width, height, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 2, height / 2]
    return corners @ np.array([[cos, sin], [-sin, cos]]) + [500, 300]


@pytest.mark.parametrize(("width", "height"), [(200, 200), (300, 60)])
@pytest.mark.parametrize("degrees", [0, 17, 45])
def test_size_is_box_perimeter_at_any_rotation(width, height, degrees):
    size, centre = measure_bounding_box(create_rotated_box(width, height, degrees))
    assert size == pytest.approx(2 * (width + height), rel=0.03)
    assert centre == pytest.approx([500, 300], abs=0.01)


def test_salience_is_sqrt_size_and_halved_for_frame():
    weights = compute_salience(np.array([400, 100, 400]), np.array([0, 0, 1]), np.zeros(3))
    assert list(weights) == [20, 10, 10]


def test_repetition_reduces_weight():
    congruences = np.full((3, 3, 3), 0.3)
    congruences[:2, :2, 1] = congruences[2, 2] = 1
    first, second, single = compute_repetition_factor(congruences)
    assert first == second < single == 1
