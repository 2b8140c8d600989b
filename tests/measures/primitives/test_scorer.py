"""Properties of `registration` and `primitives` on whole marks."""

from functools import cache
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from tests.support import marks
from tests.support.analysis import analyse_image
from tmviewer.measures.geometry.description import describe_mark
from tmviewer.measures.geometry.records import select_whole_views, unpack_details
from tmviewer.measures.geometry.tags import compute_transform_tags
from tmviewer.measures.geometry.vectors import Exclusion
from tmviewer.measures.options import AllowedTransforms
from tmviewer.measures.primitives.figure_similarity import match_figures
from tmviewer.measures.protocol import MatchTag
from tmviewer.measures.registration.scorer import register_views

FLAG = marks.make_polygon(
    [(90, 40), (330, 110), (150, 170), (150, 280), (240, 280), (240, 360), (90, 360)]
)


def describe_image(image):
    analysis = analyse_image(marks.encode_image(image))
    return describe_mark(analysis.ink, analysis.detection.decomposition)


@cache
def describe_random_scene(seed):
    rng = Random(seed)
    shapes = (
        marks.make_circle,
        marks.make_triangle,
        marks.make_star,
        lambda *arguments: marks.make_regular_polygon(*arguments, 5),
    )
    positions = [(rng.uniform(70, 330), rng.uniform(70, 330)) for _ in range(rng.randint(1, 6))]
    return describe_image(
        marks.render_image(
            *(rng.choice(shapes)(*arguments, rng.uniform(25, 65)) for arguments in positions)
        )
    )


def compare_marks(query, other, allowed_transforms=None):
    transforms = allowed_transforms or AllowedTransforms()
    details = [unpack_details([description.details]) for description in (query, other)]
    views = [select_whole_views(each, Exclusion.NOTHING) for each in details]
    return register_views(*views, transforms), match_figures(
        *details, transforms, Exclusion.NOTHING
    )


def compute_scores(query, other):
    alignments, figures = compare_marks(query, other)
    return alignments.resemblance[0], figures.scores[0]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.integers(0, 24), st.integers(0, 24))
def test_scores_are_symmetric_repeatable_and_between_zero_and_one(first, second):
    actual = compute_scores(describe_random_scene(first), describe_random_scene(second))
    assert actual == compute_scores(describe_random_scene(first), describe_random_scene(second))
    assert actual == pytest.approx(
        compute_scores(describe_random_scene(second), describe_random_scene(first)), abs=1e-9
    )
    assert all(0 <= score <= 1 for score in actual)


@pytest.mark.parametrize("seed", range(10))
def test_self_similarity_is_one(seed):
    assert compute_scores(
        describe_random_scene(seed), describe_random_scene.__wrapped__(seed)
    ) == pytest.approx((1, 1))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [37, 90, 205])
def test_registration_recovers_only_allowed_transforms(mirrored, degrees):
    image = marks.render_image(FLAG)
    other = ImageOps.mirror(image) if mirrored else image
    other = other.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    query, other = describe_image(image), describe_image(other)
    alignments, _ = compare_marks(query, other)
    assert alignments.resemblance[0] > 0.85
    assert (
        compute_transform_tags(alignments.transforms)[0]
        == MatchTag.ROTATED + mirrored * MatchTag.MIRRORED
    )
    assert compare_marks(query, other, AllowedTransforms(False, False))[0].resemblance[0] < 0.7


def test_registration_maps_hit_to_query_coordinates():
    image = marks.render_image(FLAG)
    other = ImageOps.expand(ImageOps.mirror(image).resize((200, 200)), 30, "white")
    hit_to_query = compare_marks(describe_image(image), describe_image(other))[
        0
    ].compute_transform_to_query(0)
    tip = [30 + (400 - 330) / 2, 30 + 110 / 2, 1]
    assert hit_to_query @ tip == pytest.approx([330, 110], abs=8)


def test_registration_tolerates_warp_and_stroke_width():
    path = [(60, 330), (110, 70), (200, 250), (290, 70), (340, 330), (200, 350)]
    warped = [(x + 18 * np.sin(y / 70), y + 14 * np.cos(x / 80)) for x, y in path]
    query = describe_image(marks.render_image(marks.make_polygon(path, line=8)))
    imitation = compute_scores(
        query, describe_image(marks.render_image(marks.make_polygon(warped, line=20)))
    )[0]
    assert imitation > 0.65
    assert imitation > max(
        compute_scores(query, describe_random_scene(seed))[0] for seed in range(10)
    )


def test_circle_is_more_similar_to_dodecagon_than_triangle():
    circle, dodecagon, triangle = (
        describe_image(marks.render_image(marks.make_regular_polygon(200, 200, 150, corners)))
        for corners in (120, 12, 3)
    )
    assert compute_scores(circle, dodecagon)[1] > 0.85 > compute_scores(circle, triangle)[1] > 0
