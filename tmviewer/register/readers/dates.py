"""Date parsing that infers the component order from the whole column."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

from tmviewer.register.values import fold_text

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
# A time of day, or the zone offset that XML Schema allows after a date.
_TIME = re.compile(r"(?:t|,? )\d\d?:\d\d.*|(?<=\d{4}-\d\d-\d\d) ?(?:z|utc|[+-]\d\d:?\d\d)$")
_ROC_DATE = re.compile(r"(\d{2,3})(?:\D{1,3}(\d\d?)\D{1,3}(\d\d?)\D{0,2}|(\d\d)(\d\d))")
_ROC_YEAR_OFFSET = 1911
_MAX_DAY = 31
# Day 0 of a spreadsheet's serial numbers.
_EPOCH = date(1899, 12, 30)
# No register is older.
_MIN_YEAR = 1800


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"

    @property
    def label(self) -> str:
        return self.replace("-", " ").capitalize()


# The indices of the year, month and day.
_COMPONENT_INDICES = {
    DateOrder.DAY_FIRST: (2, 1, 0),
    DateOrder.MONTH_FIRST: (2, 0, 1),
    DateOrder.YEAR_FIRST: (0, 1, 2),
}


@dataclass(frozen=True)
class DateColumn:
    dates: dict[str, str]
    """The ISO date of each cell that was parsed."""
    ambiguous_cell: str | None
    """An example cell if the column's order is ambiguous, else None."""


def read_dates(
    cells: Iterable[str], order: DateOrder | None, years_ahead: int = 0, *, roc_years: bool = False
) -> DateColumn:
    """Parse `cells` in `order` or, if it is None, in the only order consistent with all of them.

    A two-digit year is the latest that is at most `years_ahead` years in the future. With
    `roc_years`, a short leading year is a year of the Republic of China.
    """
    max_year = date.today().year + years_ahead
    resolved: dict[str, str] = {}
    candidates_by_cell: dict[str, dict[DateOrder, str]] = {}
    for cell in dict.fromkeys(cells):
        candidates = _parse_roc_date(cell, roc_years) or _parse_candidates(cell, max_year)
        if isinstance(candidates, str):
            resolved[cell] = candidates
        elif candidates:
            candidates_by_cell[cell] = candidates
    consistent_orders = [
        date_order
        for date_order in DateOrder
        if all(date_order in dates_by_order for dates_by_order in candidates_by_cell.values())
    ]
    ambiguous_cells = (
        cell
        for cell, dates_by_order in candidates_by_cell.items()
        if len({dates_by_order[date_order] for date_order in consistent_orders or dates_by_order})
        > 1
    )
    ambiguous_cell = next(ambiguous_cells, None)
    for cell, dates_by_order in candidates_by_cell.items():
        if order is None and ambiguous_cell is None:
            resolved[cell] = dates_by_order[(consistent_orders or list(dates_by_order))[0]]
        elif order in dates_by_order:
            resolved[cell] = dates_by_order[order]
    return DateColumn(resolved, ambiguous_cell)


def _parse_roc_date(cell: str, roc_years: bool) -> str | None:
    """Parse "109.12.15" or "1091215" if `roc_years` is set or `cell` names the era."""
    if not (roc_years or "民國" in cell):
        return None
    text = _TIME.sub("", fold_text(cell.rpartition("民國")[2]))
    # A smaller first component can be a day, and predates the register as a year.
    if not (match := _ROC_DATE.fullmatch(text)) or int(match[1]) <= _MAX_DAY:
        return None
    year, month, day = filter(None, match.groups())
    return _parse_date(str(int(year) + _ROC_YEAR_OFFSET), month, day, 0)


def _parse_candidates(cell: str, max_year: int) -> str | dict[DateOrder, str]:
    """Return the ISO date if `cell` is unambiguous, else the date for each valid order."""
    text = _TIME.sub("", fold_text(cell))
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return (_EPOCH + timedelta(int(text[:5]))).isoformat()
    parts = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    if re.fullmatch(r"\d{8}", text):
        if iso_date := _parse_date(text[:4], text[4:6], text[6:], max_year):
            return iso_date
        parts = [text[:2], text[2:4], text[4:]]
    # Before 年, a short year may count from the start of an era.
    if len(parts) != 3 or ("年" in text and len(parts[0]) != 4):
        return {}
    candidates = {
        order: iso_date
        for order, (year, month, day) in _COMPONENT_INDICES.items()
        if (iso_date := _parse_date(parts[year], parts[month], parts[day], max_year))
    }
    if candidates and (len(parts[0]) == 4 or not "".join(parts).isdecimal()):
        # With a month's name, a short year comes last: 03-Jan-24.
        return next(iter(candidates.values()))
    return candidates


def _parse_date(year: str, month: str, day: str, max_year: int) -> str | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        month_number = _MONTHS.split().index(month[:3]) + 1 if month.isalpha() else int(month)
        full_year = int(year) if len(year) == 4 else max_year - (max_year - int(year)) % 100
        return (
            date(full_year, month_number, int(day)).isoformat() if full_year >= _MIN_YEAR else None
        )
    except ValueError, OverflowError:
        return None
