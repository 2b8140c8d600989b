"""An immutable snapshot of a collection's filings."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tmviewer.register.fields import Particulars
from tmviewer.register.register import Register
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, NameArray
from tmviewer.storage.record_log import KeyArray, RecordSnapshot

# Combined with an image's key like a correction's digest. The bytes spell "ocr-text".
_TEXT_VARIANT_DIGEST = 0x6F63722D74657874


@dataclass(eq=False)
class KeyColumn:
    """A feature-store key for each row, sorted once so that lookups are fast."""

    values: KeyArray
    _slots: WeakKeyDictionary[RecordSnapshot, IntArray] = field(default_factory=WeakKeyDictionary)

    def find_rows(self, key: int) -> IntArray:
        """Return the rows that have `key`, in ascending order."""
        order, sorted_keys = self._sorted
        value = np.uint64(key)
        return np.sort(
            order[sorted_keys.searchsorted(value) : sorted_keys.searchsorted(value, "right")]
        )

    def find_slots(self, records: RecordSnapshot) -> IntArray:
        """Return the slot in `records` of each row, or `MISSING_SLOT`."""
        if (slots := self._slots.get(records)) is None:
            order, sorted_keys = self._sorted
            slots = np.empty(len(order), np.int32)
            slots[order] = records.find_slots(sorted_keys)
            self._slots[records] = slots
        return slots

    @cached_property
    def _sorted(self) -> tuple[IntArray, KeyArray]:
        order = np.argsort(self.values)
        return order, self.values[order]


def get_image_keys(digests: NDArray[np.uint8]) -> KeyColumn:
    """Return `compute_mark_key` of each row of the (n, 32) `digests`, without a correction."""
    return KeyColumn(digests.view("<u8")[:, 0].copy())


def to_text_variant_keys[Keys: (int, KeyArray)](image_keys: Keys) -> Keys:
    """Return the keys of the features that follow the text-aware decompositions of the images."""
    # The type stubs of NumPy make the result signed.
    return image_keys ^ _TEXT_VARIANT_DIGEST  # type: ignore[return-value]


@dataclass(eq=False)
class FilingList:
    """One row for each searchable filing, sorted by name."""

    names: NameArray
    """An image's POSIX path relative to the directory; for a filing without one, its number."""
    digests: NDArray[np.uint8]
    """(rows, 32): the SHA-256 of each row's image, or zeros."""
    image_keys: KeyColumn
    confidences: FloatArray
    """The detector's confidence for each row, whether or not the mark was corrected since."""
    vienna: IntArray
    """The mask of suggested Vienna codes for each row."""
    pending_names: NameArray
    """The files that are not indexed yet."""
    unreadable_count: int

    def __len__(self) -> int:
        return len(self.names)

    @property
    def pending_count(self) -> int:
        return len(self.pending_names)

    @cached_property
    def has_image(self) -> BoolArray:
        return np.not_equal(self.image_keys.values, 0)

    def get_sha256(self, row: int) -> str:
        """Return the hexadecimal digest of the image in `row`, or "" if it has none."""
        return bytes(self.digests[row]).hex() if self.image_keys.values[row] else ""

    def find_row(self, name: str) -> int | None:
        row = bisect_left(self.names, name)
        return row if row < len(self) and self.names[row] == name else None

    def find_rows(self, sha256: str) -> IntArray:
        """Return the rows of the filings of the image `sha256`, in ascending order."""
        if not sha256:
            return np.empty(0, np.int64)
        digest = np.frombuffer(bytes.fromhex(sha256), np.uint8)
        rows = self.image_keys.find_rows(digest.view("<u8")[0])
        return np.asarray(rows[(self.digests[rows] == digest).all(axis=1)])


@dataclass(eq=False)
class ImageList(FilingList):
    """The indexed image files, which is all that the index knows without the work file."""

    readable_names: NameArray
    """The indexed and the pending files: the same array for as long as that set is unchanged."""
    is_indexed: BoolArray
    """For each of `readable_names`."""


@dataclass(eq=False)
class Catalogue(FilingList):
    """The filings that a search ranks: each has an image, a wording or both."""

    mark_keys: KeyColumn
    """The key of each row's image under its correction, if applied, or else its text variant."""
    register: Register

    @cached_property
    def is_corrected(self) -> BoolArray:
        keys, image_keys = self.mark_keys.values, self.image_keys.values
        return np.asarray((keys != image_keys) & (keys != to_text_variant_keys(image_keys)))

    def find_filing(self, name: str, sha256: str) -> int | None:
        """Return the row of the filing `name` if its image is still `sha256` ("" for none)."""
        row = self.find_row(name)
        return row if row is not None and self.get_sha256(row) == sha256 else None

    def get_particulars(self, name: str, sha256: str) -> list[Particulars]:
        """Return the particulars of a filing, usually one record; none if it is absent."""
        row = self.find_filing(name, sha256)
        return [] if row is None else self.register.load_particulars(row)
