"""The segments of each training drawing and of its imitations."""

from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from tmviewer.measures.geometry.segments import extract_edge_segments
from tmviewer.runtime.arrays import FloatArray, IntArray, NameArray, Pixels
from training.drawings.imitations import imitate_drawing
from training.drawings.motifs import list_motifs, render_motif

SEGMENT_COUNT = 512
MIN_SEGMENT_COUNT = 100
# The drawing itself is the first variant.
VARIANT_COUNT = 3


class Dataset(NamedTuple):
    segments: FloatArray
    """(drawings, VARIANT_COUNT, SEGMENT_COUNT, 4), in a centred unit square."""
    counts: IntArray
    """Each motif's number of drawings, which are consecutive."""
    names: NameArray
    """Each motif's name in English; empty for a generated device or text."""

    def sample_variant(self, drawing_index: int, rng: np.random.Generator) -> FloatArray:
        return np.asarray(self.segments[drawing_index, rng.integers(VARIANT_COUNT)], np.float32)


def load_dataset(directory: Path) -> Dataset:
    """Load the dataset from `directory`, where the first call writes it."""
    path = directory / "drawings.npz"
    if not path.exists():
        directory.mkdir(parents=True, exist_ok=True)
        np.savez(path, **_build_dataset()._asdict())
    with np.load(path) as stored:
        return Dataset(**stored)


def _build_dataset() -> Dataset:
    rng, segments, counts, names = Random(0), [], [], []
    for name, motif in tqdm(list_motifs(), disable=None):
        drawings = (_extract_variants(drawing, rng) for drawing in render_motif(motif, rng))
        if variants := list(filter(None, drawings)):
            segments += variants
            counts.append(len(variants))
            names.append(name)
    return Dataset(np.array(segments), np.array(counts), np.array(names))


def _extract_variants(drawing: Pixels, rng: Random) -> list[FloatArray]:
    """Return the segments of `drawing` and of its imitations; [] if it is almost blank."""
    if len(original := extract_edge_segments(drawing)) < MIN_SEGMENT_COUNT:
        return []
    variants = [original]
    for _ in range(VARIANT_COUNT - 1):
        imitation = extract_edge_segments(imitate_drawing(drawing, rng))
        variants.append(imitation if len(imitation) > len(original) / 4 else original)
    return list(map(_normalise_segments, variants))


def _normalise_segments(segments: FloatArray) -> FloatArray:
    """Resample to `SEGMENT_COUNT` segments of the same total length, in a centred unit square."""
    sample = segments[np.linspace(0, len(segments) - 1, SEGMENT_COUNT).round().astype(int)]
    low, high = sample[:, :2].min(axis=0), sample[:, :2].max(axis=0)
    sample[:, :2] = (sample[:, :2] - (low + high) / 2) / (high - low).max()
    sample[:, 3] *= len(segments) / SEGMENT_COUNT / (high - low).max()
    return np.asarray(sample, np.float16)
