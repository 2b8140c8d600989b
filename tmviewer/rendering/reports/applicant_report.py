"""The report for the applicant. It has no scores, dismissals or search log."""

from tmviewer.examination.report import Finding, Report
from tmviewer.examination.search_log import find_main_search, format_local_date
from tmviewer.register.classification import describe_particulars
from tmviewer.rendering.reports.document import Document, Section
from tmviewer.rendering.reports.panels import PANEL_SIZE_PX, QUERY_SIZE_PX, render_mark


def build_applicant_report(report: Report) -> Document:
    picture = report.image.ink.picture if report.image else None
    fields = [
        *describe_particulars(report.application, report.classifications),
        ("Private note", report.case.private_note if report.case else ""),
    ]
    sections = [
        Section(text=f"{format_local_date(report.time)}, {report.author}"),
        Section(
            "The application",
            image=render_mark(picture, report.application.name, QUERY_SIZE_PX),
            fields=fields,
        ),
        Section("Conclusion", text=report.conclusion, fields=_describe_coverage(report)),
    ]
    heading = "Cited marks" if report.is_reviewed else "Top hits (not reviewed)"
    for number, finding in enumerate(report.findings, 1):
        sections.append(_build_finding(heading if number == 1 else "", number, finding, report))
    return Document(f"Search report: {report.title}", sections, report.letterhead)


def _describe_coverage(report: Report) -> list[tuple[str, str]]:
    """Return what limits the conclusion, as (label, text) pairs."""
    fields = []
    if search := find_main_search(report.searches):
        request = search.request
        fields = [
            ("Coverage", f"On {format_local_date(search.time)}: {search.coverage}"),
            ("Scope", request.scope.describe_filings() if request.scope else ""),
            ("Filters", str(request.filters) if request.filters else ""),
        ]
    return [*fields, ("Caution", report.caution)]


def _build_finding(heading: str, number: int, finding: Finding, report: Report) -> Section:
    fields = [
        ("Reason", finding.reason),
        ("Private note", finding.decision.private_note),
        ("Remark", ", ".join(finding.labels).capitalize()),
        *(
            pair
            for particulars in finding.particulars
            for pair in describe_particulars(particulars, report.classifications)
        ),
    ]
    wording = "" if finding.decision.sha256 else finding.wording
    image = render_mark(finding.picture, wording, PANEL_SIZE_PX)
    return Section(heading, f"{number}. {finding.heading}", image=image, fields=fields)
