"""The Nice, Vienna and US classifications: their codes, titles and keyword search."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from tmviewer.register import values
from tmviewer.register.code_equivalents import get_wipo_equivalents
from tmviewer.register.fields import Field, Particulars
from tmviewer.register.status import format_status
from tmviewer.register.values import fold_text, sort_codes, strip_accents
from tmviewer.runtime.resource_paths import RESOURCES
from tmviewer.workspace.work_file import WorkFile

CLASSIFICATION_NAMES = {
    Field.NICE: "Nice classes",
    Field.VIENNA: "Vienna codes",
    Field.US_CODES: "US design codes",
}
CLASSIFIED_FIELDS = tuple(CLASSIFICATION_NAMES)

type Classifications = Mapping[Field, Classification]


@dataclass(frozen=True, eq=False)
class Classification:
    titles: Mapping[str, str]
    """By code, in the form that particulars store: "9", "3.1.1" (Vienna) or "03.01" (US)."""
    shipped_titles: Mapping[str, str] | None = None
    """Also searched for keywords, where imported `titles` have replaced them."""

    def list_codes(self) -> list[str]:
        """Return the codes that have a title, each directly before its children."""
        return sort_codes(self.titles)

    def get_title(self, code: str) -> str:
        """Return the title of `code`, else "(in …)" with that of its nearest ancestor, else ""."""
        if code in self.titles:
            return self.titles[code]
        if code.count(".") == 2 and (equivalents := get_wipo_equivalents(code)):
            known = [each for each in equivalents if each.count(".") == 2 and each in self.titles]
            if known:
                return f"(as {self.format_code(known[-1])})"
        while code := get_parent_code(code):
            if code in self.titles:
                return f"(in {self.titles[code]})"
        return ""

    def format_code(self, code: str) -> str:
        return f"{code} {self.get_title(code)}".rstrip()

    def find_codes(self, keywords: str) -> list[str]:
        """Return the codes whose title has each word of `keywords`, in the singular or plural."""
        patterns = [_compile_keyword(word) for word in re.findall(r"\w+", _fold_title(keywords))]
        return sort_codes(
            {
                code
                for titles in (self.titles, self.shipped_titles or {})
                for code, title in titles.items()
                if patterns and all(pattern.search(_fold_title(title)) for pattern in patterns)
            }
        )

    def search_codes(self, text: str) -> list[str]:
        """Return the codes under the code `text`, or with the keywords `text`; all if it is ""."""
        if not re.fullmatch(r"[\d.\s]*", text):
            return self.find_codes(text)
        prefix = [int(number) for number in re.findall(r"\d\d?", text)]
        return [
            code
            for code in self.list_codes()
            if list(map(int, code.split(".")))[: len(prefix)] == prefix
        ]


def parse_code(field: Field, text: str) -> str:
    """Return the stored form of the one class or code in `text`. Raises `ValueError`."""
    if field is Field.NICE:
        (number,) = values.parse_nice_classes(text)
        return str(number)
    code = values.parse_vienna_code(text)
    return code if field is Field.VIENNA else values.pad_code(code)


def get_parent_code(code: str) -> str:
    """Return the division of a section, the category of a division, and "" for a category."""
    return code.rpartition(".")[0]


@cache
def load_shipped_classification(field: Field) -> Classification:
    """Return the short titles that tmviewer ships for `field`, one of `CLASSIFIED_FIELDS`."""
    lines = (RESOURCES / "classifications" / f"{field}.tsv").read_text("utf-8").splitlines()
    return Classification(dict(line.split("\t") for line in lines))


def load_classifications(work: WorkFile | None = None) -> Classifications:
    """Return the shipped classifications, with the titles imported into `work` laid over them."""
    shipped = {field: load_shipped_classification(field) for field in CLASSIFIED_FIELDS}
    if work is None:
        return shipped
    query = "SELECT code, title FROM classification_titles WHERE field = ?"
    with work.begin_read() as db:
        return {
            field: Classification({**each.titles, **dict(db.execute(query, (field,)))}, each.titles)
            for field, each in shipped.items()
        }


def describe_particulars(
    particulars: Particulars, classifications: Classifications
) -> list[tuple[str, str]]:
    """Return the labelled values, with the normalised status and one titled code per line."""
    changes: dict[str, str] = {
        field: "\n".join(map(classification.format_code, getattr(particulars, field).split(", ")))
        for field, classification in classifications.items()
    }
    changes[Field.STATUS] = format_status(particulars.status)
    return particulars._replace(**changes).get_labelled_values()


@lru_cache(maxsize=1 << 14)
def _fold_title(title: str) -> str:
    return strip_accents(fold_text(title))


def _compile_keyword(word: str) -> re.Pattern[str]:
    """Return a pattern for the whole `word` with any English plural ending."""
    if not word.isascii():  # Chinese and Japanese titles have no word boundaries.
        return re.compile(re.escape(word))
    forms = {word, f"{word}s", f"{word}es", word.removesuffix("s"), word.removesuffix("es")}
    for singular, plural in (("y", "ies"), ("f", "ves"), ("fe", "ves"), ("man", "men")):
        forms |= {re.sub(f"{singular}$", plural, word), re.sub(f"{plural}$", singular, word)}
    return re.compile(rf"\b(?:{'|'.join(sorted(filter(None, forms)))})\b")
