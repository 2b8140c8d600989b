"""What a measure stores for each mark: the extractor interface, and its input."""

__lazy_modules__ = ["tmviewer.decomposition.detection", "tmviewer.imaging.ink"]

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np

from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.model import Decomposition, Detection
from tmviewer.decomposition.ocr.text_lines import TextLine
from tmviewer.imaging.ink import Ink, find_ink
from tmviewer.imaging.picture import Picture
from tmviewer.models.pretrained import ModelPaths, PretrainedModel
from tmviewer.runtime.arrays import BoolArray, IntArray, NamedArrays
from tmviewer.runtime.job import Job
from tmviewer.storage.record_log import KeyArray, RecordSnapshot


@dataclass(eq=False)
class MarkData:
    """One mark's picture, ink and decomposition, each computed when it is first needed."""

    load_picture: Callable[[], Picture]
    known_decomposition: Decomposition | None = None
    """A correction or a stored detection; None to run the detector."""
    is_corrected: bool = False
    known_ink: "Ink | None" = None  # noqa: UP037 (`dataclass` would resolve the lazy import)
    text_lines: tuple[TextLine, ...] | None = None
    """What OCR has read in the picture, for the detector to use; None if OCR was not run."""
    _results: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def picture(self) -> Picture:
        return self.load_picture()

    @cached_property
    def ink(self) -> Ink:
        return self.known_ink or find_ink(self.picture)

    @cached_property
    def detection(self) -> Detection:
        return detect_decomposition(self.ink, self.text_lines)

    @cached_property
    def best_detection(self) -> Detection:
        """`detection` without its alternatives, which take a tenth of the time."""
        return detect_decomposition(self.ink, self.text_lines, max_alternatives=0)

    @property
    def decomposition(self) -> Decomposition:
        return self.known_decomposition or self.best_detection.decomposition

    def with_text_lines(self, text_lines: tuple[TextLine, ...]) -> MarkData:
        """Return the uncorrected mark of this picture, for the detector to use `text_lines`."""
        return MarkData(lambda: self.picture, known_ink=self.ink, text_lines=text_lines)

    def compute_once[T](self, function: Callable[[MarkData], T]) -> T:
        """Return `function(self)`, cached so that several extractors can share the result."""
        if function not in self._results:
            self._results[function] = function(self)
        result: T = self._results[function]
        return result


class Extractor(ABC):
    """Turns a mark into one record of the feature store. Instances must be picklable."""

    follows_corrections: ClassVar[bool] = True
    """Whether the record depends on the decomposition, so that a correction gets its own."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The directory of its records in the feature store."""

    @abstractmethod
    def get_version(self) -> str:
        """Return a file-name-safe value that changes with the records that it would produce.

        If `follows_corrections`, the store adds the detector's version.
        """


class MarkExtractor(Extractor):
    """An extractor that runs on every mark during indexing."""

    @abstractmethod
    def extract_record(self, mark: MarkData) -> bytes: ...


class ModelExtractor(Extractor):
    """An extractor that runs after indexing, in the workspaces that enable its `model`."""

    model: ClassVar[PretrainedModel]
    stage: ClassVar[str]
    """The title of its progress bar."""
    batch_size: ClassVar[int]
    """The number of marks that are extracted and committed together."""
    runs_in_workers: ClassVar[bool] = False
    """Whether the model is small enough for each worker process, or cluster worker, to load it."""

    @abstractmethod
    def extract_records(
        self, marks: Sequence[MarkData], model_paths: ModelPaths
    ) -> list[bytes]: ...

    @abstractmethod
    def describe_incomplete(self, missing_count: int, filing_count: int) -> str:
        """Return the sentences that tell the user of an unfinished pass, and of its effect."""


@dataclass(frozen=True, eq=False)
class Features:
    """One extractor's records, aligned with the rows of a catalogue."""

    records: RecordSnapshot
    slots: IntArray
    """The slot in `records` of each row, or `MISSING_SLOT`."""

    def read_rows(self, rows: IntArray) -> list[bytes]:
        """Return the record of each of `rows`, which must all have one."""
        return self.records.read_records(self.slots[rows])


@dataclass(frozen=True, eq=False)
class RegisterWordings:
    """The wordings in the particulars, and the rows of a catalogue that they belong to."""

    revision: str
    """Changes with every import; empty before the first."""
    rows: IntArray
    """Ascending. A row occurs once for each of its records."""
    ids: IntArray
    """The record's id for each of `rows`, or 0."""
    read_records: Callable[[], list[tuple[int, str]]]
    """Returns the id and the wording of every record that has one."""


class FeatureSource(Protocol):
    """The stored features of the filings of one catalogue."""

    @property
    def keys(self) -> KeyArray:
        """Per row, a key that the filings of one image share; 0 for a filing without an image."""

    @property
    def wordings(self) -> RegisterWordings: ...

    def find_rows(self, sha256: str) -> IntArray:
        """Return the rows of the filings of the image `sha256`."""

    def is_corrected(self, rows: IntArray) -> BoolArray:
        """Return whether each of `rows` has a correction that this search applies."""

    def load_features(self, extractor: Extractor) -> Features:
        """Return the records that are stored now."""

    def complete_features(self, extractor: MarkExtractor, job: Job) -> Features:
        """Like `load_features`, after extracting the missing records in this process."""

    def complete_model_features(self, extractor: ModelExtractor, job: Job) -> Features:
        """Like `load_features`, after extracting the records of new corrections where possible."""

    def find_record(self, extractor: Extractor, sha256: str) -> bytes | None:
        """Return the record of the uncorrected image `sha256`, if one is stored."""

    def find_corrected_rows(self) -> IntArray:
        """Return the rows to which a correction is applied."""

    def load_decomposition(self, row: int) -> Decomposition:
        """Return the decomposition of the image in `row`, corrected if a correction is applied."""

    def load_derived(self, name: str, key: str, build: Callable[[], NamedArrays]) -> NamedArrays:
        """Return the arrays cached as `name`, calling `build` unless they were built for `key`."""

    def get_unavailable_reason(self, extractor: ModelExtractor) -> str | None:
        """Return why some image has no record of `extractor`, or None if all have one."""

    def find_model(self, extractor: ModelExtractor) -> ModelPaths:
        """Return the files of `extractor`'s model. Raise `UserError` if they are absent."""

    def find_or_extract_record(
        self, extractor: ModelExtractor, mark: MarkData, sha256: str | None
    ) -> bytes | None:
        """Return the record stored for `sha256`, or else that of `mark` if the model can run."""


def compute_mark_key(sha256: str, correction_digest: str = "") -> int:
    """Return the feature store's key for an image under a correction: 64 bits of their digests."""
    prefixes = np.frombuffer(bytes.fromhex(sha256[:16] + correction_digest[:16]), "<u8")
    return int(np.bitwise_xor.reduce(prefixes))
