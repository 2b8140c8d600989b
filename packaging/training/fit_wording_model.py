"""Fit the weights in tmviewer/measures/wording/scoring.py, and cross-validate them.

    python packaging/training/fit_wording_model.py DIRECTORY IMAGES

DIRECTORY has `word-pairs.csv` and `wordings.txt` (see tests/benchmarks/word_pairs.py), and
`opposed.qrels`, which judges the collection IMAGES. The words in IMAGES must have been read.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from tmviewer.index.collection import Collection
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.wording.image_index import ImageTextIndex
from tmviewer.measures.wording.lexicon import WordRarity
from tmviewer.measures.wording.matching import match_texts
from tmviewer.measures.wording.ngram_index import NgramIndex
from tmviewer.measures.wording.normalisation import split_words
from tmviewer.measures.wording.scoring import FEATURE_WEIGHTS, compute_features
from tmviewer.measures.wording.terms import (
    MarkText,
    analyse_text,
    create_wording_text,
    list_indexed_words,
    list_weighted_readings,
)
from tmviewer.runtime.arrays import BoolArray, FloatArray

CANDIDATE_COUNT = 300
FOLD_COUNT = 5
L2_PENALTY = 0.1


@dataclass(frozen=True)
class Example:
    """One query's candidates."""

    track: str
    features: FloatArray
    is_relevant: BoolArray
    relevant_count: int


def build_examples(
    track: str,
    queries: Mapping[str, MarkText],
    filings: Mapping[str, MarkText],
    relevant: Mapping[str, set[str]],
    rarity: WordRarity,
) -> Iterator[Example]:
    analysed = {
        name: each for name, text in filings.items() if (each := analyse_text(text, rarity))
    }
    names = list(analysed)
    index = NgramIndex.build(list_indexed_words(filings[name]) for name in names)
    for name, relevant_names in relevant.items():
        features, candidates = [], []
        if query := analyse_text(queries[name], rarity):
            order = np.argsort(-index.score_documents(list_weighted_readings(query.text)))
            candidates = [names[each] for each in order[:CANDIDATE_COUNT]]
            candidates = [each for each in candidates if filings[each] is not queries[name]]
            hits = [analysed[each] for each in candidates]
            pairs = zip(hits, match_texts(query, hits, rarity), strict=True)
            features = [compute_features(query, hit, matches) for hit, matches in pairs]
        is_relevant = np.array([each in relevant_names for each in candidates], bool)
        matrix = np.reshape(features, (-1, len(FEATURE_WEIGHTS)))
        yield Example(track, matrix, is_relevant, len(relevant_names))


def load_word_pairs(directory: Path) -> Iterator[Example]:
    relevant = defaultdict(set)
    with (directory / "word-pairs.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            relevant[row["later"]].add(row["earlier"])
    lines = (directory / "wordings.txt").read_text(encoding="utf-8").splitlines()
    wordings = sorted({*lines}.union(*relevant.values()))
    counts = Counter(word for wording in wordings for word in set(split_words(wording)))
    queries, filings = ({w: create_wording_text(w) for w in each} for each in (relevant, wordings))
    rarity = WordRarity(counts.__getitem__, len(wordings))
    return build_examples("word pairs", queries, filings, relevant, rarity)


def load_oppositions(directory: Path, images: Path, workspace: Path | None) -> Iterator[Example]:
    relevant = defaultdict(set)
    for line in (directory / "opposed.qrels").read_text(encoding="utf-8").splitlines():
        query, _, image, _ = line.split()
        relevant[query].add(image)
    with Collection.open(images, workspace) as collection:
        catalogue = collection.get_catalogue()
        index = ImageTextIndex(CatalogueFeatures(collection, catalogue))
        texts = dict(zip(catalogue.names, index.read_rows(np.arange(len(catalogue))), strict=True))
    return build_examples("opposed", texts, texts, relevant, WordRarity())


def fit_weights(examples: list[Example]) -> FloatArray:
    """Maximise the likelihood that a softmax over each query's candidates picks a relevant one."""
    usable = [example for example in examples if example.is_relevant.any()]

    def compute_loss(weights: FloatArray) -> tuple[float, FloatArray]:
        loss, gradient = L2_PENALTY * weights @ weights, 2 * L2_PENALTY * weights
        for example in usable:
            logits, target = (
                example.features @ weights,
                example.features[example.is_relevant].mean(0),
            )
            loss += logsumexp(logits) - target @ weights
            gradient += softmax(logits) @ example.features - target
        return float(loss), gradient

    return np.asarray(minimize(compute_loss, np.zeros(len(FEATURE_WEIGHTS)), jac=True).x)


def evaluate_example(example: Example, weights: FloatArray) -> tuple[float, float]:
    """Return the average precision and the recall at 100. Relevant marks lose ties."""
    order = np.lexsort((example.is_relevant, -example.features @ weights))
    ranks = np.flatnonzero(example.is_relevant[order][:100]) + 1
    precisions = np.arange(1, len(ranks) + 1) / ranks
    return precisions.sum() / example.relevant_count, len(ranks) / example.relevant_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--workspace", type=Path)
    arguments = parser.parse_args()
    examples = [
        *load_word_pairs(arguments.directory),
        *load_oppositions(arguments.directory, arguments.images, arguments.workspace),
    ]
    results = defaultdict(list)
    for fold in range(FOLD_COUNT):
        weights = fit_weights([each for i, each in enumerate(examples) if i % FOLD_COUNT != fold])
        for example in examples[fold::FOLD_COUNT]:
            results[example.track].append(evaluate_example(example, weights))
    for track, values in results.items():
        print(f"{track}: held-out mAP@100 and recall@100", np.mean(values, axis=0).round(3))
    print(dict(zip(FEATURE_WEIGHTS, fit_weights(examples).round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
