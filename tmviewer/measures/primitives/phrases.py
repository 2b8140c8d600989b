"""What two marks' matched figures share and how they differ, in words."""

from collections import Counter
from collections.abc import Sequence

from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role
from tmviewer.measures.phrases import join_phrases
from tmviewer.measures.protocol import FigurePair

# The minimum similarities for the wordings "the same" and "similar".
MIN_SAME_SCORE = 0.85
MIN_SIMILAR_SCORE = 0.6
MAX_LISTED_NAMES = 4

_KIND_NOUNS = {Kind.CONVEX_POLYGON: "polygon", Kind.POLYLINES: "drawing"}


def describe_similarities(
    query: Decomposition, hit: Decomposition, pairs: Sequence[FigurePair]
) -> str:
    """Return what the marks share, such as "the same ellipse and triangle", or ""."""
    pair_by_figure = {pair.query_figure: pair for pair in reversed(pairs)}
    same, similar = [], []
    for index, pair in sorted(
        pair_by_figure.items(), key=lambda item: (-item[1].contribution, item[0])
    ):
        name = _get_figure_noun(query.figures[index])
        if pair.similarity >= MIN_SAME_SCORE and name == _get_figure_noun(
            hit.figures[pair.hit_figure]
        ):
            same.append(name)
        else:
            similar.append(name)
    phrases = [f"the same {join_phrases(_format_counts(same, '', ''))}"] if same else []
    phrases += [join_phrases(_format_counts(similar, "a ", "similar "))] if similar else []
    return ", and ".join(phrases)


def describe_differences(
    query: Decomposition, hit: Decomposition, pairs: Sequence[FigurePair]
) -> list[str]:
    """Return the differences of `hit` from `query` as predicates, such as "adds a frame"."""
    predicates = []
    for verb, mark, other, matched in (
        ("adds", hit, query, {pair.hit_figure for pair in pairs}),
        ("lacks", query, hit, {pair.query_figure for pair in pairs}),
    ):
        unmatched = [figure for index, figure in enumerate(mark.figures) if index not in matched]
        roles = {figure.role for figure in unmatched} - {figure.role for figure in other.figures}
        extras = ["a frame"] * (Role.FRAME in roles) + ["words"] * (Role.WORDS in roles)
        surplus = _count_devices(mark.figures) - _count_devices(other.figures)
        count = min(surplus, _count_devices(unmatched)) if pairs else 0
        extras += [f"{count} figures" if count > 1 else "a figure"] * (count > 0)
        if extras:
            predicates.append(f"{verb} {join_phrases(extras)}")
    return predicates


def _count_devices(figures: Sequence[Figure]) -> int:
    return sum(figure.role is Role.FIGURE for figure in figures)


def _get_figure_noun(figure: Figure) -> str:
    if figure.role is not Role.FIGURE:
        return "frame" if figure.role is Role.FRAME else "shape of lettering"
    name = _KIND_NOUNS.get(figure.kind, figure.kind.value)
    return f"pattern of {name}s" if figure.count > 1 else name


def _format_counts(names: list[str], article: str, adjective: str) -> list[str]:
    """Return phrases such as "a similar ellipse" and "2 similar patterns of triangles"."""
    phrases = []
    for name, count in Counter(names).most_common(MAX_LISTED_NAMES):
        noun, of, rest = name.partition(" of ")
        plural = f"{count} {adjective}{noun}s{of}{rest}"
        phrases.append(plural if count > 1 else f"{article}{adjective}{name}")
    return phrases
