"""Agreement between assessors: Cohen's kappa for two, and Krippendorff's alpha for more."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any


@dataclass(frozen=True)
class Agreement:
    coefficient: str
    value: float | None
    """None if all grades are equal, so that no disagreement is expected by chance."""
    assessors: list[str]
    pair_count: int
    """The number of (query, mark) pairs that have at least two assessors."""
    conflict_count: int

    def __str__(self) -> str:
        value = "undefined" if self.value is None else f"{self.value:.2f}"
        return (
            f"{self.coefficient} {value}: {len(self.assessors)} assessors differ on "
            f"{self.conflict_count:,} of {self.pair_count:,} shared pairs"
        )

    def to_record(self) -> dict[str, Any]:
        return {key.replace("_count", "s"): value for key, value in asdict(self).items()}


def compute_agreement(pairs: Iterable[Mapping[str, int]]) -> Agreement | None:
    """Measure the agreement on `pairs`, each with grades by assessor. None if none is shared."""
    shared_pairs = [grades for grades in pairs if len(grades) > 1]
    assessors = sorted({assessor for grades in shared_pairs for assessor in grades})
    if not assessors:
        return None
    if len(assessors) == 2:
        first, second = ([grades[assessor] for grades in shared_pairs] for assessor in assessors)
        coefficient, value = "Cohen's kappa", compute_cohen_kappa(first, second)
    else:
        units = [list(grades.values()) for grades in shared_pairs]
        coefficient, value = "Krippendorff's alpha", compute_krippendorff_alpha(units)
    conflict_count = sum(len(set(grades.values())) > 1 for grades in shared_pairs)
    return Agreement(coefficient, value, assessors, len(shared_pairs), conflict_count)


def compute_cohen_kappa(first: Sequence[int], second: Sequence[int]) -> float | None:
    """Return the unweighted kappa of two assessors' grades for the same pairs."""
    pair_count, second_counts = len(first), Counter(second)
    observed = sum(a == b for a, b in zip(first, second, strict=True)) / pair_count
    expected = sum(second_counts[grade] for grade in first) / pair_count**2
    return (observed - expected) / (1 - expected) if expected < 1 else None


def compute_krippendorff_alpha(units: Sequence[Sequence[int]]) -> float | None:
    """Return the ordinal alpha of `units`, each of which has at least two grades."""
    totals = Counter(grade for unit in units for grade in unit)
    # The ordinal distance of two grades is the difference of their mid-ranks.
    mid_ranks, lower_count = {}, 0
    for grade, count in sorted(totals.items()):
        mid_ranks[grade] = lower_count + count / 2
        lower_count += count

    def compute_disagreement(counts: Counter[int]) -> float:
        return sum(
            counts[a] * counts[b] * (mid_ranks[a] - mid_ranks[b]) ** 2
            for a, b in product(counts, repeat=2)
        ) / (counts.total() - 1)

    observed = sum(compute_disagreement(Counter(unit)) for unit in units)
    expected = compute_disagreement(totals)
    return 1 - observed / expected if expected else None
