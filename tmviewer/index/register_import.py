"""Import of particulars into a collection, as the window and the command line run it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tmviewer.index.image_store import ImageStore
from tmviewer.register.imported_images import ImageImporter
from tmviewer.register.importing import (
    ImportReport,
    MatchReport,
    match_stored_filings,
    store_records,
)
from tmviewer.register.readers.records import Record
from tmviewer.register.readers.sources import InputFile
from tmviewer.runtime.job import Job


@dataclass(frozen=True)
class ImportResult:
    stored: ImportReport
    matches: MatchReport

    def __str__(self) -> str:
        stored, matches = self.stored, self.matches
        filing_count = stored.added + stored.updated
        text = (
            f"Imported {filing_count:,} filings: {stored.added:,} new, {stored.updated:,} updated; "
            f"{matches.matched:,} match an image, {filing_count - matches.matched:,} match none."
        )
        if matches.word_only:
            text += f" Searched by their wording alone: {matches.word_only:,}."
        if stored.copied_images:
            text += f" Images copied to the workspace: {stored.copied_images:,}."
        return text


def import_records(
    store: ImageStore,
    records: Iterable[Record],
    source: str,
    job: Job,
    loose_images: Sequence[InputFile] = (),
) -> ImportResult:
    """Call `store_records` for the collection `store`, and report how its images join."""
    images = store.index.list_images()
    importer = ImageImporter(
        store.roots, lambda sha256: images.names[images.find_rows(sha256)].tolist()
    )
    report = store_records(store.work, records, source, job, importer, loose_images)
    file_names = images.readable_names.tolist()
    return ImportResult(report, match_stored_filings(store.work, report.locations, file_names))
