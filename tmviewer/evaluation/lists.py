"""Immutable ground-truth lists, loaded from the work file."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from sqlite3 import Connection
from typing import NamedTuple, Self

from tmviewer.evaluation.agreement import Agreement, compute_agreement
from tmviewer.evaluation.grades import select_consensus_grade
from tmviewer.workspace.work_file import WorkFile


class NamedMark(NamedTuple):
    """A mark's SHA-256 and one of its names. `sha256` is empty if a file gave only the name."""

    sha256: str
    name: str

    @classmethod
    def from_filing(cls, sha256: str, name: str) -> Self:
        """Identify a filing. One without an image (empty `sha256`) is keyed by its number."""
        return cls(sha256 or hashlib.sha256(f"filing {name}".encode()).hexdigest(), name)

    @property
    def is_word_only(self) -> bool:
        return self == self.from_filing("", self.name)


class Judgement(NamedTuple):
    name: str
    grade: int
    author: str
    time: str

    @property
    def relevant(self) -> bool:
        return self.grade > 0


class Withdrawal(NamedTuple):
    """The tombstone of a judgement or an adjudication."""

    query: str
    mark: NamedMark
    author: str
    time: str
    is_adjudication: bool


class ListedQuery(NamedTuple):
    name: str
    class_name: str
    """Empty for a query that is in no class."""
    author: str
    time: str


@dataclass(frozen=True)
class GroundTruthList:
    """A snapshot of a named list. Queries and marks are keyed by their SHA-256."""

    key: str
    name: str
    queries: Mapping[str, ListedQuery]
    assessments: Mapping[str, Mapping[str, Sequence[Judgement]]] = field(default_factory=dict)
    """Every assessor's judgement by query and mark, sorted by author."""
    adjudications: Mapping[str, Mapping[str, Judgement]] = field(default_factory=dict)
    """By query and mark."""
    withdrawals: Sequence[Withdrawal] = ()

    @cached_property
    def assessors(self) -> list[str]:
        return sorted({judgement.author for pair in self._pairs for judgement in pair})

    @cached_property
    def judgement_count(self) -> int:
        return sum(map(len, self._pairs))

    @cached_property
    def agreement(self) -> Agreement | None:
        return compute_agreement({each.author: each.grade for each in pair} for pair in self._pairs)

    @property
    def _pairs(self) -> list[Sequence[Judgement]]:
        return [pair for marks in self.assessments.values() for pair in marks.values()]

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        """The members of each class."""
        members = defaultdict(list)
        for sha256, query in self.queries.items():
            if query.class_name:
                members[query.class_name].append(sha256)
        return dict(members)

    def get_effective_judgements(self, query: str, assessor: str = "") -> dict[str, Judgement]:
        """Return the judgements of `query` by `assessor`, or else those of the adjudicated list.

        Other members of its class are relevant unless they are judged explicitly.
        """
        if query not in self.queries:
            return {}
        judgements = {
            sha256: Judgement(member.name, 1, member.author, member.time)
            for sha256 in self.classes.get(self.queries[query].class_name, [])
            if sha256 != query
            for member in [self.queries[sha256]]
        }
        if assessor:
            return judgements | self.get_own_judgements(query, assessor)
        for mark, pair in self.assessments.get(query, {}).items():
            grade = select_consensus_grade(judgement.grade for judgement in pair)
            judgements[mark] = next(each for each in pair if each.grade == grade)
        return judgements | dict(self.adjudications.get(query, {}))

    def get_own_judgements(self, query: str, assessor: str) -> dict[str, Judgement]:
        pairs = self.assessments.get(query, {})
        return {mark: each for mark in pairs for each in pairs[mark] if each.author == assessor}

    def find_conflicts(self, query: str) -> list[NamedMark]:
        """Return the marks that have different grades for `query`, adjudicated or not."""
        return [
            NamedMark(mark, pair[0].name)
            for mark, pair in self.assessments.get(query, {}).items()
            if len({judgement.grade for judgement in pair}) > 1
        ]

    @cached_property
    def open_conflict_counts(self) -> dict[str, int]:
        """The number of conflicts without an adjudication, by query."""
        return {
            query: sum(mark.sha256 not in adjudicated for mark in self.find_conflicts(query))
            for query in self.queries
            for adjudicated in [self.adjudications.get(query, {})]
        }

    def create_blind_view(self, assessor: str) -> GroundTruthList:
        """Return the list with only the judgements of `assessor`.

        Classes are judgements too, so they are removed, and do not order the queries.
        """
        queries = sorted(self.queries.items(), key=lambda item: (item[1].name, item[0]))
        return replace(
            self,
            queries={sha256: query._replace(class_name="") for sha256, query in queries},
            assessments={
                query: {
                    mark: [each] for mark, each in self.get_own_judgements(query, assessor).items()
                }
                for query in self.queries
            },
            adjudications={},
            withdrawals=(),
        )


def load_list_names(work_file: WorkFile) -> dict[str, str]:
    """Return the name of every list by its key, sorted by name."""
    with work_file.begin_read() as db:
        return dict(db.execute("SELECT list, name FROM truth_lists ORDER BY name COLLATE NOCASE"))


def load_list(work_file: WorkFile, key: str) -> GroundTruthList | None:
    """Return the list `key`, or None if it was deleted."""
    with work_file.begin_read() as db:
        name_row = db.execute("SELECT name FROM truth_lists WHERE list = ?", (key,)).fetchone()
        if name_row is None:
            return None
        rows = db.execute(
            "SELECT query, name, class_name, author, time FROM truth_queries WHERE list = ?"
            " ORDER BY class_name, name",
            (key,),
        )
        queries = {sha256: ListedQuery(*values) for sha256, *values in rows}
        assessments, withdrawals = _load_judgements(db, key, adjudicated=False)
        adjudications, withdrawn_adjudications = _load_judgements(db, key, adjudicated=True)
    return GroundTruthList(
        key,
        name_row[0],
        queries,
        {query: assessments[query] for query in queries},
        {
            query: {mark: judgement for mark, (judgement,) in adjudications[query].items()}
            for query in queries
        },
        withdrawals + withdrawn_adjudications,
    )


def _load_judgements(
    db: Connection, key: str, *, adjudicated: bool
) -> tuple[defaultdict[str, dict[str, list[Judgement]]], list[Withdrawal]]:
    judgements: defaultdict[str, dict[str, list[Judgement]]] = defaultdict(dict)
    withdrawals = []
    table = "adjudications" if adjudicated else "judgements"
    rows = db.execute(
        f"SELECT query, mark, name, grade, author, time FROM {table}"
        " WHERE list = ? ORDER BY query, mark, author",
        (key,),
    )
    for query, mark, name, grade, author, time in rows:
        if grade is None:
            withdrawals.append(Withdrawal(query, NamedMark(mark, name), author, time, adjudicated))
        else:
            judgements[query].setdefault(mark, []).append(Judgement(name, grade, author, time))
    return judgements, withdrawals


def save_pool(work_file: WorkFile, query: str, marks: list[str]) -> None:
    with work_file.begin_write() as db:
        db.execute("REPLACE INTO truth_pools VALUES (?, ?)", (query, json.dumps(marks)))


def load_pools(work_file: WorkFile) -> dict[str, list[str]]:
    """Return the most recent pool of each query, against which its progress is counted."""
    with work_file.begin_read() as db:
        rows = db.execute("SELECT query, marks FROM truth_pools").fetchall()
    return {query: json.loads(marks) for query, marks in rows}
