"""Why a filing is a hit for a query."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tmviewer.decomposition.layout_graph.graph import Edge, LayoutGraph, build_layout_graph
from tmviewer.decomposition.model import Decomposition
from tmviewer.index.collection import Collection
from tmviewer.measures.phrases import join_phrases
from tmviewer.measures.protocol import FigurePair, MatchDetails, MatchTag
from tmviewer.measures.wording.measure import WordingMeasure
from tmviewer.measures.wording.scorer import WordingScorer
from tmviewer.measures.wording_comparison import WordingComparison
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.search.combination import DEFAULT_MEASURE, SEARCH_MEASURES
from tmviewer.search.combined_scorer import create_available_scorers
from tmviewer.search.query import QueryImage
from tmviewer.search.request import SearchRequest
from tmviewer.search.retrieval import create_search_context
from tmviewer.search.settings import SearchSettings

# Below this combined score, whatever matches does so by chance.
MIN_SIGNIFICANT_SCORE = 0.1


@dataclass(frozen=True)
class ExplanationSummary:
    """The part of an explanation that needs no image."""

    score: float
    scores: dict[str, float]
    """The score of every measure that applies to the pair, by name."""
    sentence: str
    wording: WordingComparison | None
    """None unless both marks have words."""
    resemblance: str
    """The first clause of `sentence`, on what the marks share; empty if that is only chance."""


@dataclass(frozen=True)
class Explanation(ExplanationSummary):
    query: Decomposition
    """The query, or the selected part of it."""
    hit: Decomposition
    pairs: tuple[FigurePair, ...]
    """By descending contribution."""
    transform: FloatArray
    """(2, 3), from the hit's original pixels to the query's."""
    query_layout: LayoutGraph
    hit_layout: LayoutGraph
    common_edges: tuple[tuple[Edge, Edge], ...]
    mirrored: bool
    rotated: bool
    partial: bool


def explain_filing(
    collection: Collection, query: QueryImage | None, request: SearchRequest, name: str, sha256: str
) -> ExplanationSummary:
    """Compare the query of `request` with a filing. Two images give a full `Explanation`."""
    settings = request.settings
    catalogue = collection.get_catalogue(settings.corrections)
    row = catalogue.find_filing(name, sha256)
    if query and sha256:
        return explain_hit(collection, query, sha256, settings, request.wording, row)
    if row is None:
        raise UserError("the filing is no longer in the collection")
    context = create_search_context(collection, catalogue, query, request.wording, settings, Job())
    rows, scores = np.array([row]), {}
    for measure in dict.fromkeys([settings.measure, WordingMeasure.name]):
        scorer = SEARCH_MEASURES[measure].create_scorer(context)
        if len(scorer.filter_rows(rows)):
            scores[measure] = float(np.nan_to_num(scorer.score_rows(rows).values[0]))
    comparison = context.get_scorer(WordingScorer).compare_wordings(row)[0]
    clause = comparison.clause if comparison else ""
    sentence = f"{clause}." if clause else "No words of the two marks are alike."
    score = scores.get(settings.measure, 0.0)
    resemblance = sentence if clause and score >= MIN_SIGNIFICANT_SCORE else ""
    return ExplanationSummary(score, scores, sentence, comparison, resemblance)


def explain_hit(
    collection: Collection,
    query: QueryImage,
    sha256: str,
    settings: SearchSettings,
    wording: str = "",
    row: int | None = None,
) -> Explanation:
    """Compare `query` and `wording` with the collection's image `sha256`, as a search does.

    `row` chooses among the filings of that image, whose wordings may differ.
    """
    catalogue = collection.get_catalogue(settings.corrections)
    rows = catalogue.find_rows(sha256)[:1] if row is None else np.array([row])
    if not len(rows):
        raise UserError("the mark is no longer in the collection")
    context = create_search_context(collection, catalogue, query, wording, settings, Job())
    assert context.image
    scorers = {DEFAULT_MEASURE: SEARCH_MEASURES[DEFAULT_MEASURE].create_scorer(context)}
    scorers |= create_available_scorers(context)
    results = {name: scorer.score_rows(rows) for name, scorer in scorers.items()}
    scores = {
        name: float(result.values[0])
        for name, result in results.items()
        if not np.isnan(result.values[0])
    }
    tags = MatchTag(int(np.max(results[settings.measure].tags)))
    hit = collection.load_decomposition(sha256, settings.corrections)
    details_by_measure = {name: s.explain_match(int(rows[0]), hit) for name, s in scorers.items()}
    details = list(details_by_measure.values())
    score = scores.get(settings.measure, 0.0)
    transform = next(each.transform for each in details if each.transform is not None)
    if sha256 == query.sha256:
        score = scores[DEFAULT_MEASURE] = 1.0
        tags, transform = MatchTag(0), np.eye(2, 3)
        sentence = "The image that the part is from." if query.part else "The identical image."
    else:
        sources = results[settings.measure].matched_by
        matched_by = settings.measure if sources is None else str(sources[0])
        sentence = _build_sentence(details_by_measure, matched_by, scores[DEFAULT_MEASURE], tags)
    is_significant = scores[DEFAULT_MEASURE] >= MIN_SIGNIFICANT_SCORE
    return Explanation(
        score,
        scores,
        sentence,
        next((each.wording for each in details if each.wording), None),
        f"{sentence.partition('; ')[0].rstrip('.')}." if is_significant else "",
        context.image.decomposition,
        hit,
        tuple(pair for each in details for pair in each.pairs),
        transform,
        build_layout_graph(context.image.decomposition, settings.layout),
        build_layout_graph(hit, settings.layout),
        tuple(edges for each in details for edges in each.common_edges),
        MatchTag.MIRRORED in tags,
        MatchTag.ROTATED in tags,
        MatchTag.PARTIAL in tags,
    )


def _build_sentence(
    details: Mapping[str, MatchDetails], matched_by: str, combined_score: float, tags: MatchTag
) -> str:
    """Describe a match, beginning with the clause of the measure that caused its rank."""
    measure = SEARCH_MEASURES[matched_by]
    leading_details = (details[name] for name in (matched_by, *measure.explained_by))
    leading_clauses = (each.similarity or each.leading_similarity for each in leading_details)
    clauses = [next(filter(None, leading_clauses), measure.match_phrase)]
    clauses += [
        each.similarity for each in details.values() if each.similarity not in ("", *clauses)
    ]
    if combined_score < MIN_SIGNIFICANT_SCORE:
        clauses.insert(0, "little likeness overall")
    differences = [difference for each in details.values() for difference in each.differences]
    if transforms := [str(tag.name).lower() for tag in tags & ~MatchTag.PARTIAL]:
        differences.append(f"is {join_phrases(transforms)}")
    if differences:
        clauses.append(f"the hit {join_phrases(differences)}")
    if MatchTag.PARTIAL in tags:
        clauses.append("only a part of the marks matches")
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."
