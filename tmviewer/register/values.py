"""Parsers for filing numbers, classes and codes. Invalid input raises `ValueError`."""

import re
import unicodedata
from collections.abc import Iterable

NICE_CLASSES = range(1, 46)
# The Vienna Classification and the US design codes have 29 categories. The EUIPO adds two.
CATEGORIES = (*range(1, 30), 98, 99)

# Accents of the Latin, Greek and Cyrillic scripts, and the optional vowels of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PUNCTUATION = re.compile(r"[\W_]+")
_VALUE_SEPARATORS = re.compile(r"[\s,;|/&、\[\]()'\"]+")
_CLASS_WORDS = re.compile(
    r"\b(?:nice|[ck]lass?(?:e[ns]?|i)?|[ck]l|ic|and|und|et|y|e)(?![a-z])[.:]?|[第类類제류]"
)
_VIENNA_WORDS = re.compile(r"\b(?:cfe(?:\(\d+\))?|vc|a|and)(?![a-z])[.:]?")


def fold_text(text: str) -> str:
    """Normalise the case, character width and whitespace of `text`."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def strip_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def normalize_number(number: str) -> str:
    """Return the canonical form of `number`: "018/000-001" gives "18000001"."""
    if not (number.isascii() and number.isdigit()):
        number = _PUNCTUATION.sub("", fold_text(number))
    return number.lstrip("0") or number[:1]


def normalize_owner(owner: str) -> str:
    """Return `owner` without case, accents, spaces and punctuation."""
    return _PUNCTUATION.sub("", strip_accents(fold_text(owner)))


def parse_nice_classes(cell: str) -> list[int]:
    """Parse a `cell` such as "9, 35", "Class 009; 035" or "29-31"."""
    classes: set[int] = set()
    for part in _split_values(re.sub(r"\s*[-–]\s*", "-", _CLASS_WORDS.sub(" ", fold_text(cell)))):
        # "09-35-42" is a list and "9-35" may be one, so only a short span counts as a range.
        numbers = [int(number) for number in part.split("-") if number.isdecimal()]
        if len(numbers) != part.count("-") + 1 or not set(numbers) <= set(NICE_CLASSES):
            raise ValueError("Nice classes are numbers from 1 to 45")
        if len(numbers) == 2:
            if not 0 < numbers[1] - numbers[0] <= 5:
                raise ValueError("it may be a range or two classes; separate classes with commas")
            classes.update(range(*numbers))
        classes.update(numbers)
    return sorted(classes)


def parse_vienna_code(text: str) -> str:
    """Normalise a category, division or section: "26.01.04" and "260104" give "26.1.4"."""
    code = _VIENNA_WORDS.sub("", fold_text(text)).strip(". ")
    if re.fullmatch(r"\d{3,6}", code):
        # A spreadsheet drops the first zero of 010104.
        code = ".".join(re.findall(r"\d\d", code.zfill(len(code) + len(code) % 2)))
    if not re.fullmatch(r"\d\d?(\.\d\d?){0,2}", code) or int(code.split(".")[0]) not in CATEGORIES:
        raise ValueError("a code looks like 26.1.4, 26.01.04 or 260104")
    return ".".join(str(int(part)) for part in code.split(".")).removesuffix(".0")


def parse_vienna_codes(cell: str) -> list[str]:
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4}", cell):
        raise ValueError("a spreadsheet has turned the code into a date; format the column as text")
    codes = {
        parse_vienna_code(part) for part in _split_values(_VIENNA_WORDS.sub(" ", fold_text(cell)))
    }
    # In "26.1.4, 5" or "26 01 04" a lone number is no category.
    if any("." not in code for code in codes):
        raise ValueError("write each code in full, as 26.1.4")
    return sort_codes(codes)


def parse_us_design_codes(cell: str) -> list[str]:
    """Parse US design codes, which have the syntax of Vienna codes but two digits per component."""
    codes = parse_vienna_codes(
        re.sub(r"(?i)\bus\.?| - [^;|\n]*?(?=\d\d\.\d\d|[;|\n]|$)", " ", cell)
    )
    return [pad_code(code) for code in codes]


def pad_code(code: str) -> str:
    """Return `code` with two digits per component, as the USPTO writes it."""
    return ".".join(part.zfill(2) for part in code.split("."))


def sort_codes(codes: Iterable[str]) -> list[str]:
    return sorted(codes, key=lambda code: [int(part) for part in code.split(".")])


def _split_values(cell: str) -> list[str]:
    return [part for part in _VALUE_SEPARATORS.split(cell) if part]
