"""The audit log's summary of a case, and the whole log as a CSV table."""

from pathlib import Path

from tmviewer.examination.report import Finding, Report
from tmviewer.examination.search_log import format_local_time
from tmviewer.register.classification import describe_particulars
from tmviewer.register.fields import Field, Particulars
from tmviewer.storage.spreadsheet import Cell, write_csv


def summarize_report(report: Report) -> list[tuple[str, str]]:
    """Return the (label, text) pairs that describe the case and its query."""
    case = report.case
    statements = [
        ("Query", report.query_name),
        *describe_particulars(report.application, report.classifications),
        ("Case", case and ("Done" if case.done else "Open")),
        ("Conclusion", report.conclusion),
        ("Collection", report.collection_name),
        ("Reported on", f"{format_local_time(report.time)} by {report.author}"),
        ("Suggested Vienna codes", report.suggested_codes),
        *(
            (each.heading, "\n".join(map(" ".join, each.titles.items())))
            for each in report.depicted_codes
        ),
        ("Caution", report.caution),
        ("Private note", case and case.private_note),
    ]
    return [(title, text) for title, text in statements if text]


def write_audit_table(report: Report, path: Path) -> None:
    """Write a CSV file with one row for the query, each search and each filing found."""
    rows: list[dict[str, Cell]] = [{"Record": "query", **dict(summarize_report(report))}]
    for number, search in enumerate(report.searches, 1):
        rows.append({"Record": "search", "Search": number, **dict(search.get_labelled_values())})
    for finding in report.findings:
        rows += _build_finding_rows("cited" if report.is_reviewed else "top hit", finding)
    for finding in report.dismissals:
        rows += _build_finding_rows("dismissed", finding)
    leading_columns = ["Record", "Search", "Rank", "Score", *(f.label for f in Field)]
    extra_columns = (title for row in rows[::-1] for title, cell in row.items() if cell)
    header = list(dict.fromkeys([*leading_columns, "Reason", "Note", *extra_columns]))
    write_csv(
        path,
        ["Case title", *header],
        ([report.title, *(row.get(title) for title in header)] for row in rows),
    )


def _build_finding_rows(kind: str, finding: Finding) -> list[dict[str, Cell]]:
    decision = finding.decision
    row: dict[str, Cell] = {
        "Record": kind,
        "Search": finding.search_number,
        "Rank": finding.rank,
        "Score": None if decision.score is None else round(decision.score, 3),
        Field.FILE.label: decision.name,
        "Reason": finding.computed_reason,
        "Note": decision.note,
        "Private note": decision.private_note,
    }
    return [
        row | dict(particulars.get_labelled_values())
        for particulars in finding.particulars or [Particulars()]
    ]
