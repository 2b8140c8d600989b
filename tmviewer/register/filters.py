"""Filters on particulars, and facet counts."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property, lru_cache, partial, reduce
from typing import Any

import numpy as np

from tmviewer.register import values
from tmviewer.register.classification import (
    CLASSIFIED_FIELDS,
    Classifications,
    get_parent_code,
    load_classifications,
)
from tmviewer.register.code_expressions import (
    format_alternative,
    parse_expression,
    split_conjunction,
)
from tmviewer.register.facets import ANY_SECTION, Facet
from tmviewer.register.fields import Field
from tmviewer.register.readers.dates import read_dates
from tmviewer.register.register import SUGGESTED_FACET, Register
from tmviewer.register.status import Status, list_status_terms
from tmviewer.runtime.arrays import BoolArray, IntArray
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.work_file import WorkFile

FILTER_LABELS = {
    "status": "Status",
    "nice": "Nice class",
    "vienna": "Vienna code",
    "us_codes": "US design code",
    SUGGESTED_FACET: "Suggested Vienna code",
    "filed_before": "Filed before",
    "filed_since": "Filed since",
    "owner": "Owner",
    "goods": "Goods",
}
# The classification of each filter that holds codes.
CODE_FILTER_FIELDS = {field.value: field for field in CLASSIFIED_FIELDS} | {
    SUGGESTED_FACET: Field.VIENNA
}
_MISSING_FIELD_TAGS = {
    "status": "no status",
    "nice": "no class",
    "vienna": "no Vienna code",
    "us_codes": "no US code",
    "filed_before": "no date",
    "filed_since": "no date",
    "owner": "no owner",
    "goods": "no goods",
}
_CIRCLE, _ELLIPSE = "26.1.1", "26.1.2"


@dataclass(frozen=True)
class FilterResult:
    """The result of applying filters to a register."""

    register: Register
    passing: BoolArray
    missing_masks: dict[str, BoolArray]
    """For each active filter, the mask of filings whose field is missing."""
    pass_masks: dict[str, BoolArray]
    """For each active filter, the mask of filings that pass."""

    @property
    def allowed(self) -> BoolArray:
        """The mask of catalogue rows that pass."""
        return self.register.to_row_mask(self.passing)

    @property
    def matching_rows(self) -> BoolArray:
        """The mask of catalogue rows that match every filter, and lack none of their fields."""
        return self.register.to_row_mask(self.matching)

    @cached_property
    def matching(self) -> BoolArray:
        """The mask of filings that pass and lack no filtered field."""
        return ~reduce(np.logical_or, self.missing_masks.values(), ~self.passing)

    @property
    def missing_field_count(self) -> int:
        """The number of filings that pass only because a field is missing."""
        return int(np.count_nonzero(self.passing & ~self.matching))

    def format_counts(self, rows: IntArray | None = None) -> str:
        """Count those of the catalogue `rows` that match, and apart those that lack a field."""
        selection = slice(None) if rows is None else rows
        match_count = np.count_nonzero(self.matching_rows[selection])
        text = "1 filing matches" if match_count == 1 else f"{match_count:,} filings match"
        if count := np.count_nonzero(self.allowed[selection]) - match_count:
            return f"{text} the filters; {count:,} more {'lacks' if count == 1 else 'lack'} a field"
        return f"{text} the filters"

    def list_missing_fields(self, row: int) -> list[str]:
        """Return a tag such as "no class" for each filtered field that the catalogue `row` lacks.

        There is none if any of its filings matches.
        """
        filings = [index for index in self.register.get_filing_range(row) if self.passing[index]]
        if self.matching[filings].any():
            return []
        names = (name for name, mask in self.missing_masks.items() if mask[filings].any())
        return sorted({self._get_missing_tag(name, filings) for name in names})

    def _get_missing_tag(self, name: str, filings: list[int]) -> str:
        facet = self.register.stored_facets.get(name)
        if facet and facet.cells[filings].all():
            return "unknown status" if name == "status" else "no section"
        return _MISSING_FIELD_TAGS[name]

    def count_terms(self, field: str) -> dict[str, int]:
        """Count the filings with each term of `field`, among those that pass the other filters."""
        other_masks = [mask for name, mask in self.pass_masks.items() if name != field]
        selection = reduce(np.logical_and, other_masks, np.ones_like(self.passing))
        return self.register.facets[field].count_terms(selection)


@dataclass(frozen=True)
class Filters:
    """A filing passes if it matches any value of every active filter. Create with `from_input`.

    The values of class and code filters are the alternatives of `code_expressions`.
    """

    status: tuple[str, ...] = ()
    nice: tuple[str, ...] = ()
    vienna: tuple[str, ...] = ()
    us_codes: tuple[str, ...] = ()
    suggested: tuple[str, ...] = ()
    filed_before: str = ""
    filed_since: str = ""
    owner: str = ""
    goods: str = ""
    exclude_lacking: bool = False
    """Whether a filter excludes filings whose field is missing."""

    @classmethod
    def from_input(
        cls, classifications: Classifications | None = None, /, **raw_values: Any
    ) -> Filters:
        """Parse `raw_values` from user input or `to_record`. Keywords search `classifications`."""
        titles = classifications or load_classifications()
        given_values = {name: value for name, value in raw_values.items() if value}
        return cls(**{name: _parse_value(name, v, titles) for name, v in given_values.items()})

    def to_record(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def __bool__(self) -> bool:
        return any(getattr(self, name) for name in FILTER_LABELS)

    def __str__(self) -> str:
        treatment = "left out" if self.exclude_lacking else "kept in"
        return f"{self.summary}; filings that lack a field are {treatment}" if self else "None"

    @property
    def summary(self) -> str:
        return self.format_summary(load_classifications())

    def format_summary(self, classifications: Classifications) -> str:
        """Describe the active filters, with each code's title from `classifications`."""
        phrases = []
        for name, label in FILTER_LABELS.items():
            value = getattr(self, name)
            if field := CODE_FILTER_FIELDS.get(name):
                value = [format_alternative(a, classifications[field].format_code) for a in value]
            if value:
                phrases.append(f"{label} {value if isinstance(value, str) else ' or '.join(value)}")
        return "; ".join(phrases)

    def format_counts(self, register: Register, rows: IntArray) -> str:
        """Return `FilterResult.format_counts` of `rows`, or "" if no filter is active."""
        return self.apply_filters(register).format_counts(rows) if self else ""

    def get_allowed_mask(self, register: Register) -> BoolArray:
        """Return the mask of the catalogue rows that pass."""
        return self.apply_filters(register).allowed if self else np.ones(len(register.names), bool)

    def apply_filters(self, register: Register) -> FilterResult:
        pass_masks, missing = {}, {}
        for name in FILTER_LABELS:
            if criterion := getattr(self, name):
                matching, missing[name] = _evaluate_filter(register, name, criterion)
                pass_masks[name] = matching if self.exclude_lacking else matching | missing[name]
        passing = reduce(np.logical_and, pass_masks.values(), np.ones(len(register.rows), bool))
        return FilterResult(register, passing, missing, pass_masks)

    def get_warnings(self, register: Register) -> list[str]:
        """Return a message for each filter that has no data, and for filings that lack a field."""
        if not self:
            return []
        if not register.ids.any():
            return ["No image has particulars, so the filters have nothing to go by."]
        known_statuses = register.facets[Field.STATUS].terms
        warnings = [
            f"No filing states its {FILTER_LABELS[name]}, so that filter has nothing to go by."
            for name, facet in register.stored_facets.items()
            if getattr(self, name) and not facet.terms
        ] + [
            f"No filing has the status “{status}”. "
            f"The statuses are: {', '.join(known_statuses[:12])}."
            for status in self.status
            if known_statuses and status not in known_statuses
        ]
        if not warnings and (result := self.apply_filters(register)).missing_field_count:
            return [f"{result.format_counts()}."]
        return warnings

    def toggle_term(self, name: str, term: str) -> Filters:
        """Return a copy with `term` added to or removed from the filter `name`."""
        terms = getattr(self, name)
        changed: Any = tuple(t for t in terms if t != term) if term in terms else (*terms, term)
        return replace(self, **{name: changed})


def _parse_value(name: str, value: Any, classifications: Classifications) -> Any:
    try:
        match name:
            case "status":
                return tuple(term for text in value for term in list_status_terms(text)[:1])
            case _ if field := CODE_FILTER_FIELDS.get(name):
                text = ",".join(map(str, value))
                return tuple(dict.fromkeys(parse_expression(text, field, classifications[field])))
            case "filed_before" | "filed_since":
                text = str(value).strip()
                text += "-01-01" * (len(text) == 4)
                if day := read_dates([text], None).dates.get(text):
                    return day
                raise ValueError(f"write the date as {date.today()}")
    except ValueError as error:
        raw_text = value if isinstance(value, str) else ", ".join(map(str, value))
        raise UserError(f"{FILTER_LABELS[name]} “{raw_text}”: {error}") from error
    return value


def _evaluate_filter(register: Register, name: str, criterion: Any) -> tuple[BoolArray, BoolArray]:
    """Return the masks of filings that match `criterion` and of those whose field is missing."""
    if name in ("filed_before", "filed_since"):
        before = register.earliest_dates < int(criterion.replace("-", ""))
        missing = register.earliest_dates == 0
        return (before if name == "filed_before" else ~before) & ~missing, missing
    if name in ("owner", "goods"):
        matching_ids, nonempty_ids = _find_substring_ids(
            register.work, register.revision, name, criterion
        )
        return np.isin(register.ids, matching_ids), ~np.isin(register.ids, nonempty_ids)
    facet = register.facets[name]
    if name == "status":
        matching = facet.match_terms(criterion)
        # A text that no rule recognises may mean any of the normalised statuses.
        is_normalised = any(term in Status for term in criterion)
        missing = ~facet.match_terms(list(Status)) if is_normalised else facet.missing_mask
        return matching, missing & ~matching
    matching = _match_expression(criterion, facet.match_terms)
    if name == SUGGESTED_FACET:  # Computed for every mark, so never missing.
        return matching, np.zeros(len(register.rows), bool)
    possible = _match_expression(criterion, partial(_match_possible_codes, facet))
    return matching, (facet.missing_mask | possible) & ~matching


def _match_expression(
    alternatives: tuple[str, ...], match_codes: Callable[[list[str]], BoolArray]
) -> BoolArray:
    conjunctions = [split_conjunction(alternative) for alternative in alternatives]
    single_codes = [code for operands in conjunctions if len(operands) == 1 for code in operands[0]]
    matching = match_codes(single_codes)
    for operands in conjunctions:
        if len(operands) > 1:
            matching = matching | reduce(np.logical_and, map(match_codes, operands))
    return matching


def _match_possible_codes(facet: Facet, codes: list[str]) -> BoolArray:
    """Return the filings that have one of `codes`, or are coded too coarsely to rule it out."""
    # A filing coded only 26.1 may be 26.1.4.
    possible = facet.match_terms([*codes, *(get_parent_code(c) + ANY_SECTION for c in codes)])
    if _CIRCLE in codes:  # The EUIPO omits this code: any 26.1 that is no ellipse is a circle.
        possible |= facet.match_terms([get_parent_code(_CIRCLE)]) & ~facet.match_terms([_ELLIPSE])
    return possible


@lru_cache(maxsize=4)
def _find_substring_ids(
    work: WorkFile, revision: str, field: str, text: str
) -> tuple[IntArray, IntArray]:
    """Return the ids of particulars whose `field` contains `text`, and of those where it is set."""
    matching, nonempty_ids = [], []
    text = values.fold_text(text)
    with work.begin_read() as db:
        for key, cell in db.execute(f"SELECT id, {field} FROM particulars WHERE {field} != ''"):
            nonempty_ids.append(key)
            if text in values.fold_text(cell):
                matching.append(key)
    return np.array(matching, int), np.array(nonempty_ids, int)
