"""The rules for citing and dismissing hits, and for undoing either."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tmviewer.examination.application import load_hit_particulars
from tmviewer.examination.decision_store import (
    Decision,
    Verdict,
    add_decisions,
    list_decisions,
    remove_decisions,
)
from tmviewer.examination.risk import update_risk
from tmviewer.examination.search_log import SearchRecord, log_search
from tmviewer.examination.store import Case
from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UserError


@dataclass(frozen=True)
class DecisionEdit:
    """The decisions on some hits of `case`, before and after a change."""

    case: Case
    before: tuple[Decision, ...]
    after: tuple[Decision, ...]


def decide_hits(
    collection: Collection, case: Case, search: SearchRecord, hits: Sequence[Decision]
) -> DecisionEdit:
    """Store the decisions `hits` on hits of `search`, which is logged if it is not yet.

    A hit that already has that verdict keeps its notes, unless `hits` gives it a new one.
    """
    work = collection.work
    with work.begin_write():
        existing = _find_decisions(collection, case, hits)
        changed_hits = [
            hit
            for hit in hits
            if hit.name not in existing or existing[hit.name].verdict is not hit.verdict or hit.note
        ]
        before = tuple(existing[hit.name] for hit in changed_hits if hit.name in existing)
        _check_no_citation_notes(before)
        search_id = search.id or log_search(work, case.id, search)
        after = (
            _add_particulars(collection, replace(h, search_id=search_id)) for h in changed_hits
        )
        return _apply_edit(collection, DecisionEdit(case, before, tuple(after)))


def toggle_decisions(
    collection: Collection, case: Case, search: SearchRecord, hits: Sequence[Decision]
) -> DecisionEdit:
    """Call `decide_hits`, or withdraw the decisions if all of `hits` already have their verdict."""
    with collection.work.begin_write():
        existing = _find_decisions(collection, case, hits)
        if not all(
            hit.name in existing and existing[hit.name].verdict is hit.verdict for hit in hits
        ):
            return decide_hits(collection, case, search, hits)
        _check_no_citation_notes([*existing.values()])
        return withdraw_decisions(collection, case, hits)


def withdraw_decisions(
    collection: Collection, case: Case, hits: Sequence[Decision]
) -> DecisionEdit:
    with collection.work.begin_write():
        before = tuple(_find_decisions(collection, case, hits).values())
        return _apply_edit(collection, DecisionEdit(case, before, ()))


def revert_edit(collection: Collection, edit: DecisionEdit) -> DecisionEdit:
    """Undo `edit`. Reverting the result redoes it, with any notes that were added in between."""
    with collection.work.begin_write():
        current = _find_decisions(collection, edit.case, [*edit.before, *edit.after])
        return _apply_edit(collection, DecisionEdit(edit.case, (*current.values(),), edit.before))


def _find_decisions(
    collection: Collection, case: Case, hits: Sequence[Decision]
) -> dict[str, Decision]:
    hashes = {hit.name: hit.sha256 for hit in hits}
    decisions = [each for each in list_decisions(collection.work, case.id) if each.name in hashes]
    for decision in decisions:
        if decision.sha256 != hashes[decision.name] and decision.verdict is Verdict.CITED:
            raise UserError(f"Another image named {decision.name} is cited in this case.")
    return {each.name: each for each in decisions if each.sha256 == hashes[each.name]}


def _check_no_citation_notes(decisions: Sequence[Decision]) -> None:
    for decision in decisions:
        if decision.verdict is Verdict.CITED and (decision.note or decision.private_note):
            raise UserError(f"{decision.name} is cited with a note. Withdraw it on the Cases page.")


def _apply_edit(collection: Collection, edit: DecisionEdit) -> DecisionEdit:
    work, case = collection.work, edit.case
    # A report must show the cited images even after their files are removed.
    images = [
        collection.load_image_data(each.sha256)
        for each in edit.after
        if each.sha256 and each.verdict is Verdict.CITED
    ]
    remove_decisions(work, case.id, [each.name for each in (*edit.before, *edit.after)])
    add_decisions(work, case.id, edit.after)
    for data in filter(None, images):
        work.store_image(data)
    update_risk(collection, case)
    return edit


def _add_particulars(collection: Collection, hit: Decision) -> Decision:
    """Return `hit` with the number, wording and status that it has now."""
    if records := load_hit_particulars(collection, hit.name, hit.sha256):
        statuses = format_statuses([record.status for record in records])
        return replace(hit, number=records[0].number, wording=records[0].name, status=statuses)
    if not (hit.sha256 or hit.wording):
        raise UserError(f"The filing {hit.name} is no longer in the register without an image.")
    return hit


def format_statuses(statuses: Sequence[str]) -> str:
    """Join the `statuses` of the filings that share an image."""
    return "; ".join(dict.fromkeys(filter(None, statuses)))
