"""Resolve the CSS functions of an SVG file that resvg would render as black or as nothing."""

import re
from collections import defaultdict
from xml.etree import ElementTree

from tmviewer.runtime.errors import UnreadableImageError

# A function's argument, which may contain one level of parentheses, as rgb(0, 0, 0) does.
_ARGUMENT = r"(?:[^(),]|\([^()]*\))*"
_VARIABLE = re.compile(rf"\bvar\(\s*(--[\w-]+)\s*(?:,((?:{_ARGUMENT},)*{_ARGUMENT}))?\)")
_LIGHT_DARK = re.compile(rf"\blight-dark\(({_ARGUMENT}),{_ARGUMENT}\)")
_DEFINITION = re.compile(r"(?<![\w-])(--[\w-]+)\s*:\s*([^;{}]*)")
_DARK_SCHEME_RULE = re.compile(
    r"@media[^{]{0,200}scheme\s*:\s*dark[^{]*\{(?:[^{}]*\{[^{}]*\})*\s*\}"
)
_UNSUPPORTED_PAINT = re.compile(
    r"(?:fill|stroke|color)\s*:\s*(var|light-dark|color-mix|color|(?:ok)?l(?:ab|ch)|hwb)\("
)
_PAINT_ATTRIBUTES = ("fill", "stroke", "color", "stop-color")
_MAX_NESTING_DEPTH = 4
# Bounds the growth of variables that refer to each other.
_MAX_VALUE_LENGTH = 200


def resolve_css_functions(root: ElementTree.Element) -> None:
    """Replace var() and light-dark() in `root` by their light-scheme values, in place."""
    sheets = root.findall(".//{*}style") + root.findall(".//style")
    texts = [sheet.text or "" for sheet in sheets] + [e.get("style", "") for e in root.iter()]
    definitions: defaultdict[str, set[str]] = defaultdict(set)
    for text in texts:
        for name, value in _DEFINITION.findall(_DARK_SCHEME_RULE.sub("", text)):
            definitions[name].add(value.strip())
    for sheet in set(sheets):
        sheet.text = _resolve_text(_DARK_SCHEME_RULE.sub("", sheet.text or ""), definitions)
    for element in root.iter():
        for key, value in element.items():
            if "(" in value and not key.endswith("href"):
                prefix = f"{key}:" if key in _PAINT_ATTRIBUTES else ""
                element.set(key, _resolve_text(prefix + value, definitions).removeprefix(prefix))


def _resolve_text(text: str, definitions: defaultdict[str, set[str]]) -> str:
    def resolve_variable(match: re.Match[str]) -> str:
        values = definitions[match[1]] or {match[2] or "inherit"}
        value = min(values).strip()
        if len(values) > 1 or len(value) > _MAX_VALUE_LENGTH:
            raise _create_css_error(f"variable {match[1]} has no single short value")
        return value

    for _ in range(_MAX_NESTING_DEPTH):
        text = _LIGHT_DARK.sub(lambda m: m[1].strip(), _VARIABLE.sub(resolve_variable, text))
    if match := _UNSUPPORTED_PAINT.search(text):
        raise _create_css_error(f"function {match[1]}() is not read")
    return text


def _create_css_error(cause: str) -> UnreadableImageError:
    return UnreadableImageError(f"its CSS {cause}; save it as PNG, or as SVG with plain colours")
