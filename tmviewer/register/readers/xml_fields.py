"""Extraction of a `Record` from the element of one filing."""

__lazy_modules__ = ["lxml"]

import base64
import binascii
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from lxml import etree

from tmviewer.register.fields import DATE_FIELDS, LIST_SEPARATORS, Field
from tmviewer.register.readers import xml_formats
from tmviewer.register.readers.cells import CELL_PARSERS, MAX_TERM_YEARS, create_date_parser
from tmviewer.register.readers.dates import read_dates
from tmviewer.register.readers.records import Diagnostic, EmbeddedImage, Record
from tmviewer.register.readers.text import clean_text
from tmviewer.register.readers.uspto_statuses import describe_uspto_status
from tmviewer.register.readers.xml_formats import Paths, XmlFormat
from tmviewer.register.values import sort_codes

type Element = etree._Element

_CODE_FIELDS = (Field.NICE, Field.VIENNA, Field.US_CODES)
_VIENNA_PARTS = ("ViennaCategory", "ViennaDivision", "ViennaSection")
_NO_IMAGE = re.compile(r"(?i)no image( available)?")


def extract_record(
    element: Element, xml_format: XmlFormat, diagnostics: list[Diagnostic]
) -> Record:
    """Return the fields that `element` states. Its names must have no namespaces."""
    office = (get_first_text(element, xml_formats.OFFICE) or xml_format.office).upper()
    record = Record(element.sourceline or 0, {}, office=office)
    for field, paths in xml_format.fields.items():
        nodes = select_nodes(element, paths)
        if field is Field.GOODS:
            nodes = _filter_language(nodes)
        items = []
        for node, text in nodes:
            try:
                items.append(_parse_item(field, text, xml_format.roc_years))
            except ValueError as error:
                line = getattr(node, "sourceline", None) or record.line
                message = f"{field.label} “{text[:60]}” was left out: {error}"
                diagnostics.append(Diagnostic(line, message))
                record.incomplete_fields |= {field}
        if items := list(dict.fromkeys(filter(None, items))):
            record.values[field] = _combine_items(field, items)
    if owner := format_owners(node for node, _ in select_nodes(element, xml_format.owners, True)):
        record.values[Field.OWNER] = owner
    if status := _describe_status(element, record):
        record.values[Field.STATUS] = status
    for node, text in select_nodes(element, xml_formats.EMBEDDED_IMAGES):
        extension = re.sub(r"\W", "", node.getparent().findtext("MarkImageFileFormat") or "")
        try:
            data = base64.b64decode(text.replace(" ", "").encode(), validate=True)
            record.images.append(EmbeddedImage(data, f".{extension.lower()}"))
        except binascii.Error:
            diagnostics.append(Diagnostic(record.line, "the image was left out: invalid Base64"))
    return record


def format_owners(parties: Iterable[Element]) -> str:
    """Return the names of the present owners among `parties`."""
    names_by_rank: dict[int, list[str]] = {}
    for party in parties:
        rank_text = get_first_text(party, xml_formats.OWNER_RANK)[:9]
        lines = _filter_language(select_nodes(party, xml_formats.OWNER_NAME))
        names = names_by_rank.setdefault(int(rank_text) if rank_text.isdecimal() else 0, [])
        names.append(" ".join(text for _, text in lines))
    if min(names_by_rank, default=0) >= xml_formats.MIN_OWNER_RANK:
        names = names_by_rank[max(names_by_rank)]
    else:
        names = [name for rank_names in names_by_rank.values() for name in rank_names]
    return LIST_SEPARATORS[Field.OWNER].join(dict.fromkeys(filter(None, names)))


def select_nodes(element: Element, paths: Paths, keep_empty: bool = False) -> list[tuple[Any, str]]:
    """Return the elements or attributes, with their text, of the first of `paths` that has any."""
    for select in _compile_paths(paths):
        if nodes := select(element):
            if keep_empty:
                return [(node, "") for node in nodes]
            if pairs := [(node, text) for node in nodes if (text := _get_text(node))]:
                return pairs
    return []


def get_first_text(element: Element, paths: Paths) -> str:
    nodes = select_nodes(element, paths)
    return nodes[0][1] if nodes else ""


@cache
def _compile_paths(paths: Paths) -> list[etree.XPath]:
    return [etree.XPath(path, smart_strings=False, regexp=False) for path in paths]


def _get_text(node: Any) -> str:
    if isinstance(node, str):
        text = node
    elif not len(node):
        text = node.text or ""
    elif node.tag == "ViennaClassification":
        text = ".".join(filter(None, (node.findtext(part, "").strip() for part in _VIENNA_PARTS)))
    else:
        text = " ".join(node.itertext())
    return " ".join(clean_text(text).split())


def _filter_language(nodes: list[tuple[Any, str]]) -> list[tuple[Any, str]]:
    """Keep one translation among the `nodes` of each parent: English, or else the first."""
    if len(nodes) < 2:
        return nodes
    translations: dict[Element, dict[str, list[tuple[Any, str]]]] = {}
    for node, text in nodes:
        codes = (code for key, code in node.items() if key.endswith(("languageCode", "}lang")))
        by_language = translations.setdefault(node.getparent(), {})
        by_language.setdefault(next(codes, "")[:2].lower(), []).append((node, text))
    return [
        pair
        for by_language in translations.values()
        for pair in by_language.get("en") or next(iter(by_language.values()))
    ]


def _parse_item(field: Field, text: str, roc_years: bool) -> str:
    if field is Field.FILE:
        return _parse_image_reference(text)
    if field in DATE_FIELDS or field in _CODE_FIELDS:
        return _parse_date_or_code(field, text, roc_years)
    return CELL_PARSERS.get(field, str)(text)


@lru_cache(maxsize=1 << 15)
def _parse_date_or_code(field: Field, text: str, roc_years: bool) -> str:
    if not text.strip("0-"):  # The USPTO writes a missing value as zeros.
        return ""
    if field in _CODE_FIELDS:
        return CELL_PARSERS[field](text)
    years_ahead = MAX_TERM_YEARS if field is Field.EXPIRES else 0
    return create_date_parser(read_dates([text], None, years_ahead, roc_years=roc_years).dates)(
        text
    )


def _parse_image_reference(text: str) -> str:
    """Return the path in a file name or URI. The EUIPO's file URIs are relative."""
    if _NO_IMAGE.fullmatch(text):
        return ""
    if text.lower().startswith("file:"):
        text = unquote(text[5:]).lstrip("/")
    elif "://" in text:
        address = urlsplit(text)
        text = parse_qs(address.query).get("path", [unquote(address.path)])[0]
    return clean_text(text).replace("\\", "/").removeprefix("./")


def _combine_items(field: Field, items: list[str]) -> str:
    if len(items) == 1:
        return items[0]
    if field in _CODE_FIELDS:
        return ", ".join(sort_codes({code for item in items for code in item.split(", ")}))
    if field is Field.PRIORITY:
        return min(items)
    if field is Field.NAME:
        return " / ".join(items)
    return LIST_SEPARATORS[field].join(items) if field in LIST_SEPARATORS else items[0]


def _describe_status(element: Element, record: Record) -> str:
    status = record.values.get(Field.STATUS, "")
    if status and not status.isdecimal():
        return status
    office_text = get_first_text(element, xml_formats.STATUS_TEXT)
    if status and record.office == "US":
        return describe_uspto_status(status, office_text)
    is_deleted = get_first_text(element, xml_formats.OPERATION) == "Delete"
    return office_text or status or ("Dead/Deleted from the register" if is_deleted else "")
