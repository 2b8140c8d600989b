"""Detect a mark's decomposition, its alternatives and a confidence."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tmviewer.decomposition.confidence import compute_confidence, compute_confidence_features
from tmviewer.decomposition.enclosures.extraction import extract_enclosures
from tmviewer.decomposition.grouping.assembly import assemble_figures
from tmviewer.decomposition.grouping.consistency import demote_fragments, unify_twins
from tmviewer.decomposition.grouping.words import reclassify_borders
from tmviewer.decomposition.model import Decomposition, Detection, Figure, Kind, Shape
from tmviewer.decomposition.ocr.text_lines import TextLine
from tmviewer.decomposition.segmentation.shape_extraction import (
    InterpretationSet,
    ScoredShape,
    extract_shapes,
)
from tmviewer.decomposition.text_detection.classifier import compute_text_logits
from tmviewer.decomposition.text_detection.line_alignment import to_recognised_lines
from tmviewer.decomposition.text_detection.ocr_rules import apply_ocr_rules
from tmviewer.decomposition.text_detection.outliers import absorb_letter_fragments
from tmviewer.decomposition.text_detection.region_table import create_region_table
from tmviewer.decomposition.text_detection.ring_text import complete_ring_text
from tmviewer.decomposition.text_detection.touching_text import split_touching_text
from tmviewer.imaging.ink import Ink
from tmviewer.imaging.picture import Picture

MAX_ALTERNATIVES = 3
# Below this absolute text logit, the opposite classification is offered as an alternative.
UNCERTAIN_TEXT_LOGIT = 2.0

# An ink is decomposed before and after OCR, whose text seldom changes the input of a slow stage.
_stage_results: WeakKeyDictionary[Ink, dict[Hashable, Any]] = WeakKeyDictionary()


def detect_decomposition(
    ink: Ink, text_lines: Sequence[TextLine] | None = None, max_alternatives: int = MAX_ALTERNATIVES
) -> Detection:
    """Return the simplest interpretation of `ink`, in pixels of the original.

    `text_lines` are those that the OCR model read in the mark; None if it was not run.
    """
    if ink.is_too_complex:
        boundaries = Figure(Kind.POLYLINES, (Shape(Kind.POLYLINES, ink.curves),))
        return Detection(_to_original_coordinates([boundaries], ink.picture), 0.0)
    lines = to_recognised_lines(text_lines or (), ink.picture)
    table = _run_stage(create_region_table, ink)
    logits = classified = _run_stage(compute_text_logits, ink, table)
    if text_lines is not None:
        logits = apply_ocr_rules(logits, table, lines)
    logits = absorb_letter_fragments(complete_ring_text(logits, table), table)
    text_logits = dict(zip(ink.regions, logits.tolist(), strict=True))
    interpretation_sets = _run_stage(extract_shapes, ink, text_logits, key=logits.tobytes())
    parts = reclassify_borders([part for each in interpretation_sets for part in each.ranked[0][1]])
    key = tuple((part.shape, part.text_logit) for part in parts)
    parts = split_touching_text(_run_stage(_complete_shapes, ink, parts, key=key), lines)
    candidates = sorted(
        _iter_alternatives(interpretation_sets, parts), key=lambda candidate: candidate[0]
    )
    figures = _assemble_parts(parts)
    features = compute_confidence_features(
        table,
        classified,
        logits,
        has_ocr=text_lines is not None,
        is_denoised=ink.pixels is not ink.picture.pixels,
    )
    confidence = compute_confidence(features, candidates[0][0] if candidates else math.inf)
    alternatives = tuple(
        _to_original_coordinates(_assemble_parts(other), ink.picture)
        for _, other in candidates[:max_alternatives]
    )
    return Detection(_to_original_coordinates(figures, ink.picture), confidence, alternatives)


def _run_stage[Result](
    stage: Callable[..., Result], ink: Ink, *arguments: object, key: Hashable = None
) -> Result:
    """Return `stage(ink, *arguments)`, cached while `ink` exists. `key` identifies `arguments`."""
    results = _stage_results.setdefault(ink, {})
    if (stage, key) not in results:
        results[stage, key] = stage(ink, *arguments)
    result: Result = results[stage, key]
    return result


def _complete_shapes(ink: Ink, parts: Sequence[ScoredShape]) -> list[ScoredShape]:
    return extract_enclosures(ink, unify_twins(parts))


def _iter_alternatives(
    interpretation_sets: Sequence[InterpretationSet], parts: list[ScoredShape]
) -> Iterator[tuple[float, list[ScoredShape]]]:
    """Yield (cost margin, parts) per interpretation that differs from `parts` in one decision."""
    shapes = {part.shape for part in parts}
    for interpretation_set in interpretation_sets:
        (_, best), *others = interpretation_set.ranked
        replaced = {part.shape for part in best}
        # A shape that was cut or refitted after its extraction cannot be replaced.
        for margin, interpretation in others if replaced <= shapes else ():
            yield margin, [*(part for part in parts if part.shape not in replaced), *interpretation]
    for sign in (1, -1):
        if uncertain := [
            part for part in parts if 0 < sign * part.text_logit < UNCERTAIN_TEXT_LOGIT
        ]:
            margin = min(abs(part.text_logit) for part in uncertain)
            yield (
                margin,
                [replace(p, text_logit=-p.text_logit) if p in uncertain else p for p in parts],
            )


def _assemble_parts(parts: Sequence[ScoredShape]) -> list[Figure]:
    devices = [part.shape for part in parts if part.text_logit <= 0]
    letters = [part.shape for part in parts if part.text_logit > 0]
    return [demote_fragments(figure) for figure in assemble_figures(devices, letters)]


def _to_original_coordinates(figures: Sequence[Figure], picture: Picture) -> Decomposition:
    matrix = np.column_stack([picture.scale * np.eye(2), picture.to_original(np.zeros(2))])
    transformed = (
        replace(f, shapes=tuple(shape.apply_affine(matrix) for shape in f.shapes)) for f in figures
    )
    return Decomposition(tuple(transformed))
