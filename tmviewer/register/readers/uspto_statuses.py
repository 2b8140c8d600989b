"""The text of the USPTO's numeric status codes."""

# The first entry that contains a code applies. An application that is refused or opposed is still
# pending: the USPTO assigns an abandonment code when it ends.
_DESCRIPTIONS = (
    ("Live/Registered and renewed", [800]),
    ("Live/Registered, challenged", [790]),
    ("Live/Registered", [624, 625, *range(700, 710), 717, 739, 740, 778, 780]),
    ("Dead/Abandoned", [*range(600, 610), 614, 618, 622]),
    ("Dead/Cancelled", [401, 402, 404, 405, 406, 626, *range(710, 715), 716]),
    ("Dead/Expired", [900]),
    ("Pending/New application", [630, 631, 632, 638]),
    ("Pending/Suspended", range(650, 655)),
    ("Pending/Published", [686]),
    ("Pending/Allowed", [688, *range(718, 739)]),
    ("Pending/On appeal", [*range(760, 765), 804]),
    ("Pending/Opposed", [774, 801, 802]),
    ("Pending/Examination", [*range(640, 695), *range(744, 758), *range(806, 826)]),
    ("Pending", [400, 403, 612, 616, 620, 715, *range(765, 780), 794, 803, 973]),
)
_DESCRIPTIONS_BY_CODE = {
    str(code): description for description, codes in reversed(_DESCRIPTIONS) for code in codes
}


def describe_uspto_status(code: str, office_text: str = "") -> str:
    """Return the description of `code`, with the first sentence of `office_text` or the code."""
    detail = office_text.partition(". ")[0].removesuffix(".") or code
    description = _DESCRIPTIONS_BY_CODE.get(code)
    return f"{description} ({detail})" if description else detail
