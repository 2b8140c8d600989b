"""Normalisation of an office's status text to live, pending or dead."""

import re
from enum import StrEnum

from tmviewer.register.values import fold_text, strip_accents


class Status(StrEnum):
    LIVE = "live"
    PENDING = "pending"
    DEAD = "dead"


_PENDING_WORDS = (
    r"\b(?:pending|filed|applied|application|examin|publish|publication|advertis|oppos|suspend"
    r"|allow|accept|received|non ?final|provisional|office action|appeal|angemeldet|anmeldung"
    r"|anhangig|depose|demande|en cours|solicit|tramit|domanda)|[审審]查|審査|申[请請]|出願|출원"
)
_REGISTERED_WORDS = (
    r"\b(?:regist(?:ered|ration)|renew|protect|granted|active\b|valid\b|in force|eingetragen"
    r"|enregistre|en vigueur|registrad|registrat|vigente|en vigor)|注册|註冊|登録|有效|등록"
)
_DEAD_WORDS = (
    r"\b(?:expired|cancell?ed|abandon|withdr[ae]wn|refused|rejected|lapsed|surrendered|revoked"
    r"|invalid(?:ated)?\b|removed|ended|terminated|ceased|inactive|annulled|geloscht|abgelaufen"
    r"|zuruckge|expiree?\b|retiree?\b|rejetee?\b|radiee?\b|caducad|denegad|anulad|scadut"
    r"|not (?:in force|renewed|protected|valid|active)|no longer)"
    r"|[无無失]效|撤[销銷回]|[注註][销銷]|消滅|抹消|소멸"
)
# The first match decides. A text that may mean either counts as not dead, which hides no conflict.
_RULES = [
    (re.compile(pattern), status)
    for pattern, status in (
        (r"^dead\b|\bdead$|\bnot live\b", Status.DEAD),
        (r"^pending\b(?! (?:renew|cancel|invalid|revoc|remov))", Status.PENDING),
        (rf"^(?=.*\blive\b)(?!.*\b(?:registered|renewed)\b).*(?:{_PENDING_WORDS})", Status.PENDING),
        (r"\blive\b|\bgrace\b|\brestor|\bpart(?:ial)?ly\b|\bin part\b", Status.LIVE),
        (r"\b(?:renewal|cancell?ation|invalidity|revocation|surrender) pending", Status.LIVE),
        (r"\bpending (?:renew|cancel|invalid|revoc|remov)", Status.LIVE),
        (r"\b(?:appeal|reviv|reinstat|provisional|non ?final)", Status.PENDING),
        (_DEAD_WORDS, Status.DEAD),
        (r"\b(?:not (?:yet )?|un)registered", None),
        (r"\b(?:registered|renewed)\b", Status.LIVE),
        (r"\bpending\b|\bapplication\b|申[请請]", Status.PENDING),
        (_REGISTERED_WORDS, Status.LIVE),
        (_PENDING_WORDS, Status.PENDING),
    )
]


def normalize_status(text: str) -> Status | None:
    """Return the status that an office's `text` means, or None if no rule recognises it."""
    words = _split_words(text)
    return next((status for pattern, status in _RULES if pattern.search(words)), None)


def list_status_terms(cell: str) -> list[str]:
    """Return the filter terms of `cell`: its full text, its parts and its normalised status."""
    full_text = fold_text(cell).rstrip(".")
    parts = (part.strip() for part in re.split(r"[/,;|()]| [-–] ", full_text))
    status = normalize_status(cell)
    # The USPTO calls an application "Live/Pending", and both filters select it.
    is_called_live = status is Status.PENDING and "live" in _split_words(cell).split()
    terms = [full_text, *parts, status and status.value, is_called_live and Status.LIVE.value]
    return list(dict.fromkeys(term for term in terms if term))


def format_status(text: str) -> str:
    """Return the office's `text`, with its normalised status unless the text starts with that."""
    status = normalize_status(text)
    return f"{text} ({status})" if status and not fold_text(text).startswith(status) else text


def _split_words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", strip_accents(fold_text(text))).strip()
