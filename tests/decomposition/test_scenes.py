"""Detection accuracy on generated scenes. The scenes benchmark runs many more seeds."""

import pytest

from tests.support.scenes import SCENES, detect_figure_descriptions, render_scene

SEEDS = range(3)


@pytest.fixture(scope="module")
def failed_scenes():
    cases = ((name, seed, *render_scene(name, seed)) for name in SCENES for seed in SEEDS)
    return [
        (name, seed)
        for name, seed, data, figures in cases
        if detect_figure_descriptions(data) != figures
    ]


def test_scene_accuracy_is_at_least_95_percent(failed_scenes):
    assert len(failed_scenes) <= 0.05 * len(SCENES) * len(SEEDS), failed_scenes


@pytest.mark.parametrize("name", SCENES)
def test_each_scene_fails_for_at_most_one_seed(name, failed_scenes):
    assert sum(failed_name == name for failed_name, _ in failed_scenes) <= 1
