"""Fit resources/fitted/combination.json, and print the ablation and band tables.

    PYTHONPATH=packaging python -m training.fit_score_models EVIDENCE.npz \\
        --benchmark DIRECTORY WORKSPACE ...

Each DIRECTORY holds `images/` and the `.qrels` file of each of its tracks. The pretrained models
that its WORKSPACE has enabled are used; a route without evidence keeps its present weights.
Without `--benchmark`, the evidence that an earlier run saved is read.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import msgspec

from tmviewer.measures.score_model import SCORE_MODELS_PATH, read_score_models
from training.combination.evidence import Candidates, collect_candidates
from training.combination.fitting import fit_score_model
from training.combination.refinement import refine_score_model
from training.combination.reporting import iter_ablation_lines, iter_band_lines
from training.combination.routes import COMBINED_ROUTES, SCREEN_ROUTES

CONCEPT_EVIDENCE = ("concept", "device concept", "concept subject", "concept shortfall")
# The evidence that each installation lacks.
INSTALLATIONS = {
    "With OCR and concept": (),
    "With OCR": CONCEPT_EVIDENCE,
    "Without a model": (*CONCEPT_EVIDENCE, "wording odds"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evidence", type=Path)
    parser.add_argument("--benchmark", type=Path, nargs=2, action="append")
    parser.add_argument("--no-fit", action="store_true", help="only evaluate the shipped weights")
    parser.add_argument("--refine", action="store_true", help="start from the shipped weights")
    arguments = parser.parse_args()
    if arguments.benchmark:
        collect_candidates(arguments.benchmark).save_arrays(arguments.evidence)
    data = Candidates.load_arrays(arguments.evidence)
    models = read_score_models()
    if not arguments.no_fit:
        training = data.select_queries(~data.is_held_out)
        variants = [training.drop_evidence(names) for names in INSTALLATIONS.values()]
        for name, specs in ("screen", SCREEN_ROUTES), ("combined", COMBINED_ROUTES):
            available = {
                key: spec
                for key, spec in specs.items()
                if spec.strong_evidence.keys() <= data.evidence.keys()
            }
            own_variants = variants if name == "combined" else variants[-1:]
            fitted = models[name] if arguments.refine else fit_score_model(available, own_variants)
            fitted = refine_score_model(fitted, available, own_variants)
            models[name] = replace(fitted, routes=models[name].routes | fitted.routes)
        SCORE_MODELS_PATH.write_bytes(msgspec.json.format(msgspec.json.encode(models)) + b"\n")
    for title, names in INSTALLATIONS.items():
        held_out = data.select_queries(data.is_held_out).drop_evidence(names)
        opposed = held_out.select_queries(held_out.tracks == "opposed")
        print(f"\n{title}\n", *iter_ablation_lines(models["combined"], held_out), "", sep="\n")
        print(*iter_band_lines(models["combined"], opposed), sep="\n")


if __name__ == "__main__":
    main()
