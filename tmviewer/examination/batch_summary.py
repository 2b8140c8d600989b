"""The result of a batch: each case's hits, and a table that accounts for every file."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from tmviewer.examination.application import load_application, load_hit_particulars
from tmviewer.examination.batch import BatchReport
from tmviewer.examination.decision_store import Verdict, list_decisions
from tmviewer.examination.follow_up import find_new_hits, find_status_changes
from tmviewer.examination.risk import HitLabel, HitLabeller
from tmviewer.examination.search_log import find_batch_conflicts, find_main_search, load_searches
from tmviewer.examination.store import Case
from tmviewer.index.collection import Collection
from tmviewer.register.fields import Particulars
from tmviewer.search.application_scope import compute_hit_order
from tmviewer.search.bands import Band, get_band
from tmviewer.storage.spreadsheet import Cell, write_csv

SUMMARY_COLUMNS = (
    "Application",
    "Wording",
    "File",
    "Risk",
    "Strong hits",
    "Possible hits",
    "New hits",
    "Report",
    "Remark",
)
MAX_REPORT_NAME_LENGTH = 60

type CaseSummary = dict[str, Any]
"""One element of what `tmviewer examine --json` prints."""


def summarize_case(collection: Collection, case: Case, hit_count: int) -> CaseSummary:
    """Describe `case` with its first `hit_count` hits and its batch's similar applications."""
    application, log = load_application(collection, case), load_searches(collection.work, case.id)
    search, labeller = find_main_search(log), HitLabeller(collection, application)
    new_hits = find_new_hits(log, search) if search else []
    verdicts = {each.name: each.verdict for each in list_decisions(collection.work, case.id)}
    batch_hits, hits = find_batch_conflicts(log), []
    for hit in (*(search.hits[:hit_count] if search else ()), *batch_hits):
        records = load_hit_particulars(collection, hit.name, hit.sha256)
        record, values = next(iter(records), Particulars()), asdict(hit)
        hits.append(
            {
                "image": values.pop("name"),
                **values,
                "number": record.number,
                "wording": record.name,
                "band": get_band(hit.score),
                "labels": labeller.label_records(records),
                "in_batch": any(hit is each for each in batch_hits),
                "new": hit in new_hits,
                "decision": verdicts.get(hit.name),
            }
        )
    order = compute_hit_order(
        [hit["score"] for hit in hits], [HitLabel.OTHER_CLASS not in hit["labels"] for hit in hits]
    )
    return {
        "number": application.number or PurePosixPath(case.query_name).stem,
        "wording": application.name,
        "image": case.query_name if case.sha256 else "",
        "risk": case.risk,
        "status_changes": list(map(str, find_status_changes(collection, case))),
        "hits": [{"rank": rank, **hits[index]} for rank, index in enumerate(order, 1)],
    }


def count_hits(summary: CaseSummary, band: Band) -> int:
    return sum(
        hit["band"] is band and hit["decision"] is not Verdict.DISMISSED for hit in summary["hits"]
    )


def choose_report_names(cases: Sequence[Case], summaries: Sequence[CaseSummary]) -> list[str]:
    """Return each report's file name: valid on every system, and the same on each run."""
    stems = [
        re.sub(r"[^\w-]+", "-", summary["number"])[:MAX_REPORT_NAME_LENGTH] for summary in summaries
    ]
    # The case's id also keeps the reports of two inboxes apart, where both have a "logo.png".
    return [f"report-{stem}-case{case.id}.pdf" for case, stem in zip(cases, stems, strict=True)]


def write_summary(
    path: Path, batch: BatchReport, summaries: Sequence[CaseSummary], report_names: Sequence[str]
) -> None:
    """Write a row for each application, each file of particulars and each problem."""
    rows: list[dict[str, Cell]] = [
        {
            "Application": summary["number"],
            "Wording": summary["wording"],
            "File": summary["image"],
            "Risk": summary["risk"],
            "Strong hits": count_hits(summary, Band.STRONG),
            "Possible hits": count_hits(summary, Band.POSSIBLE),
            "New hits": sum(hit["new"] for hit in summary["hits"]),
            "Report": report_name,
            "Remark": " ".join(summary["status_changes"]),
        }
        for summary, report_name in zip(summaries, report_names, strict=True)
    ]
    rows += ({"File": name, "Remark": "particulars"} for name in batch.particulars_files)
    rows += ({"File": each.path, "Remark": each.reason} for each in batch.problems)
    write_csv(path, SUMMARY_COLUMNS, ([row.get(name) for name in SUMMARY_COLUMNS] for row in rows))
