from random import Random

import numpy as np
import pytest

from tests.support import marks
from tests.support.analysis import analyse_image
from tmviewer.measures.appearance.scan import build_scan_query, scan_marks
from tmviewer.measures.geometry.appearance_features import compute_appearance, compute_line_features
from tmviewer.measures.geometry.description import describe_mark
from tmviewer.measures.geometry.histograms import IDENTITY_TRANSFORMS, compute_histograms
from tmviewer.measures.geometry.segments import extract_edge_segments
from tmviewer.measures.geometry.shape_encoder import encode_shapes
from tmviewer.measures.options import AllowedTransforms


def compute_mark_histograms(*parts):
    return compute_histograms(
        extract_edge_segments(np.asarray(marks.render_image(*parts))), IDENTITY_TRANSFORMS
    )


def create_random_polygon(seed, **style):
    """Return an irregular polygon determined by `seed`."""
    rng, angles = Random(seed), np.arange(9) * 2 * np.pi / 9
    radii = np.array([rng.uniform(50, 170) for _ in angles])
    corners = 200 + radii * np.array([np.cos(angles), np.sin(angles)])
    return marks.make_polygon(corners.T.tolist(), **style)


@pytest.fixture(scope="module")
def filled_histograms():
    return np.concatenate(
        [compute_mark_histograms(create_random_polygon(seed)) for seed in range(12)]
    )


def test_outlined_shape_is_nearest_to_filled_shape(filled_histograms):
    outlined = np.concatenate(
        [
            compute_mark_histograms(create_random_polygon(seed, line=30))
            for seed in range(len(filled_histograms))
        ]
    )
    nearest = (compute_appearance(outlined) @ compute_appearance(filled_histograms).T).argmax(
        axis=1
    )
    assert nearest.tolist() == list(range(len(filled_histograms)))


def test_encoder_tolerates_outlining_better_than_line_features(filled_histograms):
    outlined = np.concatenate(
        [
            compute_mark_histograms(create_random_polygon(seed, line=30))
            for seed in range(len(filled_histograms))
        ]
    )

    def compute_margin(encode):
        products = encode(outlined) @ encode(filled_histograms).T
        return products.diagonal().mean() - products.mean()

    assert compute_margin(encode_shapes) > compute_margin(compute_line_features)


def test_appearance_is_independent_of_batch(filled_histograms):
    assert compute_appearance(filled_histograms[-1:]) == pytest.approx(
        compute_appearance(filled_histograms)[-1:], abs=1e-5
    )


@pytest.mark.parametrize(
    "context",
    [marks.make_circle(200, 200, 190, line=8), marks.make_text(200, 350, "Northern Mills")],
    ids=["frame", "words"],
)
def test_identical_marks_match_by_device_view(context):
    device = marks.make_polygon([(140, 90), (280, 130), (180, 170), (230, 270), (130, 250)])
    analysis = analyse_image(marks.render_png(device, context))
    mark = describe_mark(analysis.ink, analysis.detection.decomposition)
    [result] = scan_marks(
        build_scan_query(mark, AllowedTransforms()), mark.vectors, np.array([0, len(mark.vectors)])
    )
    assert result["row"] == result["column"] > 0
