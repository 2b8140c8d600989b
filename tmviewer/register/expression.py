"""The find bar's query syntax: wildcards, quoted phrases, AND, OR, NOT and parentheses.

    expression  = conjunction {"OR" conjunction}
    conjunction = operand {"AND" operand | operand}
    operand     = "NOT" operand | "(" expression ")" | quoted phrase | word {word}

Operators are in upper case. Text that does not follow this grammar, such as "AND 1", is searched
for as it is, so that the bar works while an expression is being typed.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tmviewer.runtime.arrays import FloatArray

NO_MATCH = -1.0
# Limits the parser's recursion.
MAX_TOKENS = 200

_QUOTES = '"“”„'
_TOKEN = re.compile(f"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]?|[()]|[^\\s(){_QUOTES}]+")
_OPERATORS = frozenset({"AND", "OR", "NOT"})


@dataclass(frozen=True)
class Phrase:
    text: str
    is_quoted: bool = False

    @property
    def has_wildcards(self) -> bool:
        return not self.is_quoted and ("*" in self.text or "?" in self.text)


@dataclass(frozen=True)
class Operation:
    operator: str
    operands: tuple[Expression, ...]


type Expression = Phrase | Operation


class _SyntaxError(Exception):
    pass


def parse_expression(text: str) -> Expression:
    """Parse `text`. Without an operator or a quote, parentheses are ordinary characters."""
    tokens = _TOKEN.findall(text)
    has_syntax = any(token in _OPERATORS or token[0] in _QUOTES for token in tokens)
    if not has_syntax or len(tokens) > MAX_TOKENS:
        return Phrase(text)
    tokens.reverse()
    try:
        expression = _parse_disjunction(tokens)
    except _SyntaxError:
        return Phrase(text)
    return Phrase(text) if tokens else expression


def evaluate_expression(
    expression: Expression, score_phrase: Callable[[Phrase], FloatArray]
) -> FloatArray:
    """Combine the scores of the phrases, which are in [0, 1] or `NO_MATCH`."""
    if isinstance(expression, Phrase):
        return score_phrase(expression)
    scores = np.array([evaluate_expression(each, score_phrase) for each in expression.operands])
    if expression.operator == "NOT":
        return np.where(scores[0] == NO_MATCH, 0.0, NO_MATCH)
    best = scores.max(axis=0)
    if expression.operator == "AND":
        best[(scores == NO_MATCH).any(axis=0)] = NO_MATCH
    return np.asarray(best)


def _parse_disjunction(stack: list[str]) -> Expression:
    operands = [_parse_conjunction(stack)]
    while _accept_token(stack, "OR"):
        operands.append(_parse_conjunction(stack))
    return Operation("OR", tuple(operands)) if len(operands) > 1 else operands[0]


def _parse_conjunction(stack: list[str]) -> Expression:
    operands = [_parse_operand(stack)]
    while stack and stack[-1] not in ("OR", ")"):
        _accept_token(stack, "AND")
        operands.append(_parse_operand(stack))
    return Operation("AND", tuple(operands)) if len(operands) > 1 else operands[0]


def _parse_operand(stack: list[str]) -> Expression:
    if _accept_token(stack, "NOT"):
        return Operation("NOT", (_parse_operand(stack),))
    if _accept_token(stack, "("):
        expression = _parse_disjunction(stack)
        _accept_token(stack, ")")
        return expression
    if stack and stack[-1][0] in _QUOTES:
        return Phrase(stack.pop().strip(_QUOTES), is_quoted=True)
    words = []
    while stack and stack[-1] not in _OPERATORS and stack[-1][0] not in f"(){_QUOTES}":
        words.append(stack.pop())
    if not words:
        raise _SyntaxError
    return Phrase(" ".join(words))


def _accept_token(stack: list[str], token: str) -> bool:
    """Pop `token` if it is the next one, and return whether it was."""
    is_next = bool(stack) and stack[-1] == token
    if is_next:
        stack.pop()
    return is_next
