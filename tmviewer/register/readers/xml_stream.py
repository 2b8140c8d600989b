"""Streaming of the records of an XML file, in memory that does not depend on its size."""

__lazy_modules__ = ["lxml"]

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import IO

from lxml import etree

from tmviewer.register.fields import Field
from tmviewer.register.readers import xml_formats
from tmviewer.register.readers.records import Diagnostic, Record, UnknownFormatError
from tmviewer.register.readers.xml_fields import (
    Element,
    extract_record,
    format_owners,
    get_first_text,
    select_nodes,
)
from tmviewer.register.readers.xml_formats import FORMATS_BY_RECORD_NAME
from tmviewer.register.values import normalize_number
from tmviewer.runtime.errors import UserError

# The most input that is buffered as a tree, which is one record and whatever precedes it.
MAX_RECORD_BYTES = 16 << 20
# ST.66 can list the owners after all records of a transaction. This many records wait for them.
MAX_PENDING_RECORDS = 1000
_CHUNK_BYTES = 1 << 16

_RECORD_TAGS = [f"{{*}}{name}" for name in FORMATS_BY_RECORD_NAME]
_TRANSACTION, _OWNER_LIST = "TransactionData", "ApplicantDetails"


class XmlReader:
    """Iterates once over the records of `stream`. Entities and network access are disabled."""

    def __init__(self, stream: IO[bytes], diagnostics: list[Diagnostic]) -> None:
        self.format_name = ""
        """The format of the last record."""
        self._stream, self._diagnostics = stream, diagnostics
        self._root_name = ""
        self._record_count = 0
        # The state of the current transaction.
        self._pending: deque[tuple[Record, list[str]]] = deque()
        self._transaction_size = 0
        self._owners_by_key: dict[str, str] = {}
        self._owner_list = ""

    def __iter__(self) -> Iterator[Record]:
        for name, element in self._iter_elements():
            if name == _TRANSACTION:
                yield from self._finish_transaction()
            elif name == _OWNER_LIST:
                self._read_owner_list(element)
            else:
                self._read_record(name, element)
                if len(self._pending) > MAX_PENDING_RECORDS:
                    yield self._pop_record()
        yield from self._finish_transaction()
        if not self._record_count:
            raise self._create_format_error()

    def _iter_elements(self) -> Iterator[tuple[str, Element]]:
        """Yield each complete top-level record, owner list and transaction, then discard it."""
        parser = etree.XMLPullParser(
            tag=[*_RECORD_TAGS, f"{{*}}{_TRANSACTION}", f"{{*}}{_OWNER_LIST}"],
            resolve_entities=False,
            no_network=True,
            load_dtd=False,
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )
        buffered_bytes, line = 0, 1
        chunk = self._stream.read(_CHUNK_BYTES)
        self._root_name = _find_root_name(chunk)
        while True:
            try:
                parser.feed(chunk) if chunk else parser.close()
            except etree.XMLSyntaxError as error:
                reason = re.sub(r",? line \d+, column \d+.*", "", error.msg or "", flags=re.DOTALL)
                raise UserError(
                    f"line {error.lineno or line} is not well-formed XML ({reason.strip()})"
                ) from error
            buffered_bytes += len(chunk)
            for _, element in parser.read_events():
                if next(element.iterancestors(*_RECORD_TAGS), None) is None:
                    buffered_bytes, line = 0, element.sourceline or line
                    yield _get_local_name(str(element.tag)), element
                    _discard_parsed(element)
            if not chunk:
                return
            if buffered_bytes > MAX_RECORD_BYTES:
                if not self._record_count:
                    raise self._create_format_error()
                raise UserError(f"a record after line {line} exceeds {MAX_RECORD_BYTES >> 20} MiB")
            chunk = self._stream.read(_CHUNK_BYTES)

    def _read_record(self, name: str, element: Element) -> None:
        xml_format = FORMATS_BY_RECORD_NAME[name]
        _strip_namespaces(element)
        record = extract_record(element, xml_format, self._diagnostics)
        self._transaction_size += 1
        if not normalize_number(record.values.get(Field.NUMBER, "")):
            message = f"the <{name}> record was left out: it has no number"
            self._diagnostics.append(Diagnostic(record.line, message))
            return
        self.format_name = xml_format.name
        self._record_count += 1
        keys = [key for _, key in select_nodes(element, xml_formats.OWNER_KEYS)]
        self._pending.append((record, keys))

    def _read_owner_list(self, element: Element) -> None:
        _strip_namespaces(element)
        parties = element.findall("Applicant")
        self._owner_list = format_owners(parties)
        for party in parties:
            if key := get_first_text(party, xml_formats.OWNER_IDENTIFIER):
                self._owners_by_key[key] = format_owners([party])
        if self._owner_list and self._transaction_size > MAX_PENDING_RECORDS:
            message = f"these owners apply only to the preceding {MAX_PENDING_RECORDS:,} records"
            self._diagnostics.append(Diagnostic(element.sourceline or 0, message))

    def _pop_record(self) -> Record:
        record, keys = self._pending.popleft()
        if keys and self._owners_by_key:
            owner = "; ".join(filter(None, map(self._owners_by_key.get, keys)))
        else:
            owner = self._owner_list if self._transaction_size == 1 else ""
        if owner:
            record.values.setdefault(Field.OWNER, owner)
        return record

    def _finish_transaction(self) -> Iterator[Record]:
        while self._pending:
            yield self._pop_record()
        self._transaction_size, self._owners_by_key, self._owner_list = 0, {}, ""

    def _create_format_error(self) -> UnknownFormatError:
        if self._root_name == "Workbook":
            return UnknownFormatError("it is an XML spreadsheet (line 1); save it as XLSX or CSV")
        names = ", ".join(xml_format.name for xml_format in FORMATS_BY_RECORD_NAME.values())
        return UnknownFormatError(
            f"the <{self._root_name or '?'}> document from line 1 has no numbered trademark record "
            f"in a supported format ({names})"
        )


def _find_root_name(prefix: bytes) -> str:
    parser = etree.XMLPullParser(["start"], resolve_entities=False, no_network=True)
    # The root element usually starts early, and the records' parser reports any error.
    for start in range(0, len(prefix), 512):
        with suppress(etree.XMLSyntaxError):
            parser.feed(prefix[start : start + 512])
        for _, element in parser.read_events():
            return _get_local_name(str(element.tag))
    return ""


@lru_cache(maxsize=4096)
def _get_local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2]


def _strip_namespaces(element: Element) -> None:
    """Remove the namespaces from the tags under `element`, since each office declares its own."""
    for entity in element.iter(etree.Entity):
        parent = entity.getparent()
        line = (element if parent is None else parent).sourceline
        raise UserError(f"line {line} uses the entity {entity.text}, and entities are not expanded")
    for descendant in element.iter("*"):
        descendant.tag = _get_local_name(str(descendant.tag))


def _discard_parsed(element: Element) -> None:
    """Free the contents of `element` and everything that precedes it."""
    element.clear()
    while (parent := element.getparent()) is not None:
        while element.getprevious() is not None:
            del parent[0]
        element = parent
