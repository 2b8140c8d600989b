"""Find the files that have taken the place of tracked files that are gone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from tmviewer.imaging.pixel_digest import read_dimensions
from tmviewer.index.image_store import ImageStore
from tmviewer.index.tracking.recording import compute_digest, list_files, load_scan_positions
from tmviewer.index.tracking.records import ImageFile, load_pixel_digests
from tmviewer.runtime.job import Job


class SuccessorMatcher:
    """Assigns at most one file of the catalogue to each missing file, and none twice."""

    def __init__(self, collection: ImageStore, generations: Mapping[ImageFile, int]) -> None:
        self._collection = collection
        self._catalogue = collection.index.list_images()
        self._generations = generations
        self._digests = load_pixel_digests(collection.work)
        self._assigned: set[ImageFile] = set()
        self.scan_positions = load_scan_positions(collection)
        self.successors: dict[ImageFile, ImageFile] = {}

    def match_files(self, missing: Sequence[ImageFile], job: Job) -> None:
        """Fill `successors`, trying the cheapest evidence first."""
        for require_same_stem in (True, False):
            for file in missing:
                copies = list_files(self._catalogue, [file.sha256])
                self._assign(file, copies, require_same_stem)
        for index, file in enumerate(pending := self._list_pending(missing)):
            job.report_progress("Looking for re-saved images", index, len(pending))
            digest = self._digests[file.sha256].digest
            replacements = self.list_replacements(file)
            self._assign(file, (new for new in replacements if self._get_digest(new) == digest))
        if pending := self._list_pending(missing):
            self._scan_new_files(pending, job)

    def list_replacements(self, file: ImageFile) -> Iterator[ImageFile]:
        """Yield the file at the path of `file`, then new ones that differ only in the extension."""
        catalogue = self._catalogue
        if (row := catalogue.find_row(file.name)) is not None:
            yield ImageFile(catalogue.get_sha256(row), file.name)
        prefix = file.name.removesuffix(PurePosixPath(file.name).suffix)
        # "/" follows "." in code point order, so this range holds the names that start "prefix.".
        for row in range(*(bisect_left(catalogue.names, prefix + end) for end in "./")):
            other = ImageFile(catalogue.get_sha256(row), catalogue.names[row])
            if (
                other.name != file.name
                and other.name == prefix + PurePosixPath(other.name).suffix
                and self._collection.index.files.get_read_revision(other.name)
                >= self.scan_positions.get(file.sha256, 0)
                and self._is_newer(other, file)
            ):
                yield other

    def _list_pending(self, missing: Sequence[ImageFile]) -> list[ImageFile]:
        """Return the unmatched files whose pixels are known."""
        return [
            file
            for file in missing
            if file not in self.successors and any(self._digests.get(file.sha256, ()))
        ]

    def _scan_new_files(self, pending: Sequence[ImageFile], job: Job) -> None:
        """Compare `pending` with every file indexed since their scan positions."""
        collection = self._collection
        starts = {file.sha256: self.scan_positions.get(file.sha256, 0) for file in pending}
        dimensions = {self._digests[sha256].dimensions for sha256 in starts}
        digests = {self._digests[sha256].digest for sha256 in starts}
        rows = collection.index.files.list_read_since(min(starts.values()))
        copies: defaultdict[str, list[tuple[int, ImageFile]]] = defaultdict(list)
        for index, (name, sha256, revision) in enumerate(rows):
            job.report_progress("Looking for re-saved images", index, len(rows))
            other = ImageFile(sha256, name)
            path = collection.roots.locate_file(collection.index.files.get_path(other.name))
            # Reading the header is much faster than decoding.
            if read_dimensions(path) in {"", *dimensions} and self._get_digest(other) in digests:
                copies[self._get_digest(other)].append((revision, other))
        for require_same_stem in (True, False):
            for file in pending:
                candidates = copies[self._digests[file.sha256].digest]
                new_copies = (other for seen, other in candidates if seen >= starts[file.sha256])
                self._assign(file, new_copies, require_same_stem)
        self.scan_positions |= dict.fromkeys(starts, collection.index.files.get_revision())

    def _assign(
        self, file: ImageFile, candidates: Iterable[ImageFile], require_same_stem: bool = True
    ) -> None:
        if file in self.successors:
            return
        stem = PurePosixPath(file.name).stem
        for other in candidates:
            if require_same_stem:
                eligible = PurePosixPath(other.name).stem == stem and (
                    other.name == file.name or self._is_newer(other, file)
                )
            else:
                # An identical image that was tracked beside `file` is a different filing.
                eligible = other not in self._generations or (
                    other.sha256 != file.sha256 and self._is_newer(other, file)
                )
            if eligible and other not in self._assigned:
                self.successors[file] = other
                self._assigned.add(other)
                return

    def _is_newer(self, other: ImageFile, file: ImageFile) -> bool:
        return other not in self._generations or self._generations[other] > self._generations[file]

    def _get_digest(self, file: ImageFile) -> str:
        if file.sha256 not in self._digests:
            self._digests[file.sha256] = compute_digest(
                self._collection.load_image_data(file.sha256) or b""
            )
        return self._digests[file.sha256].digest
