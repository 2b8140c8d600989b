"""The audit log of a case: what was searched and how, and every decision with its score."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF

from tmviewer.examination.audit_table import summarize_report
from tmviewer.examination.report import Finding, Report
from tmviewer.examination.search_log import SearchRecord, format_local_time
from tmviewer.register.classification import describe_particulars
from tmviewer.rendering.comparison import PANEL_TITLES, ComparisonRenderer
from tmviewer.rendering.images import compute_bounding_rect
from tmviewer.rendering.reports.document import Document, Section
from tmviewer.rendering.reports.panels import (
    PANEL_SIZE_PX,
    PIXEL_RATIO,
    QUERY_SIZE_PX,
    render_mark,
    render_picture,
)
from tmviewer.rendering.reports.pdf_writer import MUTED_COLOUR
from tmviewer.rendering.wording import format_comparison_html
from tmviewer.runtime.job import Job
from tmviewer.search.explanation import Explanation
from tmviewer.search.query import QueryImage

PART_SIZE_PX = 80


def build_audit_log(report: Report, job: Job) -> Document:
    picture = report.image.ink.picture if report.image else None
    query_panel = render_mark(picture, report.application.name, QUERY_SIZE_PX)
    sections = [Section(image=query_panel, fields=summarize_report(report))]
    searches = [_build_search(n, each, report.image) for n, each in enumerate(report.searches, 1)]
    findings = []
    for number, finding in enumerate(report.findings, 1):
        job.report_progress("Drawing the report", number, len(report.findings))
        findings.append(_build_finding(number, finding, report))
    dismissals = [
        Section(subheading=f"{number}. {finding.heading}", fields=_describe_decision(finding))
        for number, finding in enumerate(report.dismissals, 1)
    ]
    for heading, group in {
        "What was searched, and how": searches,
        "Cited marks" if report.is_reviewed else "Top hits (not reviewed)": findings,
        "Dismissed hits": dismissals,
    }.items():
        sections += [replace(each, heading=heading) for each in group[:1]] + group[1:]
    return Document(f"Audit log: {report.title}", sections)


def _build_search(number: int, search: SearchRecord, query: QueryImage | None) -> Section:
    panel = None
    if query and search.request.part and not search.request.explored_hit:
        panel = render_picture(query.ink.picture, PART_SIZE_PX, _compute_part_bounds(query, search))
    return Section(subheading=f"Search {number}", image=panel, fields=search.get_labelled_values())


def _compute_part_bounds(query: QueryImage, search: SearchRecord) -> list[QRectF]:
    part, figures = search.request.part or {}, query.decomposition.figures
    if "box" in part:
        return [compute_bounding_rect(np.reshape(part["box"], (2, 2)))]
    return [
        compute_bounding_rect(figure.points)
        for index, figure in enumerate(figures)
        if index in part["figures"]
    ]


def _describe_decision(finding: Finding) -> list[tuple[str, str]]:
    decision = finding.decision
    source_parts = [f"Search {finding.search_number}"] if finding.search_number else []
    source_parts += [f"rank {finding.rank}"] if finding.rank else []
    source_parts += [] if decision.score is None else [f"score {decision.score:.3f}"]
    decided = f"{format_local_time(decision.time)} by {decision.author}" if decision.time else ""
    return [
        ("Examiner's reason", decision.note),
        ("Private note", decision.private_note),
        ("Comparison", finding.computed_reason),
        ("Found in", ", ".join(source_parts)),
        ("Decided on", decided),
        ("Image file", decision.name if decision.sha256 else ""),
    ]


def _build_finding(number: int, finding: Finding, report: Report) -> Section:
    fields = _describe_decision(finding) + [
        pair
        for particulars in finding.particulars
        for pair in describe_particulars(particulars, report.classifications)
    ]
    explanation, markup = finding.explanation, ""
    if explanation and explanation.wording and explanation.wording.clause:
        markup = format_comparison_html(explanation.wording, MUTED_COLOUR)
    section = Section("", f"{number}. {finding.heading}", fields=fields, footer_markup=markup)
    wording = "" if finding.decision.sha256 else finding.wording
    panel = render_mark(finding.picture, wording, PANEL_SIZE_PX)
    if not (panel and report.image and finding.picture and isinstance(explanation, Explanation)):
        return replace(section, image=panel)
    renderer = ComparisonRenderer(report.image.ink.picture, finding.picture, explanation)
    panels = [panel, *renderer.render_panels(PANEL_SIZE_PX, PIXEL_RATIO)]
    return replace(section, strip=list(zip(["As filed", *PANEL_TITLES], panels, strict=True)))
