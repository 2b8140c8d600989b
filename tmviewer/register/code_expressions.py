"""The syntax of class and code filters: codes and keywords, combined with AND and OR.

A filter is a tuple of alternatives. Each is a code, or a conjunction such as "3.1.1/3.1.2 AND 24.9"
whose operands list their own alternatives.
"""

import re
from collections.abc import Callable

from tmviewer.register import values
from tmviewer.register.classification import Classification, get_parent_code, parse_code
from tmviewer.register.fields import Field

_AND, _OR = " AND ", "/"
_ALTERNATIVE_SEPARATOR = re.compile(r"[,;|]|\bor\b", re.IGNORECASE)
_OPERAND_SEPARATOR = re.compile(r"[&+]|\band\b", re.IGNORECASE)


def parse_expression(text: str, field: Field, classification: Classification) -> list[str]:
    """Return the alternatives in `text`, with keywords replaced by codes. Raises `ValueError`."""
    alternatives: list[str] = []
    for alternative in filter(str.strip, _ALTERNATIVE_SEPARATOR.split(text)):
        operands = [
            _parse_operand(operand.strip(), field, classification)
            for operand in _OPERAND_SEPARATOR.split(alternative)
        ]
        alternatives += operands[0] if len(operands) == 1 else [_AND.join(map(_OR.join, operands))]
    return alternatives


def split_conjunction(alternative: str) -> list[list[str]]:
    """Return the codes of each operand of `alternative`."""
    return [operand.split(_OR) for operand in alternative.split(_AND)]


def format_alternative(alternative: str, format_code: Callable[[str], str]) -> str:
    operands = [" / ".join(map(format_code, codes)) for codes in split_conjunction(alternative)]
    return operands[0] if len(operands) == 1 else f"({' and '.join(operands)})"


def combine_with_and(alternatives: tuple[str, ...], codes: list[str]) -> tuple[str, ...]:
    """Return the filter that requires one of `alternatives` and one of `codes`."""
    return tuple(f"{each}{_AND}{_OR.join(codes)}" for each in alternatives) or tuple(codes)


def _parse_operand(text: str, field: Field, classification: Classification) -> list[str]:
    if not text:
        raise ValueError("AND needs a code or a keyword on each side")
    if not re.search(r"\d", text):
        if codes := classification.find_codes(text):
            return [code for code in codes if get_parent_code(code) not in codes]
        raise ValueError(f"no title has the keyword “{text}”")
    if field is Field.NICE:
        return [str(number) for number in values.parse_nice_classes(text)]
    return [parse_code(field, code) for code in text.split(_OR)]
