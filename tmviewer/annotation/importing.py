"""Import corrections from a corrections file or from labelme files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from tmviewer.annotation.corrections_file import CorrectionLine, read_lines, resolve_former_hashes
from tmviewer.annotation.formats.labelme_reader import is_labelme_document, read_labelme_files
from tmviewer.annotation.merging import merge_versions
from tmviewer.decomposition.edits.differences import are_equivalent
from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction, CorrectionStatus, CorrectionVersions


class MergeOutcome(StrEnum):
    """The result of importing one line."""

    APPLIED = "applied"
    RESOLVED = "applied as the resolution of a disagreement"
    KNOWN = "already here"
    OLDER = "older than what is here, kept as earlier"
    RESET = "reset, kept as earlier"
    DISPUTED = "in disagreement, both kept"


@dataclass(frozen=True)
class CorrectionImportReport:
    outcomes: Counter[MergeOutcome]
    elsewhere: int
    """The number of imported marks that are not in this collection."""
    changed: dict[str, tuple[CorrectionVersions, CorrectionVersions]]
    """The versions before and after, by SHA-256."""

    def iter_summary_lines(self) -> Iterator[str]:
        counts = [
            f"{self.outcomes[outcome]:,} {outcome}"
            for outcome in MergeOutcome
            if self.outcomes[outcome]
        ]
        yield f"Corrections read: {'; '.join(counts) or 'none'}."
        if self.outcomes[MergeOutcome.DISPUTED]:
            yield "To choose between them, set the queue of the Correct tab to Disagreements."
        if self.elsewhere:
            yield f"Marks not in this collection, kept until they are: {self.elsewhere:,}."


def import_corrections(collection: Collection, path: Path, job: Job) -> CorrectionImportReport:
    """Merge a corrections file, a labelme file or a directory of those in one transaction."""
    lines = resolve_former_hashes(collection, _read_input(collection, path, job))
    outcomes: Counter[MergeOutcome] = Counter()
    before: dict[str, CorrectionVersions] = {}
    after: dict[str, CorrectionVersions] = {}

    def merge_group(group: list[CorrectionLine], local: CorrectionVersions) -> CorrectionVersions:
        before.setdefault(group[0].sha256, local)
        job.report_progress("Importing corrections", outcomes.total(), len(lines))
        merged = after[group[0].sha256] = merge_lines(local, group)
        outcomes.update(_classify_outcome(line, local, merged) for line in group)
        return merged

    catalogue = collection.index.list_images()
    corrections.update_versions(
        collection.work,
        [(group[0].sha256, partial(merge_group, group)) for group in _group_lines(lines)],
    )
    changed = {mark: (before[mark], after[mark]) for mark in before if before[mark] != after[mark]}
    return CorrectionImportReport(
        outcomes, sum(not len(catalogue.find_rows(mark)) for mark in before), changed
    )


def merge_lines(local: CorrectionVersions, group: Sequence[CorrectionLine]) -> CorrectionVersions:
    """Merge the lines that one workspace exported for one mark."""
    head = group[-1]
    incoming = [each for line in group for each in line.earlier]
    incoming += [line.correction for line in group]
    is_new = not local.applied or local.applied.decomposition != head.correction.decomposition
    return merge_versions(local, incoming, is_own_edit=is_new and not head.has_author)


def _read_input(collection: Collection, path: Path, job: Job) -> list[CorrectionLine]:
    try:
        if path.is_dir():
            return read_labelme_files(collection, sorted(path.rglob("*.json")), job, path)
        data = path.read_bytes()
        if is_labelme_document(data):
            return read_labelme_files(collection, [path], job, path)
        try:
            return read_lines(data, *collection.work.get_attribution(), job)
        except UserError as error:
            raise UserError(f"{path}, {error}") from error
    except OSError as error:
        cause = error.strerror or error
        raise UserError(f"Cannot read {error.filename or path}: {cause}") from error
    except UserError as error:
        raise UserError(f"{error}. Nothing was imported.") from error


def _group_lines(lines: Sequence[CorrectionLine]) -> Iterator[list[CorrectionLine]]:
    """Group each mark's disputed lines with its next applied or reset line."""
    pending: dict[str, list[CorrectionLine]] = {}
    for line in lines:
        pending.setdefault(line.sha256, []).append(line)
        if line.correction.status is not CorrectionStatus.CONFLICTING:
            yield pending.pop(line.sha256)
    yield from pending.values()


def _classify_outcome(
    line: CorrectionLine, before: CorrectionVersions, after: CorrectionVersions
) -> MergeOutcome:
    correction = line.correction
    new_conflicts = [each for each in after.conflicts if each not in before.conflicts]
    if before.conflicts and not after.conflicts:
        return MergeOutcome.RESOLVED
    if not correction.is_active:
        if before.applied and not after.applied:
            return MergeOutcome.DISPUTED
        return MergeOutcome.KNOWN if after == before else MergeOutcome.RESET
    if any(each.key == correction.key for each in new_conflicts):
        return MergeOutcome.DISPUTED
    if after.applied and after.applied.key == correction.key:
        if before.applied and before.applied.decomposition == correction.decomposition:
            return MergeOutcome.KNOWN
        is_displacing = before.applied and before.applied.key in [c.key for c in new_conflicts]
        return MergeOutcome.DISPUTED if is_displacing else MergeOutcome.APPLIED
    is_known = before.find_correction(correction) or _agrees_with(correction, after)
    return MergeOutcome.KNOWN if is_known else MergeOutcome.OLDER


def _agrees_with(correction: Correction, versions: CorrectionVersions) -> bool:
    return any(
        each.is_active and are_equivalent(each.decomposition, correction.decomposition)
        for each in versions.corrections
    )
