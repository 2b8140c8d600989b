"""The labels that qualify a hit for an application, and the risk by which cases are sorted."""

from collections.abc import Sequence
from enum import StrEnum

from tmviewer.examination import store
from tmviewer.examination.application import (
    get_earliest_date,
    load_application,
    load_hit_particulars,
)
from tmviewer.examination.decision_store import list_dismissals
from tmviewer.examination.search_log import find_batch_conflicts, find_main_search, load_searches
from tmviewer.examination.store import Case
from tmviewer.index.collection import Collection
from tmviewer.register.fields import Particulars
from tmviewer.register.related_classes import expand_classes, load_related_classes
from tmviewer.register.status import Status, normalize_status
from tmviewer.register.values import normalize_owner, parse_nice_classes

# A labelled hit seldom leads to a refusal, so its score counts this much in the risk.
LABELLED_HIT_WEIGHT = 0.5


class HitLabel(StrEnum):
    OTHER_CLASS = "other class"
    DEAD = "dead"
    OWN_MARK = "own mark"
    LATER = "later"


class HitLabeller:
    """Labels the hits of `application`. A field that either side lacks gives no label."""

    def __init__(self, collection: Collection, application: Particulars) -> None:
        self._collection = collection
        related_classes = load_related_classes(collection.work)
        self._classes = expand_classes(parse_nice_classes(application.nice), related_classes)
        self._owners = _list_owners(application)
        self._date = get_earliest_date(application)

    def label_hit(self, name: str, sha256: str) -> list[HitLabel]:
        return self.label_records(load_hit_particulars(self._collection, name, sha256))

    def label_records(self, records: Sequence[Particulars]) -> list[HitLabel]:
        """Return the labels that hold for all of `records`, the filings of one image."""
        return [
            label
            for label in HitLabel
            if records and all(self._has_label(record, label) for record in records)
        ]

    def _has_label(self, record: Particulars, label: HitLabel) -> bool:
        match label:
            case HitLabel.OTHER_CLASS:
                classes = parse_nice_classes(record.nice)
                return bool(classes and self._classes) and self._classes.isdisjoint(classes)
            case HitLabel.DEAD:
                return normalize_status(record.status) is Status.DEAD
            case HitLabel.OWN_MARK:
                return not self._owners.isdisjoint(_list_owners(record))
            case HitLabel.LATER:
                return "" < self._date < get_earliest_date(record)


def _list_owners(particulars: Particulars) -> set[str]:
    return set(map(normalize_owner, particulars.owner.split("; "))) - {""}


def update_risk(collection: Collection, case: Case) -> None:
    """Store the risk of `case`: the best weighted score among the hits that are not dismissed."""
    work = collection.work
    log = load_searches(work, case.id)
    if (search := find_main_search(log)) is None:
        return
    dismissed_names = {each.name for each in list_dismissals(work, case.id)}
    hits = [
        hit for hit in (*search.hits, *find_batch_conflicts(log)) if hit.name not in dismissed_names
    ]
    hits.sort(key=lambda hit: -hit.score)
    labeller, risk = HitLabeller(collection, load_application(collection, case)), 0.0
    for hit in hits:
        if hit.score <= risk:
            break
        weight = LABELLED_HIT_WEIGHT if labeller.label_hit(hit.name, hit.sha256) else 1
        risk = max(risk, weight * hit.score)
    with work.begin_write():
        store.edit_case(work, case.id, "risk", risk)
        store.edit_case(work, case.id, "top_score", hits[0].score if hits else 0)
