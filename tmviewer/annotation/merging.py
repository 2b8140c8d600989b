"""Merge another workspace's corrections of one mark into the local ones.

A correction is active if it is applied or conflicting. Its revision is odd while it is active, and
the higher revision wins, so the active corrections form a causal-length set (a CRDT). Rules that do
not depend on the direction of the exchange then reduce that set. No correction is ever removed.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import combinations, permutations

from tmviewer.decomposition.edits.differences import are_equivalent
from tmviewer.workspace.versions import Correction, CorrectionStatus, CorrectionVersions


def parse_timestamp(time: str) -> datetime:
    """Parse ISO 8601 `time`, which is in UTC unless it has an offset."""
    timestamp = datetime.fromisoformat(time)
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def merge_versions(
    local: CorrectionVersions, incoming: Sequence[Correction], *, is_own_edit: bool = False
) -> CorrectionVersions:
    """Return `local` merged with `incoming`, whose last item is the sender's current correction.

    Revision 0 means that the sender stated none. If `is_own_edit`, the last item is applied even
    if another author's correction is.
    """
    merge = _Merge(local, incoming)
    merge.activate_replacement(is_own_edit)
    merge.deactivate_outdated()
    applied = merge.select_applied(is_own_edit)
    return merge.build_versions(merge.deactivate_equivalent(applied, is_own_edit))


class _Merge:
    """Corrections are identified by their keys. The parity of a revision says what is active."""

    def __init__(self, local: CorrectionVersions, incoming: Sequence[Correction]) -> None:
        self._applied, self._head = local.applied, incoming[-1]
        self._local = {each.key: each for each in local.corrections}
        self._incoming = {each.key: each for each in incoming}
        self._merged = dict(self._local)
        for key, new in self._incoming.items():
            if old := self._local.get(key):
                revision = max(old.revision, new.revision or self._infer_revision(new, old))
                self._merged[key] = replace(new if _is_newer(new, old) else old, revision=revision)
            else:
                self._merged[key] = new.with_revision(new.revision or 1)

    def activate_replacement(self, is_own_edit: bool) -> None:
        """Activate the sender's applied correction where revisions cannot order it.

        A program that rewrites an exported line changes neither its time nor its revision.
        """
        head, applied = self._head, self._applied
        if head.status is not CorrectionStatus.APPLIED:
            return
        if applied and applied.author == head.author:
            is_unordered = not head.revision or not _is_newer(head, applied)
            if is_unordered and not _is_newer(applied, head) and applied.key != head.key:
                self._set_active(applied, False)
                self._set_active(head, True)
        elif is_own_edit:
            self._set_active(head, True)

    def deactivate_outdated(self) -> None:
        """Deactivate each correction that a later one by the same author has replaced."""
        outdated = [
            older
            for older, newer in permutations(self._merged.values(), 2)
            if older.author == newer.author
            and _is_newer(newer, older)
            and self._is_replaced(older, newer)
        ]
        for correction in outdated:
            self._set_active(correction, False)

    def select_applied(self, is_own_edit: bool) -> Correction | None:
        """Return the correction to apply. The local one stays active without a successor."""
        head, applied = self._head, self._applied
        offered = head if head.status is CorrectionStatus.APPLIED else None
        if offered and is_own_edit and self._is_active(offered):
            return offered
        if applied is None:
            old = self._local.get(head.key)
            is_stale = old and old.is_active and head.revision < old.revision
            return offered if offered and self._is_active(offered) and not is_stale else None
        if self._is_active(applied):
            # The sender disputes it with the automatic reading.
            sent = self._incoming.get(applied.key)
            return None if not offered and sent and sent.revision > applied.revision else applied
        if offered and self._is_active(offered):
            return offered
        # The sender reset it, or each side rejected the other's: that is a disagreement.
        self._set_active(applied, True)
        if offered:
            self._set_active(offered, True)
        return applied if offered else None

    def deactivate_equivalent(
        self, applied: Correction | None, is_own_edit: bool
    ) -> Correction | None:
        """Keep the earliest of equivalent corrections active; return the one for `applied`."""
        ordered = sorted(
            filter(self._is_active, self._merged.values()),
            key=lambda each: (
                not (is_own_edit and each.key == self._head.key),
                parse_timestamp(each.time),
                each.author,
            ),
        )
        for first, second in combinations(ordered, 2):
            if self._is_active(first) and are_equivalent(first.decomposition, second.decomposition):
                self._set_active(second, False)
                applied = first if applied and applied.key == second.key else applied
        return applied

    def build_versions(self, applied: Correction | None) -> CorrectionVersions:
        def get_status(correction: Correction) -> CorrectionStatus:
            if applied and applied.key == correction.key:
                return CorrectionStatus.APPLIED
            is_active = self._is_active(correction)
            return CorrectionStatus.CONFLICTING if is_active else CorrectionStatus.SUPERSEDED

        return CorrectionVersions(
            tuple(replace(each, status=get_status(each)) for each in self._merged.values())
        )

    def _infer_revision(self, new: Correction, old: Correction) -> int:
        """Return a revision for `new`, which has none, from its time relative to `old`."""
        is_reapplied = new.is_active and _is_newer(new, old)
        is_reset = (
            new is self._head
            and not new.is_active
            and old is self._applied
            and not _is_newer(old, new)
        )
        return new.with_revision(old.revision).revision if is_reapplied or is_reset else 0

    def _is_replaced(self, older: Correction, newer: Correction) -> bool:
        local, incoming = self._local, self._incoming
        if self._is_active(newer):
            # Both are active on one side after edits in two windows, which is a disagreement.
            return not any(
                all(each.key in side and side[each.key].is_active for each in (older, newer))
                for side in (local, incoming)
            )
        # A workspace does not keep the intermediate edits of a session, so they have no revision.
        sent = incoming.get(older.key)
        if sent and (sent.revision or sent.is_active):
            return bool(sent.revision) and older.key not in local and newer.key not in incoming
        return newer.key not in local

    def _is_active(self, correction: Correction) -> bool:
        return self._merged[correction.key].revision % 2 == 1

    def _set_active(self, correction: Correction, is_active: bool) -> None:
        if self._is_active(correction) != is_active:
            current = self._merged[correction.key]
            self._merged[correction.key] = replace(current, revision=current.revision + 1)


def _is_newer(first: Correction, second: Correction) -> bool:
    return parse_timestamp(first.time) > parse_timestamp(second.time)
