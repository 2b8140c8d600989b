"""Map between marks, which the workspace identifies by SHA-256, and their names in files."""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path, PureWindowsPath
from posixpath import splitext
from urllib.parse import unquote

from tmviewer.evaluation.lists import NamedMark
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.index.tracking.records import load_former_hashes
from tmviewer.runtime.errors import UserError


class NameResolver:
    """Resolves the names of one catalogue, and of the lists' queries that are external to it."""

    def __init__(self, collection: Collection, catalogue: Catalogue) -> None:
        self._collection = collection
        self.catalogue = catalogue
        self.work = collection.work

    def get_names(self, mark: NamedMark) -> list[str]:
        """Return the filing names of `mark`, or one unique name if it has no filing."""
        if mark.is_word_only:
            return [mark.name]
        if filing_names := get_filing_names(self.catalogue, mark.sha256):
            return filing_names
        is_ambiguous = (
            self.catalogue.find_row(mark.name) is not None
            or self._external_name_counts[mark.name] > 1
        )
        return [f"{mark.name}~{mark.sha256[:8]}" if is_ambiguous else mark.name]

    def resolve_name(self, name: str) -> str:
        """Return the name of the filing that `name` refers to, or `name` if there is none."""
        return mark.name if (mark := self.resolve_mark(NamedMark("", name))) else name

    def resolve_query(self, reference: NamedMark, directory: Path) -> NamedMark | None:
        """Like `resolve_mark`, but an image in `directory` has precedence over an inexact match."""
        return self.resolve_mark(reference, exact=bool(find_file_within(directory, reference.name)))

    def resolve_mark(self, reference: NamedMark, *, exact: bool = False) -> NamedMark | None:
        """Return the mark for `reference`; None if it is unknown or has another SHA-256.

        Unless `exact`, a name may differ in letter case or lack its extension.
        """
        if reference.is_word_only:
            return reference
        reference = reference._replace(
            sha256=self._current_hashes.get(reference.sha256, reference.sha256)
        )
        name_match = self._find_by_name(reference.name)
        if not reference.sha256:
            return name_match or (None if exact else self._find_by_inexact_name(reference.name))
        if name_match:
            return name_match if name_match.sha256 == reference.sha256 else None
        if get_filing_names(self.catalogue, reference.sha256) or self._collection.work.load_image(
            reference.sha256
        ):
            return NamedMark(reference.sha256, self.get_names(reference)[0])
        return None

    def _find_by_name(self, name: str) -> NamedMark | None:
        row = self.catalogue.find_row(name)
        if row is None:
            row = self._rows_by_normalised_name.get(_normalise_name(name))
        if row is not None:
            return get_row_mark(self.catalogue, row)
        # A file that is unreadable or not yet indexed can still be judged.
        if path := find_file_within(self._collection.directory, name):
            try:
                with path.open("rb") as file:
                    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            except OSError:
                return None
            # A case-insensitive file system also finds an indexed file by another spelling.
            spellings = {
                _fold_name(each): each for each in get_filing_names(self.catalogue, sha256)
            }
            return NamedMark(sha256, spellings.get(_fold_name(name), name))
        return self._external_queries_by_name.get(name)

    def _find_by_inexact_name(self, name: str) -> NamedMark | None:
        rows = self._rows_by_folded_name.get(_fold_name(name), [])
        marks = [get_row_mark(self.catalogue, row) for row in rows]
        if len({mark.sha256 for mark in marks}) > 1:
            candidates = " or ".join(mark.name for mark in marks[:3])
            raise UserError(f"The name “{name}” could be {candidates}; write the exact file name.")
        return marks[0] if marks else None

    @cached_property
    def _rows_by_folded_name(self) -> dict[str, list[int]]:
        """The rows by case-folded name, with and without the extension."""
        rows = defaultdict(list)
        for row, name in enumerate(map(_fold_name, self.catalogue.names)):
            rows[name].append(row)
            if self.catalogue.has_image[row]:
                rows[splitext(name)[0]].append(row)
        return rows

    @cached_property
    def _current_hashes(self) -> dict[str, str]:
        return load_former_hashes(self._collection.work)

    @cached_property
    def _rows_by_normalised_name(self) -> dict[str, int]:
        return {_normalise_name(name): row for row, name in enumerate(self.catalogue.names)}

    @cached_property
    def _external_queries(self) -> list[NamedMark]:
        with self._collection.work.begin_read() as db:
            rows = db.execute(
                "SELECT DISTINCT query, name FROM truth_queries JOIN kept_images ON sha256 = query"
            ).fetchall()
        return [
            NamedMark(sha256, name)
            for sha256, name in rows
            if not get_filing_names(self.catalogue, sha256)
        ]

    @cached_property
    def _external_name_counts(self) -> Counter[str]:
        return Counter(name for _, name in self._external_queries)

    @cached_property
    def _external_queries_by_name(self) -> dict[str, NamedMark]:
        return {self.get_names(mark)[0]: mark for mark in self._external_queries}


def get_row_mark(catalogue: Catalogue, row: int) -> NamedMark:
    return NamedMark.from_filing(catalogue.get_sha256(row), catalogue.names[row])


def get_filing_names(catalogue: Catalogue, sha256: str) -> list[str]:
    return list(catalogue.names[catalogue.find_rows(sha256)])


def get_current_name(catalogue: Catalogue, mark: NamedMark) -> str:
    """Return `mark.name`, or the mark's first filing name if it has been renamed."""
    filing_names = get_filing_names(catalogue, mark.sha256)
    return filing_names[0] if filing_names and mark.name not in filing_names else mark.name


def find_file_within(directory: Path, name: str) -> Path | None:
    """Return the file at the relative path `name`; None if it is absent or outside `directory`."""
    relative_path = PureWindowsPath(name)  # Accepts both / and \ as separators.
    if relative_path.anchor or ".." in relative_path.parts:
        return None
    path = directory.joinpath(*relative_path.parts)
    try:
        return path if path.is_file() else None
    except OSError:  # The name exceeds the file system's length limit.
        return None


def _fold_name(name: str) -> str:
    return _normalise_name(unquote(name)).casefold()


def _normalise_name(name: str) -> str:
    """Normalise the separators, whitespace and Unicode form, which other programs may alter."""
    stripped_name = name.replace("\\", "/").replace("\xa0", " ").strip().removeprefix("./")
    return unicodedata.normalize("NFC", stripped_name)
