"""Parses the small part of Cypher that views take. Only what is rebuilt from the result reaches the server."""

import datetime
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import neo4j.time
from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args
from lark.exceptions import VisitError

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.routes import Condition, Element, Route, Step
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.errors import Option, Private, TooLargeError, TspmgError, did_you_mean

_GRAMMAR = r"""
path: node (relationship node)*
fragment: relationship (node relationship)* node?
relationship: [LEFT] "-" ["[" element "]"] "-" [RIGHT]
?node: "(" element ")"
element: [NAME] [names] [where]
names: ":" NAME ("|" ":"? NAME)*
where: _WHERE comparison (_AND comparison)*
comparison: property OPERATOR value | value OPERATOR property
property: NAME "." NAME
value: (STRING | NUMBER | PARAMETER | NAME) | NAME "(" (STRING | PARAMETER) ")"

LEFT: "<"
RIGHT: ">"
OPERATOR: /<>|<=|>=|[<>=]/
_WHERE.2: /WHERE(?=\s|`)/i
_AND.2: /AND\b/i
NAME: /[^\W\d]\w*|`([^`]|``)+`/
PARAMETER: /\$(\w+|`([^`]|``)+`)/
STRING: /'([^'\\]|\\.)*'|"([^"\\]|\\.)*"/s
NUMBER: /-?(\d+\.\d+|\.\d+|\d+)([eE][+-]?\d+)?/
%ignore /\s+/
"""
_EXPECTED = {
    **{"NAME": "a name", "OPERATOR": "a comparison", "_WHERE": "WHERE", "_AND": "AND", "$END": "the end"},
    **dict.fromkeys(("STRING", "NUMBER", "PARAMETER"), "a value"),
}
_FLIPPED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_ESCAPES = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", "'": "'", '"': '"', "\\": "\\"}
_FUNCTIONS = ("date", "datetime", "localdatetime")
_VALUE_TYPES = (str, int, float, datetime.date, neo4j.time.Date, neo4j.time.DateTime)
_CONTEXT = 24  # characters that an error shows on each side of its place


class _MisplacedError(Exception):
    """Its arguments are a token, and the words of what is wrong with it."""


def parse_path(text: str, parameters: Mapping[str, Any]) -> tuple[Element, Route]:
    """Return the first node of a path, and the route from there."""
    return _parse(text, "path", "path", parameters)


def parse_fragment(text: str, option: str, parameters: Mapping[str, Any]) -> Route:
    """Parse the value of `option`, which starts with a relationship and may end with one."""
    return _parse(text, "fragment", option, parameters)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["path", "fragment"])


def _parse(text: str, start: str, option: str, parameters: Mapping[str, Any]) -> Any:
    if len(text) > limits.MAX_PATH_CHARACTERS:
        raise TooLargeError(Option(option), f" has more than {limits.MAX_PATH_CHARACTERS:,} characters, the limit.")
    try:
        return _Builder(parameters).transform(_parser().parse(text, start))
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        place = len(text) if ended else error.pos_in_stream or 0
        fault = [_expected(error)]
        if text[place : place + 1] in ("*", "{", "&", "!", ",") or re.match(r"(?i)(or|not|in|is)\b", text[place:]):
            fault += [" A view takes labels, types and comparisons joined by AND. All else needs your own Cypher."]
    except VisitError as error:
        if not isinstance(error.orig_exc, _MisplacedError):
            raise error.orig_exc from None
        token, *fault = error.orig_exc.args
        place = token.start_pos
    shown = Private(f" of {_around(text, place)} ")
    raise TspmgError("In ", Option(option), f", at character {place + 1}", shown, ": ", *fault)


def _around(text: str, place: int) -> str:
    """Show a place in a text, on one line."""
    before = text[:place]
    after = text[place:]
    if len(before) > _CONTEXT:
        before = "…" + before[-_CONTEXT:]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT] + "…"
    return " ".join(f"{before}▶{after}".split())


def _expected(error: Any) -> str:
    words = {
        _EXPECTED.get(name) or f'"{_parser().get_terminal(name).pattern.value}"'
        for name in error.interactive_parser.accepts()
    }
    return f"expected {' or '.join(sorted(words))}."


def _name(token: Token) -> str:
    text = token.removeprefix("$")
    name = text[1:-1].replace("``", "`") if text[0] == "`" else str(text)
    try:
        quote(name)
    except TspmgError as error:
        raise _MisplacedError(token, *error.args) from None
    return name


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Has a method for each rule of the grammar."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        super().__init__()
        self._parameters = parameters
        self._variables: set[str] = set()

    def path(self, first: Element, *parts: Any) -> tuple[Element, Route]:
        return first, self.fragment(*parts)

    def fragment(self, *parts: Any) -> Route:
        nodes = [*parts[1::2], Element()]
        return tuple(step._replace(node=node) for step, node in zip(parts[::2], nodes, strict=False))

    def relationship(self, left: Token | None, element: Element | None, right: Token | None) -> Step:
        if bool(left) == bool(right):
            return Step(element or Element(), "UNDIRECTED")
        return Step(element or Element(), "REVERSE" if left else "NATURAL")

    def element(self, token: Token | None, names: tuple[str, ...] | None, where: Any) -> Element:
        variable = _name(token) if token else ""
        if token and variable in self._variables:
            raise _MisplacedError(token, f'the variable "{variable}" is used twice.')
        self._variables.add(variable)
        for owner, _ in where or ():
            if _name(owner) != variable:
                raise _MisplacedError(owner, "a WHERE may name only the variable that stands in the same brackets.")
        return Element(names or (), tuple(condition for _, condition in where or ()), variable)

    def names(self, *tokens: Token) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(_name, tokens)))

    def where(self, *comparisons: Any) -> Any:
        return comparisons

    def comparison(self, one: Any, operator: Token, other: Any) -> tuple[Token, Condition]:
        sign = str(operator)
        if isinstance(one, dict):  # the value stands first
            one, other = other, one
            sign = _FLIPPED.get(sign, sign)
        owner, name = one
        return owner, Condition(name, sign, **other)

    def property(self, owner: Token, name: Token) -> tuple[Token, str]:
        return owner, _name(name)

    def value(self, *tokens: Token) -> dict[str, Any]:
        token = tokens[-1]
        function = tokens[0].lower() if len(tokens) > 1 else ""
        if function and function not in _FUNCTIONS:
            raise _MisplacedError(tokens[0], f"the only functions are {', '.join(_FUNCTIONS)}.")
        value = self._literal(token)
        if not isinstance(value, _VALUE_TYPES) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
            raise _MisplacedError(token, "a value must be text, a number of at most 64 bits, true, false or a time.")
        written = f"{function}({token})" if function else str(token)
        parameter = _name(token) if token.type == "PARAMETER" else ""
        return {"function": function, "value": value, "written": written, "parameter": parameter}

    def _literal(self, token: Token) -> Any:
        if token.type == "PARAMETER":
            name = _name(token)
            if name not in self._parameters:
                near = did_you_mean(name, self._parameters)
                raise _MisplacedError(token, f'"{name}" has no value in ', Option("parameters"), f".{near}")
            return self._parameters[name]
        if token.type == "NUMBER":
            return int(token) if token.lstrip("-").isdecimal() and len(token) < 99 else float(token)
        if token.type == "NAME":
            if token.lower() not in ("true", "false"):
                raise _MisplacedError(token, "expected a value. Text stands in quotes, and a parameter starts with $.")
            return token.lower() == "true"
        try:
            text = re.sub(r"(?s)\\u([0-9a-fA-F]{4})|\\(.)", _unescaped, token[1:-1])
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except (KeyError, UnicodeError):
            raise _MisplacedError(token, "a backslash in this text stands for no character. Write it twice.") from None


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _ESCAPES[escape[2]]
