import json

import numpy as np
import pytest
from PIL import Image

from tests.support import marks
from tmviewer.decomposition.mark_record import read_mark_record


@pytest.fixture
def two_figure_image(tmp_path):
    data = marks.render_png(marks.make_circle(100, 200, 70), marks.make_triangle(290, 200, 80))
    return marks.write_files(tmp_path, {"pair é.png": data}) / "pair é.png"


def test_json_has_one_record_for_each_image(run_cli, two_figure_image):
    first, second = map(
        json.loads,
        run_cli("describe", two_figure_image, two_figure_image, "--json").stdout.splitlines(),
    )
    assert first == second
    assert (first["path"], first["sha256"]) == (
        str(two_figure_image),
        marks.compute_sha256(two_figure_image.read_bytes()),
    )
    centres = {figure["kind"]: figure["centre"] for figure in first["figures"]}
    assert centres["ellipse"] == pytest.approx([100, 200], abs=3)
    assert centres["triangle"] == pytest.approx([290, 200], abs=3)
    assert first["layout"]["edges"] == [
        {"ends": [0, 1], "label": "east-west", "topology": "disjoint"}
    ]
    assert len(read_mark_record(first).decomposition.figures) == 2


def test_text_output_lists_figures_edges_and_codes(run_cli, two_figure_image):
    text = run_cli("describe", two_figure_image).stdout
    assert all(word in text for word in ("ellipse", "triangle", "east-west", "26.7"))


def test_unreadable_image_is_reported_without_stopping_others(run_cli, two_figure_image, tmp_path):
    (tmp_path / "notes.png").write_text("no image")
    result = run_cli(
        "describe", tmp_path / "absent.png", tmp_path / "notes.png", two_figure_image, "--json"
    )
    assert result.exit_code == 1
    assert len(result.stdout.splitlines()) == 1
    absent, notes = result.stderr.splitlines()
    assert "absent.png" in absent
    assert "notes.png" in notes


def test_picture_shows_coloured_overlay(qapp, run_cli, two_figure_image, tmp_path):
    assert (
        run_cli(
            "describe", two_figure_image, two_figure_image, "--picture", tmp_path / "out.png"
        ).exit_code
        == 0
    )
    with Image.open(tmp_path / "out.png") as picture:
        assert picture.width == 2 * picture.height
        assert (np.ptp(np.asarray(picture.convert("RGB")), axis=2) > 100).sum() > 1000


def test_picture_does_not_overwrite_input(run_cli, two_figure_image):
    before = two_figure_image.read_bytes()
    assert (
        "overwrite" in run_cli("describe", two_figure_image, "--picture", two_figure_image).stderr
    )
    assert two_figure_image.read_bytes() == before
