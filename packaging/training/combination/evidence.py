"""Collecting the measures' evidence on the candidates of every query of some tracks."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tmviewer.index.collection import Collection
from tmviewer.runtime.arrays import BoolArray, FloatArray, NameArray
from tmviewer.runtime.job import Job
from tmviewer.search.combined_scorer import CombinedScorer
from tmviewer.search.query import load_file_query
from tmviewer.search.retrieval import create_search_context
from tmviewer.search.settings import SearchSettings

# Queries per track, evenly spaced by name.
MAX_QUERY_COUNT = 1000
_FLAGS = ("is_candidate", "is_relevant", "is_present")


@dataclass(frozen=True)
class Candidates:
    """Arrays of (queries, marks). A query's marks are its candidates and its relevant marks."""

    evidence: dict[str, FloatArray]
    is_candidate: BoolArray
    """Whether a search would have scored the mark."""
    is_relevant: BoolArray
    is_present: BoolArray
    """False for padding."""
    tracks: NameArray
    """(queries,)."""
    is_held_out: BoolArray
    """(queries,): half of the groups of marks, which are never fitted to."""

    def select_queries(self, mask: BoolArray) -> Candidates:
        arrays = {name: values[mask] for name, values in vars(self).items() if name != "evidence"}
        return Candidates({name: values[mask] for name, values in self.evidence.items()}, **arrays)

    def drop_evidence(self, names: Sequence[str]) -> Candidates:
        kept = {name: values for name, values in self.evidence.items() if name not in names}
        return replace(self, evidence=kept)

    def save_arrays(self, path: Path) -> None:
        arrays = {name: values for name, values in vars(self).items() if name != "evidence"}
        np.savez(path, allow_pickle=False, **arrays, **self.evidence)

    @classmethod
    def load_arrays(cls, path: Path) -> Candidates:
        with np.load(path) as stored:
            arrays = dict(stored)
        fields = {name: arrays.pop(name) for name in (*_FLAGS, "tracks", "is_held_out")}
        return cls(arrays, **fields)


def collect_candidates(benchmarks: Sequence[tuple[Path, Path]]) -> Candidates:
    """Search the tracks of each (benchmark directory, workspace), with the workspace's models."""
    queries = [query for benchmark in benchmarks for query in _iter_queries(*benchmark)]
    width = max(len(columns["is_present"]) for _, _, columns in queries)
    arrays: dict[str, FloatArray] = defaultdict(lambda: np.full((len(queries), width), np.nan))
    for index, (_, _, columns) in enumerate(queries):
        for name, values in columns.items():
            arrays[name][index, : len(values)] = values
    is_candidate, is_relevant, is_present = (arrays.pop(name) == 1 for name in _FLAGS)
    tracks, is_held_out, _ = zip(*queries, strict=True)
    return Candidates(
        dict(arrays), is_candidate, is_relevant, is_present, np.array(tracks), np.array(is_held_out)
    )


def _iter_queries(
    directory: Path, workspace: Path
) -> Iterator[tuple[str, bool, dict[str, FloatArray]]]:
    """Yield the track of each query, whether it is held out, and the columns of its marks."""
    with Collection.open(directory / "images", workspace) as collection:
        for path in sorted(directory.glob("*.qrels")):
            relevant: dict[str, list[str]] = defaultdict(list)
            for query, _, name, _ in map(str.split, path.read_text("utf-8").splitlines()):
                relevant[query] += [name] * (name != query)
            names = sorted(relevant)[:: -(-len(relevant) // MAX_QUERY_COUNT)]
            for name in tqdm(names, path.stem, disable=None):
                # The queries of one group have the same first name, and so fall in the same half.
                is_held_out = bool(zlib.crc32(min(name, *relevant[name]).encode()) % 2)
                yield path.stem, is_held_out, _collect_columns(collection, name, relevant[name])


def _collect_columns(
    collection: Collection, query_name: str, relevant_names: list[str]
) -> dict[str, FloatArray]:
    catalogue = collection.get_catalogue()
    query = load_file_query(collection, collection.directory / query_name)
    context = create_search_context(collection, catalogue, query, "", SearchSettings(), Job())
    scorer = CombinedScorer(context)
    candidates = scorer.select_candidates(np.flatnonzero(catalogue.names != query_name), 0)
    relevant = np.flatnonzero(np.isin(catalogue.names, relevant_names))
    rows = np.union1d(candidates, relevant)
    flags = np.isin(rows, candidates), np.isin(rows, relevant), np.ones(len(rows))
    columns = {name: values.astype(float) for name, values in zip(_FLAGS, flags, strict=True)}
    return {**scorer.compute_evidence(rows), **columns}
