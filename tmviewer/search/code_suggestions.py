"""Classification codes for what a mark depicts, suggested by the concept model.

A code scores by how well its title describes the mark, and by the votes of the most similar
filings that the office has coded.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tmviewer.index.collection import Collection
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.concept.extractor import EMBEDDINGS
from tmviewer.measures.concept.scorer import ConceptScorer
from tmviewer.measures.features import MarkData
from tmviewer.measures.geometry.vectors import normalise_rows
from tmviewer.measures.options import MatchOptions
from tmviewer.measures.protocol import SearchContext
from tmviewer.measures.subject.titles import load_subjects
from tmviewer.register.classification import (
    get_parent_code,
    load_classifications,
)
from tmviewer.register.facets import split_list_terms
from tmviewer.register.fields import Field
from tmviewer.register.register import Register
from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.runtime.job import Job

CODED_FIELDS = (Field.VIENNA, Field.US_CODES)
SUGGESTION_COUNT = 5
# In both classifications, the later categories are ornaments, shapes, letters and colours.
LAST_DEPICTED_CATEGORY = 24
NEIGHBOUR_COUNT = 30
NEIGHBOUR_LOGIT_SCALE = 30
# The titles' share of a code's score. The neighbours' votes have the rest.
TITLE_WEIGHT = 0.5


@dataclass(frozen=True)
class CodeSuggestions:
    field: Field
    titles: dict[str, str]
    """By code, best first."""

    @property
    def heading(self) -> str:
        return f"Suggested {self.field.label} for what is depicted"


def suggest_depicted_codes(
    collection: Collection, mark: MarkData, sha256: str, job: Job
) -> list[CodeSuggestions]:
    """Return the best Vienna codes for the image `sha256`, then US codes if filings have those.

    The list is empty unless the concept model covers the collection. The image's own filings do
    not vote.
    """
    catalogue = collection.get_catalogue(job=job)
    source = CatalogueFeatures(collection, catalogue)
    if source.get_unavailable_reason(EMBEDDINGS):
        return []
    scorer = ConceptScorer(SearchContext(mark, sha256, "", MatchOptions(), source, job))
    register, suggestions = catalogue.register, []
    for field in CODED_FIELDS:
        rows = scorer.filter_rows(register.rows[~register.stored_facets[field].missing_mask])
        if field is Field.VIENNA or len(rows):
            rows = np.setdiff1d(rows, catalogue.find_rows(sha256))
            votes = _count_votes(register, field, rows, scorer.score_rows(rows).values)
            codes = rank_codes(_score_titles(field, scorer), votes)[:SUGGESTION_COUNT]
            get_title = load_classifications(collection.work)[field].get_title
            suggestions.append(CodeSuggestions(field, {code: get_title(code) for code in codes}))
    return suggestions


def is_depicted_code(code: str) -> bool:
    return int(code.partition(".")[0]) <= LAST_DEPICTED_CATEGORY


def rank_codes(title_scores: dict[str, float], votes: dict[str, float]) -> list[str]:
    """Return codes by descending score. A division gives way to its voted sections."""
    voted_parents = set(map(get_parent_code, votes))
    scores = {
        code: TITLE_WEIGHT * title_scores.get(code, title_scores.get(get_parent_code(code), 0))
        + (1 - TITLE_WEIGHT) * votes.get(code, 0)
        for code in title_scores | votes
        if code not in voted_parents
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _count_votes(
    register: Register, field: Field, rows: IntArray, similarities: FloatArray
) -> dict[str, float]:
    """Return for each depicted code the weighted fraction of the nearest `rows` that have it."""
    votes: dict[str, float] = defaultdict(float)
    nearest = np.argsort(-similarities, kind="stable")[:NEIGHBOUR_COUNT]
    weights = np.exp(NEIGHBOUR_LOGIT_SCALE * similarities[nearest])
    for row, weight in zip(rows[nearest].tolist(), weights / weights.sum(), strict=True):
        cells = filter(None, (getattr(each, field) for each in register.load_particulars(row)))
        for code in sorted({code for cell in cells for code in split_list_terms(cell)}):
            if is_depicted_code(code):
                votes[code] += float(weight)
    return votes


def _score_titles(field: Field, scorer: ConceptScorer) -> dict[str, float]:
    """Return each title's probability of describing the query's whole mark and its device."""
    subjects = load_subjects(field)
    embedding = normalise_rows(np.array(list(scorer.query_embeddings.values()))).sum(axis=0)
    probabilities = subjects.compute_probabilities(embedding)
    return dict(zip(subjects.codes, (probabilities / probabilities.sum()).tolist(), strict=True))
