"""The particulars of the selected hit or, while none is selected, of the query."""

from functools import partial
from html import escape

import numpy as np
from PySide6.QtWidgets import QTextBrowser

from tmviewer.decomposition.vienna import decode_code_mask
from tmviewer.gui.session import Mark, Session
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.measures.concept.model_files import SIGLIP
from tmviewer.register.classification import describe_particulars, load_classifications
from tmviewer.register.fields import Field, Particulars
from tmviewer.runtime.job import Job
from tmviewer.search.code_suggestions import suggest_depicted_codes

MAX_LISTED_FILINGS = 50

_Section = tuple[str, list[tuple[str, str]]]


class ParticularsPanel(QTextBrowser):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._worker = session, session.create_worker(self)
        self.setAccessibleName("Particulars")
        self.setPlaceholderText("Select a hit to see its number, owner, classes and goods.")
        for signal in (session.hit_changed, session.mark_changed, session.catalogue_changed):
            signal.connect(self._load_sections)

    def _load_sections(self) -> None:
        session, catalogue = self._session, self._session.catalogue
        self.clear()
        if mark := Mark(session.hit.sha256, session.hit.name) if session.hit else session.query:
            self._worker.submit_task(
                lambda _: _build_sections(session.collection, catalogue, mark.name, mark.sha256),
                partial(self._load_depicted_codes, mark),
            )

    def _load_depicted_codes(self, mark: Mark, sections: list[_Section]) -> None:
        """Show `sections` at once, and again with the concept model's codes, which take longer."""
        self._show_sections(sections)
        if mark.sha256:
            self._worker.submit_task(
                partial(_build_code_sections, self._session.collection, mark),
                lambda added: self._show_sections(sections + added) if added else None,
            )

    def _show_sections(self, sections: list[_Section]) -> None:
        label_colour = self.palette().placeholderText().color().name()
        self.setHtml("".join(_format_section_html(*section, label_colour) for section in sections))


def _build_sections(
    collection: Collection, catalogue: Catalogue, filing_name: str, sha256: str
) -> list[_Section]:
    """Return a section per filing of the mark, so that a dead filing never hides a live one."""
    rows = catalogue.find_rows(sha256)
    if not sha256 and (row := catalogue.find_filing(filing_name, "")) is not None:
        rows = np.array([row])
    classifications = load_classifications(collection.work)
    sections = [
        (
            name,
            describe_particulars(particulars, classifications)
            or [("No particulars are imported for this filing.", "")],
        )
        for name in catalogue.names[rows[:MAX_LISTED_FILINGS]]
        for particulars in catalogue.get_particulars(name, sha256) or [Particulars()]
    ]
    if len(rows) > MAX_LISTED_FILINGS:
        sections.append((f"{len(rows) - MAX_LISTED_FILINGS:,} more filings are not listed", []))
    if len(rows) and (codes := decode_code_mask(catalogue.vienna[rows[0]])):
        sections.append(
            (
                "Suggested Vienna codes",
                [(code, classifications[Field.VIENNA].get_title(code)) for code in codes],
            )
        )
    return sections


def _build_code_sections(collection: Collection, mark: Mark, job: Job) -> list[_Section]:
    if not collection.model_passes[SIGLIP.name].is_enabled:
        return []
    image = mark.load_query(collection).whole_mark
    suggestions = suggest_depicted_codes(collection, image, mark.sha256, job)
    return [(each.heading, list(each.titles.items())) for each in suggestions]


def _format_section_html(title: str, entries: list[tuple[str, str]], label_colour: str) -> str:
    rows = "".join(
        f"<tr><td style='white-space: pre; padding-right: 8px; color: {label_colour}'>{label}</td>"
        f"<td style='white-space: pre-wrap'>{escape(text)}</td></tr>"
        for label, text in entries
    )
    return f"<p style='margin: 6px 0 2px 0'><b>{escape(title)}</b></p><table>{rows}</table>"
