"""Export the corrections in any of the supported formats."""

__lazy_modules__ = [
    "tmviewer.annotation.corrections_file",
    "tmviewer.annotation.formats.coco",
    "tmviewer.annotation.formats.labelme_writer",
    "tmviewer.annotation.formats.svg",
]

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath

from tmviewer.annotation.corrections_file import write_corrections_file
from tmviewer.annotation.formats.annotated_mark import AnnotatedMark
from tmviewer.annotation.formats.coco import COCO_FILE, build_coco_document
from tmviewer.annotation.formats.labelme_writer import LABELME_FILE, build_labelme_document
from tmviewer.annotation.formats.svg import SVG_FILE, build_svg_document
from tmviewer.index.collection import Collection
from tmviewer.index.image_store import UnknownMarkError
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.storage.outputs import OutputKind, check_output, write_output
from tmviewer.workspace import corrections
from tmviewer.workspace.paths import resolve_path
from tmviewer.workspace.versions import CorrectionVersions


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    COCO = "coco"
    LABELME = "labelme"
    SVG = "svg"


@dataclass(frozen=True)
class ExportReport:
    path: Path
    written_count: int
    missing_image_count: int = 0
    """The corrected marks that were omitted because the size of their image is unknown."""

    def format_summary(self) -> str:
        summary = f"Corrections written to {self.path}: {self.written_count:,}."
        if self.missing_image_count:
            summary += (
                " Omitted because their images are not in the collection:"
                f" {self.missing_image_count:,}."
            )
        return summary


def export_corrections(
    collection: Collection,
    path: Path,
    job: Job,
    export_format: ExportFormat | None = None,
    unsaved: Mapping[str, CorrectionVersions] | None = None,
) -> ExportReport:
    """Write the corrections to `path`, by default as SVG if that is its suffix, else as JSON Lines.

    `path` is a directory for labelme, and for SVG unless it has that suffix. `unsaved` overrides
    the stored versions of its marks in JSON Lines.
    """
    has_svg_suffix = path.suffix.lower() == ".svg"
    export_format = export_format or (ExportFormat.SVG if has_svg_suffix else ExportFormat.JSONL)
    if export_format is ExportFormat.JSONL:
        return ExportReport(path, write_corrections_file(collection, path, job, unsaved))
    if resolve_path(path).is_relative_to(collection.directory):
        raise UserError(f"Cannot write {path}: it is inside the image directory.")
    hashes = sorted(corrections.get_applied_digests(collection.work))
    marks = sorted(_load_marks(collection, hashes, job), key=lambda mark: mark.name)
    if export_format is ExportFormat.COCO:
        _write_file(path, COCO_FILE, json.dumps(build_coco_document(marks)).encode())
    elif export_format is ExportFormat.LABELME:
        _write_directory(
            path,
            _assign_output_paths(path, marks, ".json"),
            LABELME_FILE,
            lambda mark, output: json.dumps(build_labelme_document(mark, output)).encode(),
            job,
        )
    elif has_svg_suffix:
        _write_file(path, SVG_FILE, build_svg_document(marks))
    else:
        outputs = _assign_output_paths(path, marks, ".svg")
        _write_directory(path, outputs, SVG_FILE, lambda mark, _: build_svg_document([mark]), job)
    return ExportReport(path, len(marks), len(hashes) - len(marks))


def _load_marks(collection: Collection, hashes: list[str], job: Job) -> Iterator[AnnotatedMark]:
    images = collection.index.list_images()
    for index, sha256 in enumerate(hashes):
        job.report_progress("Loading corrections", index, len(hashes))
        try:
            thumbnail = collection.load_thumbnail(sha256)
        except UnknownMarkError:
            continue
        if correction := corrections.load_versions(collection.work, sha256).applied:
            names = images.names[images.find_rows(sha256)].tolist()
            name = names[0] if names and correction.path not in names else correction.path
            files = collection.index.files
            image_path = collection.roots.locate_file(files.get_path(name)) if names else None
            yield AnnotatedMark(sha256, name or sha256, image_path, thumbnail, correction)


def _assign_output_paths(
    directory: Path, marks: list[AnnotatedMark], suffix: str
) -> dict[Path, AnnotatedMark]:
    """Name each file like its image. A hash names an external mark, or resolves a collision."""
    stems = [
        str(PurePosixPath(mark.name).with_suffix("")) if mark.image_path else mark.sha256[:16]
        for mark in marks
    ]
    counts = Counter(stem.casefold() for stem in stems)
    outputs = {}
    for stem, mark in zip(stems, marks, strict=True):
        unique_stem = f"{stem}-{mark.sha256[:8]}" if counts[stem.casefold()] > 1 else stem
        outputs[directory / f"{unique_stem}{suffix}"] = mark
    return outputs


def _write_file(path: Path, kind: OutputKind, data: bytes) -> None:
    with write_output(path, kind) as temporary_path:
        temporary_path.write_bytes(data)


def _write_directory(
    directory: Path,
    outputs: dict[Path, AnnotatedMark],
    kind: OutputKind,
    serialize: Callable[[AnnotatedMark, Path], bytes],
    job: Job,
) -> None:
    """Write all `outputs`, or none if one of them is protected."""
    if directory.is_file():
        raise UserError(f"Cannot write {directory}: it is a file, and this export is a directory.")
    for path in (directory, *outputs):
        check_output(path, kind)
    try:
        for parent in {directory, *(path.parent for path in outputs)}:
            parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {directory}: {error.strerror or error}") from error
    for index, (path, mark) in enumerate(outputs.items()):
        job.report_progress("Exporting corrections", index, len(outputs))
        _write_file(path, kind, serialize(mark, path))
