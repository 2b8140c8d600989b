"""Decoding and cleaning of text."""

__lazy_modules__ = ["charset_normalizer"]

import re
import unicodedata
from pathlib import Path

import charset_normalizer

from tmviewer.runtime.errors import UserError

# Unicode, and the Windows code pages in which spreadsheets save text.
ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16 LE",
    "utf_16_be": "UTF-16 BE",
    "utf_32": "UTF-32",
    "cp1252": "Windows-1252 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp874": "Windows-874 (Thai)",
    "cp950": "Big5 (Traditional Chinese)",
    "gb18030": "GB 18030 (Simplified Chinese)",
    "cp932": "Shift JIS (Japanese)",
    "cp949": "EUC-KR (Korean)",
}
# Names are little evidence of a language, so the commonest code page gets this much coherence.
_CP1252_PRIOR = 0.05

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]")


def decode_text(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text of `data` and its encoding, which is detected if `encoding` is None."""
    if encoding is None:
        matches = charset_normalizer.from_bytes(data, cp_isolation=list(ENCODINGS), threshold=10)
        if not matches:
            raise UserError("its text encoding is unknown; name it, or save the file as UTF-8")
        encoding = min(matches, key=_rank_match).encoding
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"line {line} is not {encoding} text") from error
    except (LookupError, UnicodeError) as error:
        raise UserError(f"“{encoding}” is not the name of a text encoding") from error


def _rank_match(match: charset_normalizer.CharsetMatch) -> tuple[bool, float, float]:
    """Rank as charset-normalizer does, except that valid UTF-8 is never read as anything else."""
    prior = _CP1252_PRIOR if match.encoding == "cp1252" else 0
    return match.encoding != "utf_8", round(match.chaos, 2), -match.coherence - prior


def read_text(path: Path) -> str:
    """Return the text of `path`, with every line ending as a line feed."""
    return re.sub(r"\r\n?", "\n", decode_text(path.read_bytes())[0])


def clean_text(text: str) -> str:
    """Trim `text`, remove its control characters and normalise it to NFC."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\xa0", " ")
    return text.strip()
