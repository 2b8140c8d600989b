"""The WIPO equivalents of the codes that the EUIPO adds to the Vienna Classification."""

# WIPO numbers no division or section from here on.
FIRST_OFFICE_NUMBER = 90

_ELLIPSE, _ELLIPSE_DIVISION, _ALPHABET_DIVISION = "26.1.2", "26.99", "27.99"
_EQUIVALENTS = {
    "1.1.99": ("1.1.10",),
    "2.1.93": ("2.1.23",),
    "2.1.94": ("2.1.23",),
    "2.1.95": ("2.1.23",),
    "2.1.97": ("2.1.1", "2.1.23"),
    "2.1.98": ("2.1.1", "2.1.16"),
    "2.1.99": ("2.1.23",),
    "3.7.98": ("3.7.24",),
    "3.7.99": ("3.7.19",),
    "7.1.99": ("7.1.1",),
    "21.3.97": ("21.3.1",),
    "21.3.98": ("21.3.1",),
    "21.3.99": ("21.3.1",),
    "24.1.99": ("24.1.18", "24.1.19"),
    "26.1.96": ("26.1.6",),
    "26.1.97": ("26.1.6",),
    "26.1.98": ("26.1.6",),
    "26.11.97": ("26.11.12",),
    "26.11.98": ("26.11.3",),
    "26.11.99": ("26.11.3",),
    "26.15.97": ("26.15.1",),
    "26.15.98": ("26.15.1",),
    "26.15.99": ("26.15.1",),
    "26.99.7": (_ELLIPSE, "26.1.9"),
    "26.99.8": (_ELLIPSE, "26.1.9"),
    "29.1.95": ("29.1.6",),
    "29.1.96": ("29.1.6",),
    "29.1.97": ("29.1.2",),
    "29.1.98": ("29.1.1",),
    "29.1.99": ("29.1.1",),
}


def get_wipo_equivalents(code: str) -> tuple[str, ...]:
    """Return the WIPO codes that an office's own `code` stands for; () for a WIPO code.

    An office's section without a known equivalent stands for its division, section unstated.
    """
    if code in _EQUIVALENTS:
        return _EQUIVALENTS[code]
    category, division, *section = code.split(".")
    parent = f"{category}.{division}"
    has_office_section = bool(section) and int(section[0]) >= FIRST_OFFICE_NUMBER
    if parent == _ELLIPSE_DIVISION:  # Its sections are numbered like those of circles.
        return _ELLIPSE, (f"26.1.{section[0]}" if section and not has_office_section else "26.1")
    if parent == _ALPHABET_DIVISION:
        return "27.5.1", "27.5.21", "27.5"
    return (parent,) if has_office_section else ()
