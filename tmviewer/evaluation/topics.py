"""Evaluation topics: queries with judgements of filings, from a list or from a file."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tmviewer.evaluation.agreement import Agreement, compute_agreement
from tmviewer.evaluation.grades import GradeVersion, select_consensus_grade
from tmviewer.evaluation.judgement_files import read_judgement_records
from tmviewer.evaluation.lists import GroundTruthList, NamedMark
from tmviewer.evaluation.name_resolution import NameResolver, find_file_within
from tmviewer.runtime.errors import UserError

# The latest version of one pair's grade by assessor. The key None is the adjudication.
type _PairVersions = dict[str | None, GradeVersion]


@dataclass(frozen=True)
class Topic:
    """A query with its judgements (the TREC term)."""

    query: NamedMark
    """Its SHA-256 is empty if the mark is not in the workspace."""
    judgements: dict[str, int]
    """The grade of each judged filing, by its name. The query's own is not among them."""
    image_path: Path | None = None
    """The image file of a query that is not in the workspace."""

    @property
    def relevant_names(self) -> list[str]:
        return [name for name, grade in self.judgements.items() if grade > 0]


@dataclass(frozen=True)
class TopicFile:
    topics: list[Topic]
    agreement: Agreement | None
    self_judgement_count: int
    """The number of queries that the file judges relevant to themselves. `topics` omits that."""


def build_topics(
    ground_truth: GroundTruthList, resolver: NameResolver, assessor: str = ""
) -> list[Topic]:
    """Build a topic for each query, from the grades of `assessor` or else the adjudicated list.

    A judgement applies to every filing of its mark, and the query's other filings are relevant.
    """
    get_names = cache(resolver.get_names)
    topics = []
    for sha256, listed_query in ground_truth.queries.items():
        filing_names = get_names(NamedMark(sha256, listed_query.name))
        query_name = listed_query.name if listed_query.name in filing_names else filing_names[0]
        judgements = {name: 1 for name in filing_names if name != query_name}
        for mark, judgement in ground_truth.get_effective_judgements(sha256, assessor).items():
            judgements |= dict.fromkeys(get_names(NamedMark(mark, judgement.name)), judgement.grade)
        topics.append(Topic(NamedMark(sha256, query_name), judgements))
    return topics


def read_topic_file(path: Path, resolver: NameResolver, assessor: str = "") -> TopicFile:
    """Read the per-filing judgements at `path`; external query images are relative to it."""
    resolve_query = cache(
        lambda reference: (
            resolver.resolve_query(reference, path.parent) or NamedMark("", reference.name)
        )
    )
    resolve_name = cache(lambda reference: (resolver.resolve_mark(reference) or reference).name)
    pairs_by_query: dict[NamedMark, dict[str, _PairVersions]] = {}
    classes: dict[str, set[NamedMark]] = defaultdict(set)
    for record in read_judgement_records(path):
        query = resolve_query(record.query)
        pairs = pairs_by_query.setdefault(query, {})
        if record.mark:
            name = query.name if record.mark == record.query else resolve_name(record.mark)
            versions = pairs.setdefault(name, {})
            key = None if record.is_adjudication else record.author
            if key not in versions or record.version.sort_key > versions[key].sort_key:
                versions[key] = record.version
        if record.class_name:
            classes[record.class_name].add(query)

    assessments = [
        _get_assessor_grades(versions)
        for pairs in pairs_by_query.values()
        for versions in pairs.values()
    ]
    assessors = sorted({author for grades in assessments for author in grades if author})
    if assessor and assessor not in assessors:
        raise UserError(
            f"{path.name} has no judgement by “{assessor}”; "
            f"its assessors are: {', '.join(assessors) or 'not named'}"
        )
    grades_by_query: dict[NamedMark, dict[str, int]] = {query: {} for query in pairs_by_query}
    for members in classes.values():
        for member in members:
            grades_by_query[member] |= {other.name: 1 for other in members if other != member}
    topics, self_judgement_count = [], 0
    for query, grades in grades_by_query.items():
        for name, versions in pairs_by_query[query].items():
            if (grade := _select_grade(versions, assessor)) is not None:
                grades[name] = grade
        self_judgement_count += grades.pop(query.name, 0) > 0
        image_path = None if query.sha256 else find_file_within(path.parent, query.name)
        topics.append(Topic(query, grades, image_path))
    return TopicFile(topics, compute_agreement(assessments), self_judgement_count)


def _get_assessor_grades(versions: _PairVersions) -> dict[str, int]:
    return {
        author: version.grade
        for author, version in versions.items()
        if author is not None and version.grade is not None
    }


def _select_grade(versions: _PairVersions, assessor: str) -> int | None:
    grades = _get_assessor_grades(versions)
    if assessor:
        return grades.get(assessor)
    if (adjudication := versions.get(None)) and adjudication.grade is not None:
        return adjudication.grade
    return select_consensus_grade(grades.values()) if grades else None
