"""The relevance scale, and the rules that select one grade from several."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from statistics import median_high
from typing import NamedTuple

_EARLIEST_TIME = datetime.min.replace(tzinfo=UTC)
# The resolution of `WorkFile.get_attribution`.
_CLOCK_TICK = timedelta(seconds=1)


class Grade(IntEnum):
    """The grades that the window assigns. An imported file may have higher ones."""

    NOT_RELEVANT = 0
    SIMILAR = 1
    CONFUSINGLY_SIMILAR = 2


class GradeVersion(NamedTuple):
    """One version of a judgement or an adjudication. A `grade` of None is a tombstone."""

    grade: int | None
    author: str
    time: str

    @property
    def sort_key(self) -> tuple[datetime, bool, int, str, str]:
        """A total order, so that merges commute: by time, then a tombstone, then the grade."""
        return parse_time(self.time), self.grade is None, self.grade or 0, self.author, self.time


def format_grade(grade: int) -> str:
    return Grade(grade).name.lower().replace("_", " ") if grade in Grade else f"grade {grade}"


def select_consensus_grade(grades: Iterable[int]) -> int:
    """Return the median of `grades`; of two the higher, because a missed conflict costs more."""
    return median_high(grades)


def parse_time(time: str) -> datetime:
    """Parse the ISO 8601 `time`, by default as UTC. Other text precedes every valid time."""
    try:
        parsed = datetime.fromisoformat(time)
    except ValueError:
        return _EARLIEST_TIME
    return parsed.replace(tzinfo=parsed.tzinfo or UTC)


def get_successor_time(current_time: str, replaced_time: str) -> str:
    """Return `current_time`, advanced if necessary to be later than `replaced_time`.

    An edit thus supersedes the version that it replaces, despite clock skew between computers.
    """
    replaced = parse_time(replaced_time)
    if parse_time(current_time) > replaced or replaced.year == datetime.max.year:
        return current_time
    return (replaced + _CLOCK_TICK).isoformat()
