"""Transactional import of records of particulars, with their images."""

import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby

from tmviewer.register.fields import Field
from tmviewer.register.imported_images import ImageImporter
from tmviewer.register.joining import compute_join, join_particulars
from tmviewer.register.readers.records import AttachedImage, Diagnostic, Record
from tmviewer.register.readers.sources import InputFile
from tmviewer.register.updating import FilingWriter, StoredFiling, split_paths
from tmviewer.runtime.job import Job
from tmviewer.workspace.work_file import WorkFile

PROGRESS_INTERVAL = 1000

type _Location = tuple[int, str]
"""The line and the source of a record."""


@dataclass
class ImportReport:
    added: int = 0
    updated: int = 0
    copied_images: int = 0
    """They are searchable after the next refresh."""
    conflicts: list[Diagnostic] = field(default_factory=list)
    unused_images: list[Diagnostic] = field(default_factory=list)
    locations: dict[str, _Location] = field(default_factory=dict)
    """Of the imported filings, by their stored key."""


@dataclass
class MatchReport:
    matched: int = 0
    word_only: int = 0
    """The unmatched filings that are searched by their wording."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    ambiguities: list[Diagnostic] = field(default_factory=list)


def store_records(
    work: WorkFile,
    records: Iterable[Record],
    source: str,
    job: Job,
    images: ImageImporter | None = None,
    loose_images: Sequence[InputFile] = (),
) -> ImportReport:
    """Store all of `records`, or nothing if reading or writing raises.

    With `images`, the records' own images are added to the collection. So are those of
    `loose_images` that join a filing; that sequence may grow until `records` is exhausted.
    """
    author, time = work.get_attribution()
    new_names: list[str] = []
    try:
        with work.begin_write() as db:
            transaction = _ImportTransaction(db, images, job)
            try:
                report = transaction.store_all(records, loose_images)
                new_names = images.publish_staged() if images else []
            finally:
                if images:
                    images.discard_staged()
            db.execute(
                "INSERT INTO particulars_imports (revision, source, author, time)"
                " VALUES (?, ?, ?, ?)",
                (secrets.token_hex(8), source, author, time),
            )
    except BaseException:
        if images:
            images.delete_images(new_names)
        raise
    if images:
        images.delete_images(transaction.replaced_names)
    report.copied_images = len(new_names)
    return report


def match_stored_filings(
    work: WorkFile, locations: dict[str, _Location], file_names: Sequence[str]
) -> MatchReport:
    """Report how the stored filings whose keys are in `locations` join the images."""
    with work.begin_read() as db:
        rows = db.execute("SELECT key, number, file, name != '' FROM particulars").fetchall()
    # Imported copies count before they are indexed.
    names = {*file_names, *(name for row in rows if row[2] for name in split_paths(row[2])[1])}
    return _match_rows(
        [
            (locations.get(key), number, file, has_wording)
            for key, number, file, has_wording in rows
        ],
        sorted(names),
    )


def match_records(records: Iterable[Record], file_names: Sequence[str]) -> MatchReport:
    """Report how `records`, which are not stored, would join the images."""
    rows = [
        ((record.line, record.source), values.number, values.file, bool(values.name))
        for record in records
        for values in [record.particulars]
    ]
    return _match_rows(rows, file_names)


def _match_rows(
    rows: Sequence[tuple[_Location | None, str, str, bool]], names: Sequence[str]
) -> MatchReport:
    """Each row is a location, a number, a file and whether it has a wording."""
    join = compute_join(names, [row[1] for row in rows], [row[2] for row in rows])
    joined_rows, report = {row for _, row in join.pairs}, MatchReport()
    for index, (location, number, file, has_wording) in enumerate(rows):
        if location is None:
            continue
        if index in joined_rows:
            report.matched += 1
            continue
        line, source = location
        report.word_only += has_wording
        identifiers = " or ".join(filter(None, [*file.splitlines(), number]))
        if candidates := join.ambiguous_rows.get(index):
            examples = ", ".join(sorted(names[image] for image in candidates)[:3])
            text = f"{identifiers} is ambiguous, and was not joined to {examples}; give the file"
            report.ambiguities.append(Diagnostic(line, text, source))
        elif file or not has_wording:
            report.diagnostics.append(Diagnostic(line, f"no image matches {identifiers}", source))
    return report


class _ImportTransaction:
    def __init__(self, db: sqlite3.Connection, images: ImageImporter | None, job: Job) -> None:
        self.replaced_names: set[str] = set()
        """The imported images that no filing has any longer."""
        self._db, self._images, self._job = db, images, job
        self._writer = FilingWriter(db)
        self._keys_with_images: set[str] = set()
        self._used_images: set[InputFile] = set()
        if images:
            images.discard_staged()

    def store_all(
        self, records: Iterable[Record], loose_images: Sequence[InputFile]
    ) -> ImportReport:
        report = ImportReport(conflicts=self._writer.conflicts)
        for index, record in enumerate(records):
            if index % PROGRESS_INTERVAL == 0:
                self._job.report_progress("Importing particulars", index, 0)
            filing = self._writer.apply_record(record)
            self._save_filing(filing, record.images)
            report.added += filing.id is None
            report.locations[filing.key] = record.line, record.source
        if self._images and loose_images:
            self._join_loose_images(self._images, loose_images, report)
        report.updated = len(report.locations) - report.added
        return report

    def _save_filing(self, filing: StoredFiling, images: Sequence[AttachedImage]) -> None:
        """Save `filing`. Any `images` replace those that were imported with it before."""
        if images and self._images:
            paths, old_names = split_paths(filing.values[Field.FILE])
            number, file = filing.values[Field.NUMBER], "\n".join(paths)
            added = [self._images.add_image(image, filing.key, number, file) for image in images]
            collection_names, new_names = split_paths("\n".join(dict.fromkeys(added)))
            filing.values[Field.FILE] = "\n".join((collection_names or paths) + new_names)
            self.replaced_names.update(old_names)
            self.replaced_names.difference_update(new_names)
            self._keys_with_images.add(filing.key)
            self._used_images.update(image for image in images if isinstance(image, InputFile))
        self._writer.save_filing(filing)

    def _join_loose_images(
        self, importer: ImageImporter, loose_images: Sequence[InputFile], report: ImportReport
    ) -> None:
        """Offices often publish the images apart from the records, so any filing can match."""
        images = [
            image
            for image in loose_images
            if image not in self._used_images and not importer.find_collection_name(image)
        ]
        stored_rows = self._db.execute("SELECT key, number, file FROM particulars")
        rows = [row for row in stored_rows if row[0] not in self._keys_with_images]
        names = [image.name for image in images]
        images_by_key: defaultdict[str, list[InputFile]] = defaultdict(list)
        pairs = join_particulars(names, [row[1] for row in rows], [row[2] for row in rows])
        for image_index, row_index in sorted(pairs):
            images_by_key[rows[row_index][0]].append(images[image_index])
        # In the order of the images, so that one archive is open at a time.
        for container, keys in groupby(images_by_key, lambda key: images_by_key[key][0].container):
            with closing(container):
                for key in keys:
                    self._job.report_progress("Copying images", len(self._used_images), 0)
                    if filing := self._writer.load_filing(key):
                        self._save_filing(filing, images_by_key[key])
                        report.locations.setdefault(key, (0, images_by_key[key][0].label))
        report.unused_images = [
            Diagnostic(0, "the image was left out: no filing matches it", image.label)
            for image in images
            if image not in self._used_images
        ]
