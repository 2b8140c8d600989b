"""Measure the fraction of generated scenes that are decomposed exactly.

python -m tests.benchmarks.scenes FIRST_SEED LAST_SEED
"""

import sys

from tests.support.scenes import SCENES, detect_figure_descriptions, render_scene


def main(seeds):
    correct_count = 0
    for name in SCENES:
        cases = ((seed, *render_scene(name, seed)) for seed in seeds)
        failed_seeds = [
            seed for seed, data, figures in cases if detect_figure_descriptions(data) != figures
        ]
        correct_count += len(seeds) - len(failed_seeds)
        print(f"{name:26} {len(seeds) - len(failed_seeds)}/{len(seeds)}", *failed_seeds)
    total_count = len(SCENES) * len(seeds)
    print(f"{correct_count} of {total_count}: {correct_count / total_count:.1%}")


if __name__ == "__main__":
    main(range(int(sys.argv[1]), int(sys.argv[2]) + 1))
