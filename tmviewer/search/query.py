"""The search query: a mark, inside or outside the collection, or a part of one."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.model import Decomposition, Role
from tmviewer.decomposition.ocr.text_lines import TextLine, unpack_text_lines
from tmviewer.imaging.background import BackgroundModel, get_border_pixels
from tmviewer.imaging.formats import read_file
from tmviewer.imaging.ink import Ink, find_ink
from tmviewer.imaging.picture import Picture, extract_picture
from tmviewer.index.collection import Collection
from tmviewer.index.file_table import to_filing_name
from tmviewer.index.tracking.reconciliation import reconcile_outside_image
from tmviewer.index.tracking.records import ImageFile
from tmviewer.measures.features import MarkData
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.search.request import QueryPart
from tmviewer.workspace import corrections
from tmviewer.workspace.paths import resolve_path


@dataclass(frozen=True, eq=False)
class QueryImage:
    name: str
    sha256: str
    ink: Ink
    decomposition: Decomposition
    """The decomposition of the whole mark, regardless of `part`."""
    corrected: bool = False
    part: QueryPart | None = None
    text_lines: tuple[TextLine, ...] = ()
    """What OCR reads in the whole mark, before any correction."""
    is_text_aware: bool = False
    """Whether OCR is enabled and was run, so that the detector uses `text_lines`."""

    def with_part(self, part: QueryPart | None) -> QueryImage:
        # A copy would lose the cached properties.
        return self if part == self.part else replace(self, part=part)

    def select_figures(self, figures: Iterable[int]) -> QueryImage:
        return self.with_part({"figures": sorted(figures)})

    def with_decomposition(self, decomposition: Decomposition) -> QueryImage:
        return replace(self, decomposition=decomposition, corrected=True)

    @cached_property
    def effective_query(self) -> QueryImage:
        """`part` as a standalone query in the same coordinates; `self` if there is no part."""
        if self.part is None:
            return self
        figures = self.decomposition.figures
        selected_indices = self.part.get("figures", [])
        if "box" in self.part:
            low, high = np.sort(np.reshape(self.part["box"], (2, 2)), axis=0)
            inside = [((f.points >= low) & (f.points <= high)).all(axis=1) for f in figures]
            if not self.corrected or any(mask.any() and not mask.all() for mask in inside):
                ink = find_ink(_crop_picture(self.ink.picture, low, high))
                return QueryImage(
                    self.name, self.sha256, ink, detect_decomposition(ink).decomposition
                )
            selected_indices = [index for index, mask in enumerate(inside) if mask.all()]
        selected_figures = tuple(
            figure for index, figure in enumerate(figures) if index in selected_indices
        )
        if not selected_figures:
            raise UserError("the chosen part of the mark holds no figure")
        return QueryImage(
            self.name, self.sha256, self.ink, Decomposition(selected_figures), corrected=True
        )

    def exclude_roles(self, *, words: bool, frames: bool) -> QueryImage:
        """Return the effective query without `words` or `frames`, unless no figure would remain."""
        ignored = {Role.WORDS: words, Role.FRAME: frames}
        figures = self.effective_query.decomposition.figures
        retained_indices = [
            index for index, figure in enumerate(figures) if not ignored.get(figure.role)
        ]
        return (
            self.effective_query.select_figures(retained_indices).effective_query
            if 0 < len(retained_indices) < len(figures)
            else self.effective_query
        )

    @property
    def words_only(self) -> bool:
        roles = {figure.role for figure in self.effective_query.decomposition.figures}
        return Role.WORDS in roles and Role.FIGURE not in roles

    @cached_property
    def whole_mark(self) -> MarkData:
        lines = self.text_lines if self.is_text_aware else None
        return MarkData(
            lambda: self.ink.picture, self.decomposition, self.corrected, self.ink, lines
        )

    @cached_property
    def cropped_mark(self) -> MarkData:
        """Like `whole_mark`, but its picture is `cropped_picture`."""
        return MarkData(lambda: self.cropped_picture, self.decomposition, self.corrected, self.ink)

    @cached_property
    def cropped_picture(self) -> Picture:
        """The picture cropped to the figures' bounding box."""
        points = np.concatenate([figure.points for figure in self.decomposition.figures])
        margin = 3 * self.ink.picture.scale
        return _crop_picture(
            self.ink.picture, points.min(axis=0) - margin, points.max(axis=0) + margin
        )


def _crop_picture(picture: Picture, low: FloatArray, high: FloatArray) -> Picture:
    (left, top), (right, bottom) = np.rint(picture.to_working(np.array([low, high]))).clip(0)
    pixels = picture.pixels[int(top) : int(bottom) + 1, int(left) : int(right) + 1]
    try:
        if not pixels.size:
            raise UnreadableImageError
        # Inside a filled carrier, its colour is the background, so the box is not a figure.
        is_inside_carrier = (
            BackgroundModel(picture.background)
            .compute_ink_mask(get_border_pixels(pixels)[None])
            .all()
        )
        background = None if is_inside_carrier else picture.background
        part = extract_picture(np.ascontiguousarray(pixels), background=background)
    except UnreadableImageError:
        raise UserError("the chosen part of the mark is blank") from None
    x, y = np.add(picture.origin, np.add(part.origin, (left, top)) * picture.scale)
    return replace(part, origin=(x, y), scale=part.scale * picture.scale, size=picture.size)


def open_query(
    collection: Collection, data: bytes, name: str, *, corrected: bool = True
) -> QueryImage:
    """Create a query from the image file `data`."""
    mark, sha256 = collection.analyse_image(data), hashlib.sha256(data).hexdigest()
    try:
        ink = mark.ink
    except UnreadableImageError as error:
        raise UserError(f"{name}: {error}") from error
    reconcile_outside_image(collection, ImageFile(sha256, name), data)
    return _create_query(collection, name, sha256, ink, corrected=corrected)


def _create_query(
    collection: Collection, name: str, sha256: str, ink: Ink, *, corrected: bool
) -> QueryImage:
    """Read the text in `ink` if OCR is enabled, and decompose it unless it has a correction."""
    model_pass = collection.model_passes[TEXT_LINES.model.name]
    mark = MarkData(lambda: ink.picture, known_ink=ink)
    record = model_pass.find_or_extract_record(mark, sha256)
    lines = unpack_text_lines(record) if record else ()
    is_text_aware = bool(record) and collection.is_text_aware
    correction = corrections.load_correction(collection.work, sha256) if corrected else None
    return QueryImage(
        name,
        sha256,
        ink,
        correction or (mark.with_text_lines(lines) if is_text_aware else mark).decomposition,
        correction is not None,
        text_lines=lines,
        is_text_aware=is_text_aware,
    )


def load_file_query(collection: Collection, path: Path, *, corrected: bool = True) -> QueryImage:
    """Load the query at `path`, named by its collection-relative path or else its file name."""
    relative_path = _get_relative_path(collection.directory, path)
    name = to_filing_name(relative_path or path.name)
    try:
        data = read_file(path)
    except UnreadableImageError as error:
        raise UserError(f"{name}: {error}") from error
    except OSError as error:
        catalogue = collection.get_catalogue()
        row = catalogue.find_row(name) if relative_path else None
        if row is None or not catalogue.has_image[row]:
            raise UserError(f"{path}: {error.strerror}") from error
        return load_mark_query(collection, catalogue.get_sha256(row), name, corrected=corrected)
    return open_query(collection, data, name, corrected=corrected)


def get_distinct_query_names(collection: Collection, paths: Iterable[Path]) -> dict[Path, str]:
    """Return names for those external `paths` whose file name is also that of another query."""
    relative_paths = {path: _get_relative_path(collection.directory, path) for path in paths}
    counts = Counter(relative_path or path.name for path, relative_path in relative_paths.items())
    return {
        path: to_filing_name((path if path.parent.name else path.absolute()).as_posix())
        for path, relative_path in relative_paths.items()
        if relative_path is None and counts[path.name] > 1
    }


def _get_relative_path(directory: Path, path: Path) -> str | None:
    """Return `path` relative to `directory`, or None. Symlinks may lead into or out of it."""
    absolute_path = path.absolute()
    for parent in absolute_path.parents:
        if (resolved_parent := resolve_path(parent)).is_relative_to(directory):
            relative = resolved_parent.relative_to(directory) / absolute_path.relative_to(parent)
            return None if ".." in relative.parts else relative.as_posix()
    return None


def load_mark_query(
    collection: Collection, sha256: str, name: str, *, corrected: bool = True
) -> QueryImage:
    """Load the mark `sha256` from the collection or from the workspace's stored images."""
    ink = find_ink(collection.load_picture(sha256))
    return _create_query(collection, name, sha256, ink, corrected=corrected)
