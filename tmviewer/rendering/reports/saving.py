"""Saving a report in the format that its file name gives."""

__lazy_modules__ = ["tmviewer.rendering.reports.docx_writer"]

from pathlib import Path

from tmviewer.examination.audit_table import write_audit_table
from tmviewer.examination.report import Report
from tmviewer.rendering.offscreen import ensure_application
from tmviewer.rendering.reports.applicant_report import build_applicant_report
from tmviewer.rendering.reports.audit_log import build_audit_log
from tmviewer.rendering.reports.docx_writer import save_docx
from tmviewer.rendering.reports.pdf_layout import save_pdf
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job


def save_report(report: Report, path: Path, job: Job, *, audit: bool = False) -> None:
    """Write the applicant's report as PDF or DOCX, or with `audit` the audit log as PDF.

    A `path` that ends in .csv always gives the audit log's table.
    """
    suffix = path.suffix.lower()
    if suffix == ".csv":
        write_audit_table(report, path)
        return
    if audit and suffix == ".docx":
        raise UserError(f"{path.name}: the audit log's name must end in .pdf or .csv")
    ensure_application()
    document = build_audit_log(report, job) if audit else build_applicant_report(report)
    (save_docx if suffix == ".docx" else save_pdf)(document, path)
