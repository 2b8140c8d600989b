"""The output of every reader: records of particulars, and diagnostics about skipped input."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tmviewer.register import values
from tmviewer.register.fields import LIST_SEPARATORS, Field, Particulars
from tmviewer.runtime.errors import UserError


class UnknownFormatError(UserError):
    """The file is intact, but it is not a register in a supported format."""


class Diagnostic(NamedTuple):
    """A message about a value, row or file. `line` is 0 and `source` empty if they do not apply."""

    line: int
    text: str
    source: str = ""

    def __str__(self) -> str:
        location = ", ".join(filter(None, [self.source, f"line {self.line}" if self.line else ""]))
        return f"{location}: {self.text}" if location else self.text


class AttachedImage(Protocol):
    """An image that was delivered with a record."""

    @property
    def name(self) -> str: ...

    def read_bytes(self) -> bytes: ...


@dataclass(frozen=True)
class EmbeddedImage:
    """An image whose bytes are part of an XML record."""

    data: bytes
    suffix: str

    @property
    def name(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:8] + self.suffix

    def read_bytes(self) -> bytes:
        return self.data


@dataclass(slots=True)
class Record:
    """What one file states about one filing."""

    line: int
    values: dict[Field, str]
    """Only the fields that the file states. An empty value clears the stored one."""
    incomplete_fields: frozenset[Field] = frozenset()
    """The fields of which a value was unreadable. They never replace stored values."""
    office: str = ""
    """The office's WIPO ST.3 code, if the file states it."""
    images: list[AttachedImage] = field(default_factory=list)
    source: str = ""

    @property
    def key(self) -> str:
        return get_filing_key(self.values.get(Field.NUMBER, ""), self.values.get(Field.FILE, ""))

    @property
    def particulars(self) -> Particulars:
        return Particulars(*(self.values.get(name, "") for name in Field))


def get_filing_key(number: str, file: str) -> str:
    """Return the normalised `number` or, if it is empty, a key derived from `file`."""
    return values.normalize_number(number) or (file and f"/{file}")


def merge_values(name: Field, first: str, second: str) -> str:
    """Return the union of two values of a list field; for another field, the first non-empty."""
    if not (first and second and name in LIST_SEPARATORS):
        return first or second
    separator = LIST_SEPARATORS[name]
    parts = dict.fromkeys(first.split(separator) + second.split(separator))
    return separator.join(values.sort_codes(parts) if separator == ", " else parts)
