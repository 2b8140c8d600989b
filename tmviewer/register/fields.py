"""The fields of a filing's particulars, and their column headings in register exports."""

import re
from enum import StrEnum
from typing import NamedTuple

from tmviewer.register.values import fold_text, strip_accents


class Particulars(NamedTuple):
    """One row of the register. Dates are ISO 8601; a missing field is empty."""

    file: str = ""
    """One path per line."""
    number: str = ""
    name: str = ""
    owner: str = ""
    status: str = ""
    filed: str = ""
    priority: str = ""
    registered: str = ""
    expires: str = ""
    nice: str = ""
    goods: str = ""
    vienna: str = ""
    us_codes: str = ""

    def get_labelled_values(self) -> list[tuple[str, str]]:
        """Return the (label, value) of each non-empty field except the file."""
        pairs = zip(Field, self, strict=True)
        return [(field.label, value) for field, value in pairs if value and field != Field.FILE]


class Field(StrEnum):
    """In the order of `Particulars`."""

    FILE = "file"
    NUMBER = "number"
    NAME = "name"
    OWNER = "owner"
    STATUS = "status"
    FILED = "filed"
    PRIORITY = "priority"
    REGISTERED = "registered"
    EXPIRES = "expires"
    NICE = "nice"
    GOODS = "goods"
    VIENNA = "vienna"
    US_CODES = "us_codes"

    @property
    def label(self) -> str:
        return _HEADINGS[self].partition(",")[0]


# A row needs one of these.
KEY_FIELDS = (Field.NUMBER, Field.FILE)
DATE_FIELDS = (Field.FILED, Field.PRIORITY, Field.REGISTERED, Field.EXPIRES)
# The separator of each field that merges values from several columns or rows.
LIST_SEPARATORS = {
    Field.FILE: "\n",
    Field.OWNER: "; ",
    Field.NICE: ", ",
    Field.GOODS: "\n",
    Field.VIENNA: ", ",
    Field.US_CODES: ", ",
}

ColumnMapping = list[Field | None]
"""The field of each column; None leaves a column out."""

# The display label, then other common headings in order of priority. Numbers are WIPO ST.60 codes.
_HEADINGS = {
    Field.FILE: "Image file, file name, file path, image path, image name, image file name, path, "
    "file, image, logo, picture, mark image, bild, datei, dateiname, fichier, imagen",
    Field.NUMBER: "Number, application number, application, application id, app number, "
    "appl number, serial number, serial, filing number, trademark number, tm number, mark number, "
    "file number, 210, aktenzeichen, anmeldenummer, numéro de demande, numéro de dépôt, "
    "número de solicitud, 申請案號, 申请号, 出願番号, 출원번호, registration number, reg number, "
    "international registration number, ir number, registernummer, 111, id",
    Field.NAME: "Name, mark name, trademark name, word mark, mark text, verbal element, "
    "mark id char, mark identification, mark verbal element text, trade mark name, "
    "word element, literal element, mark literal element, wording, brand name, brand, mark, "
    "trademark, title, 541, markentext, markenname, marke, nom de la marque, marque, "
    "denominación, marca, 商標名稱, 商标名称, 상표명칭",
    Field.OWNER: "Owner, owner name, holder, holder name, applicant, applicant name, proprietor, "
    "owner full text, own name, party name, "
    "registrant, current owner, 731, 732, inhaber, anmelder, titulaire, titular, 申請人, 申请人, "
    "出願人, 출원인",
    Field.STATUS: "Status, trademark status, mark status, current status, legal status, "
    "mark current status code, cfh status cd, "
    "application status, live dead, live dead indicator, aktenzustand, rechtsstand, statut, état, "
    "estado, situación, 商标状态, 状态, 狀態, status code, status cd",
    Field.FILED: "Filed, filing date, application date, date filed, filed date, filed on, "
    "filing date designation date, filing dt, 申請日, "
    "date of filing, date of application, app date, 220, anmeldetag, anmeldedatum, date de dépôt, "
    "fecha de solicitud, fecha de presentación, 申請日期, 申请日期, 出願日, 출원일자",
    Field.PRIORITY: "Priority date, priority, date of priority, 320, 優先權日",
    Field.REGISTERED: "Registered, registration date, date registered, registered on, reg date, "
    "date of registration, 151, eintragungstag, date d'enregistrement, fecha de registro, "
    "registration dt, 註冊日期, 註冊公告日期, 注册日期",
    Field.EXPIRES: "Expires, expiry date, expiration date, expiry, date of expiry, renewal date, "
    "181, 專用期限",
    Field.NICE: "Nice classes, nice classification, nice, nice cl, nice code, class, class number, "
    "international class, intl class, int class, ic, 511, nizza klassen, nizza klasse, klassen, "
    "klasse, classes de nice, classification de nice, classe, clases de niza, clases, "
    "intl class cd, intl class code, 国际分类, 区分, 類別, 商品類別",
    Field.GOODS: "Goods and services, goods, goods services, goods or services, services, "
    "list of goods and services, specification, 510, waren und dienstleistungen, "
    "produits et services, productos y servicios, goods and services truncated, "
    "goods services description, 商品名稱",
    Field.VIENNA: "Vienna codes, vienna classification, vienna class, vienna, figurative element, "
    "cfe, 531, wiener klassifikation, wiener klassen, bildklassen, bildklasse, "
    "classification de vienne, codes de vienne, clasificación de viena, códigos de viena, 图形要素",
    Field.US_CODES: "US design codes, design search code, design code, us design search code, "
    "uspto design code, design search cd",
}


_NUMBER_WORDS = ("no", "nr", "num", "nummer", "numero")


def _normalize_heading(heading: str) -> str:
    """Strip case, accents, punctuation, plurals, ST.60 codes and repeat numbers from `heading`."""
    text = strip_accents(fold_text(re.sub(r"[№#]|\b[Nn]\.?[°º]", " number ", heading)))
    text = re.sub(r"\((?:e?s|n)\)|\([^)]*y{2}[^)]*\)|^\(?\d{3}\)?(?=.*[^\W\d])", "", text)
    words = re.findall(r"[^\W\d_]+", text) or re.findall(r"\d+", text)
    joined = "".join("number" if word in _NUMBER_WORDS else word for word in words)
    return joined.replace("classes", "class").rstrip("s")


_KNOWN_HEADINGS = {
    _normalize_heading(heading): (field, rank)
    for field, headings in _HEADINGS.items()
    for rank, heading in enumerate([*headings.split(", "), field.value])
    if heading != "name"
}
# A bare "Name" or "Number" has lower priority than a qualified heading.
_KNOWN_HEADINGS["name"] = Field.NAME, 99
_KNOWN_HEADINGS["number"] = Field.NUMBER, _KNOWN_HEADINGS["filenumber"][1]


def guess_field(heading: str) -> Field | None:
    return _KNOWN_HEADINGS.get(_normalize_heading(heading), (None, 0))[0]


def guess_mapping(header: list[str]) -> ColumnMapping:
    """Map each field to its best column. List fields also take repeats: "Class 1", "Class 2"."""
    guesses = [_KNOWN_HEADINGS.get(_normalize_heading(heading)) for heading in header]
    mapping: ColumnMapping = [None] * len(header)
    for column, guess in enumerate(guesses):
        if guess and guess == min(other for other in guesses if other and other[0] == guess[0]):
            field = guess[0]
            if field in LIST_SEPARATORS or field not in mapping:
                mapping[column] = field
    return mapping


def remap_column(mapping: ColumnMapping, column: int, field: Field | None) -> ColumnMapping:
    """Return `mapping` with `column` set to `field`. A scalar field keeps only one column."""
    changed = [
        None if current_field is field and field not in LIST_SEPARATORS else current_field
        for current_field in mapping
    ]
    changed[column] = field
    return changed
