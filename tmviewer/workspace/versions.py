"""The corrections of one mark and their status."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from tmviewer.decomposition.model import Decomposition


class ReviewState(StrEnum):
    AUTOMATIC = "automatic"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


class CorrectionStatus(StrEnum):
    APPLIED = "applied"
    CONFLICTING = "rival"
    """Differs from the applied correction; the conflict is unresolved."""
    SUPERSEDED = "earlier"
    """Replaced or rejected. It is still listed among the mark's alternatives."""


class HistoryAction(StrEnum):
    """What an entry of a mark's history records. The values are stored in the work file."""

    APPLIED = "applied"
    STORED = "stored"
    """A correction was added without being applied, as by an import."""
    RESET = "reset"
    """The applied correction was withdrawn, and the automatic reading applies."""
    RESOLVED = "resolved"
    """A disagreement was decided in favour of the entry's correction."""


@dataclass(frozen=True)
class Correction:
    """A decomposition that a person has edited or confirmed."""

    decomposition: Decomposition
    state: ReviewState
    author: str
    time: str
    """ISO 8601; empty until it is saved."""
    path: str
    """The mark's name when it was corrected."""
    status: CorrectionStatus = CorrectionStatus.APPLIED
    revision: int = field(default=0, compare=False)
    """A logical clock of the decisions about it, odd while it is active; 0 if unknown."""

    @property
    def is_active(self) -> bool:
        """Whether it is applied or conflicting."""
        return self.status is not CorrectionStatus.SUPERSEDED

    def with_revision(self, min_revision: int) -> Correction:
        """Return a copy with the first revision from `min_revision` that agrees with its status."""
        return replace(self, revision=min_revision + (min_revision % 2 != self.is_active))

    @property
    def key(self) -> tuple[str, Decomposition]:
        """The identity of a correction within one mark: its author and decomposition."""
        return self.author, self.decomposition


@dataclass(frozen=True)
class CorrectionVersions:
    """All corrections of one mark, oldest first; at most one is applied. Methods return copies."""

    corrections: tuple[Correction, ...] = ()

    def filter_by_status(self, status: CorrectionStatus) -> tuple[Correction, ...]:
        return tuple(version for version in self.corrections if version.status is status)

    @property
    def applied(self) -> Correction | None:
        return next(iter(self.filter_by_status(CorrectionStatus.APPLIED)), None)

    @property
    def conflicts(self) -> tuple[Correction, ...]:
        return self.filter_by_status(CorrectionStatus.CONFLICTING)

    @property
    def state(self) -> ReviewState:
        return self.applied.state if self.applied else ReviewState.AUTOMATIC

    def find_correction(self, correction: Correction) -> Correction | None:
        """Return the correction with the same key as `correction`, whatever its status."""
        return next(
            (version for version in self.corrections if version.key == correction.key), None
        )

    def remove_correction(self, correction: Correction) -> CorrectionVersions:
        return CorrectionVersions(
            tuple(version for version in self.corrections if version.key != correction.key)
        )

    def add_correction(
        self, correction: Correction, status: CorrectionStatus
    ) -> CorrectionVersions:
        """Add `correction` with `status`. Applying it supersedes the applied correction."""
        base = self.reset_applied() if status is CorrectionStatus.APPLIED else self
        added = replace(correction, status=status)
        return CorrectionVersions((*base.remove_correction(correction).corrections, added))

    def add_if_absent(self, correction: Correction) -> CorrectionVersions:
        """Add `correction` as superseded, unless it is already present."""
        return (
            self
            if self.find_correction(correction)
            else self.add_correction(correction, CorrectionStatus.SUPERSEDED)
        )

    def apply_concurrent(self, correction: Correction) -> CorrectionVersions:
        """Apply `correction`, whose author has not seen the applied one, which then conflicts."""
        versions = self.add_correction(correction, CorrectionStatus.APPLIED)
        if self.applied and self.applied.decomposition != correction.decomposition:
            return versions.add_correction(self.applied, CorrectionStatus.CONFLICTING)
        return versions

    def reset_applied(self) -> CorrectionVersions:
        """Revert to the automatic decomposition."""
        return self._mark_superseded(CorrectionStatus.APPLIED)

    def resolve_conflicts(self) -> CorrectionVersions:
        """Resolve all conflicts in favour of the current decomposition."""
        return self._mark_superseded(CorrectionStatus.CONFLICTING)

    def advance_revisions(self, stored: CorrectionVersions) -> CorrectionVersions:
        """Return these versions with the revisions that follow those of `stored`."""
        advanced = []
        for correction in self.corrections:
            previous = stored.find_correction(correction)
            revision = max(correction.revision, previous.revision if previous else 1)
            advanced.append(correction.with_revision(revision))
        return CorrectionVersions(tuple(advanced))

    def apply_diff(
        self, before: CorrectionVersions, after: CorrectionVersions
    ) -> CorrectionVersions:
        """Apply the difference from `before` to `after`, and preserve all other corrections.

        `self` differs from `before` after a concurrent write by another window or an import.
        """
        versions = self
        for correction in before.corrections:
            if correction not in after.corrections:
                versions = versions.remove_correction(correction)
        for correction in after.corrections:
            if correction in before.corrections:
                continue
            if correction.status is CorrectionStatus.APPLIED:
                versions = versions.apply_concurrent(correction)
            else:
                versions = versions.add_correction(correction, correction.status)
        return versions

    def _mark_superseded(self, status: CorrectionStatus) -> CorrectionVersions:
        return CorrectionVersions(
            tuple(
                replace(version, status=CorrectionStatus.SUPERSEDED)
                if version.status is status
                else version
                for version in self.corrections
            )
        )
