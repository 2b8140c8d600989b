"""`tmviewer describe`: print the decomposition and layout of images."""

__lazy_modules__ = ["tmviewer.rendering.contact_sheet", "tmviewer.rendering.offscreen"]

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import click
import numpy as np

from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.decomposition.mark_record import build_mark_record
from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.ocr.text_lines import unpack_text_lines
from tmviewer.decomposition.vienna import VIENNA_DESCRIPTIONS, suggest_codes
from tmviewer.imaging.formats import list_page_paths, read_file
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.paging.pages import is_blank_page
from tmviewer.imaging.picture import Picture
from tmviewer.index.extraction import isolate_extractor_errors
from tmviewer.index.indexing import create_pool
from tmviewer.index.model_extraction import map_rows
from tmviewer.measures.features import MarkData
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.models.pretrained import ModelPaths, find_model, is_model_downloaded
from tmviewer.rendering.contact_sheet import render_contact_sheet
from tmviewer.rendering.offscreen import ensure_application
from tmviewer.rendering.system_libraries import check_libraries
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.runtime.job import Job
from tmviewer.storage.outputs import OutputKind, check_output, write_output

MAX_PICTURE_IMAGES = 100
# Stored in the picture's metadata. Qt compresses a text of 40 characters or more.
_SOFTWARE_TAG = "tmviewer overlay"
OVERLAY_PICTURE = OutputKind("an overlay picture", b".*" + _SOFTWARE_TAG.encode())


@dataclass(frozen=True)
class _Description:
    text: str
    mark: tuple[Picture, Decomposition] | None
    """Only for `--picture`."""


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each image.")
@click.option(
    "--picture", metavar="OUT.png", type=Path, help="Draw the figures and layout over the images."
)
def describe(images: tuple[Path, ...], as_json: bool, picture: Path | None) -> None:
    """Show the figures and the layout of each IMAGE."""
    if picture and len(images) > MAX_PICTURE_IMAGES:
        raise UserError(f"--picture takes at most {MAX_PICTURE_IMAGES} images.")
    if picture:
        check_output(picture, OVERLAY_PICTURE, images)
    model_paths = find_model(TEXT_LINES.model) if is_model_downloaded(TEXT_LINES.model) else None
    paths = list(chain(*map(list_page_paths, images)))
    pool = create_pool(len(paths), None)

    def describe_path(index: int) -> _Description | Exception:
        try:
            arguments = read_file(paths[index]), paths[index], model_paths, as_json, bool(picture)
            return pool.call_function(_describe_image, *arguments)
        except (OSError, UnreadableImageError) as error:
            return error

    marks, failed = [], False
    with closing(map_rows(pool, describe_path, np.arange(len(paths)), Job())) as results:
        for path, (_, result) in zip(paths, results, strict=True):
            if isinstance(result, _Description):
                click.echo(result.text)
                marks += [result.mark] if result.mark else []
            elif not (result and is_blank_page(result, str(path))):
                cause = getattr(result, "strerror", None) or result or "not enough memory"
                click.echo(f"Error: {path}: {cause}", err=True)
                failed = True
    if picture and marks:
        _save_picture(marks, picture)
    if failed:
        raise SystemExit(1)


def _describe_image(
    data: bytes, path: Path, model_paths: ModelPaths | None, as_json: bool, keep_mark: bool
) -> _Description:
    """Describe the file `data` in a worker process, with its text if there are `model_paths`."""
    mark = MarkData(partial(read_picture, data))
    with isolate_extractor_errors():
        if model_paths:
            (lines_record,) = TEXT_LINES.extract_records([mark], model_paths)
            mark = mark.with_text_lines(unpack_text_lines(lines_record))
        decomposition = mark.decomposition
    if as_json:
        sha256 = hashlib.sha256(data).hexdigest()
        record = build_mark_record(str(path), sha256, decomposition, LayoutSettings())
        text = json.dumps(record | {"vienna": suggest_codes(decomposition)})
    else:
        text = "\n  ".join([str(path), *_format_decomposition(decomposition)])
    return _Description(text, (mark.picture, decomposition) if keep_mark else None)


def _format_decomposition(decomposition: Decomposition) -> Iterator[str]:
    for figure in decomposition.figures:
        copies = f", {figure.count} copies" if figure.count > 1 else ""
        layers = f", {figure.layers} layers" if figure.layers > 1 else ""
        x, y = figure.centre
        yield f"{figure.role:<7} {figure.kind}{copies}{layers} at ({x:.0f}, {y:.0f})"
    graph = build_layout_graph(decomposition, LayoutSettings())
    for edge in graph.edges:
        first, second = (f"({x:.0f}, {y:.0f})" for x, y in graph.vertices[list(edge.ends)])
        yield f"edge    {first} to {second}: {edge.label}, {edge.topology}"
    for code in suggest_codes(decomposition):
        yield f"Vienna  {code} (suggested): {VIENNA_DESCRIPTIONS[code]}"


def _save_picture(marks: list[tuple[Picture, Decomposition]], path: Path) -> None:
    # Import Qt lazily, so that the other options work without its system libraries.
    check_libraries()

    ensure_application()
    sheet = render_contact_sheet(marks)
    sheet.setText("Software", _SOFTWARE_TAG)
    with write_output(path, OVERLAY_PICTURE) as temporary_path:
        if not sheet.save(str(temporary_path)):
            raise UserError(f"Cannot write {path}: its name must end in .png, on a disk with room.")
