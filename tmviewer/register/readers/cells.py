"""Parsers for the text of a table cell or XML element. Invalid text raises `ValueError`."""

import re
from collections.abc import Callable, Mapping
from datetime import date

from tmviewer.register import values
from tmviewer.register.fields import Field

# Null markers in exports. They are valid as the name of a mark or an owner.
PLACEHOLDERS = {"", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "0000-00-00"}
# The longest term of protection, for an expiry date with a two-digit year.
MAX_TERM_YEARS = 20

# The USPTO's classes of membership and certification marks, which are not Nice classes.
_US_SPECIAL_CLASSES = re.compile(r"(?<![\w.-])(?:IC )?(?:200|0*[AB])(?![\w-])\.?|\.$")

type CellParser = Callable[[str], str]


def create_date_parser(dates: Mapping[str, str]) -> CellParser:
    """Return a parser that looks cells up in the result of `read_dates`."""

    def parse_cell(cell: str) -> str:
        if cell not in dates:
            raise ValueError("it is not a date in the expected order; write it as 2024-01-31")
        if int(dates[cell][:4]) > date.today().year + 100:
            raise ValueError("its year is of another calendar, or lies too far ahead")
        return dates[cell]

    return parse_cell


def _parse_number(cell: str) -> str:
    if re.fullmatch(r"\d[.,]?\d*[eE]\+\d+", cell):
        raise ValueError("a spreadsheet has rounded the number; format the column as text")
    return cell


def _parse_paths(cell: str) -> str:
    paths = (path.strip().replace("\\", "/") for path in re.split(r"[\n;|]", cell))
    return "\n".join(path.removeprefix("./") for path in paths if path)


def _parse_classes(cell: str) -> str:
    return ", ".join(map(str, values.parse_nice_classes(_US_SPECIAL_CLASSES.sub(" ", cell))))


CELL_PARSERS: dict[Field, CellParser] = {
    Field.FILE: _parse_paths,
    Field.NUMBER: _parse_number,
    Field.NICE: _parse_classes,
    Field.VIENNA: lambda cell: ", ".join(values.parse_vienna_codes(cell)),
    Field.US_CODES: lambda cell: ", ".join(values.parse_us_design_codes(cell)),
}
