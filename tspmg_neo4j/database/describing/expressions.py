"""Cypher that brings a value of any type into a form that the client can read. `false` marks one that has none."""

from collections.abc import Callable, Sequence

NUMBER = "INTEGER | FLOAT"
ITEM = f"STRING | {NUMBER}"
STRINGS = "LIST<STRING>"
TEMPORAL = "DATE | ZONED DATETIME | LOCAL DATETIME"
BETWEEN_STRINGS = "\x1e"

_JOINABLE = ("|", ",", ";", "/")  # separators that no number holds and no JSON array starts with
_JOINED_ITEMS = 256  # joining takes quadratic time
_JOINED_STRINGS = 64
_LARGEST = "1.7976931348623157e308"  # of all floats


def with_lists(types: str) -> str:
    """Widen a union of types by lists of each."""
    return " | ".join([types, *(f"LIST<{one}>" for one in types.split(" | "))])


def name(value: str, types: str = ITEM) -> str:
    """A vertex or an item as text. 1.0 equals 1, so both are `1`. NaN is no name."""
    whole = f"toIntegerOrNull({value})"
    return (
        f"CASE WHEN {value} IS :: STRING THEN {value} WHEN NOT {value} IS :: {types} THEN false"
        f" WHEN {value} = {whole} THEN toString({whole}) WHEN {value} = {value} THEN toStringOrNull({value})"
        " ELSE '' END"
    )


def band(value: str, bounds: Sequence[float]) -> str:
    """The number of `bounds` that a number reaches, as text."""
    below = "".join(f" WHEN {value} < {bound!r} THEN '{at}'" for at, bound in enumerate(bounds))
    return (
        f"CASE WHEN NOT {value} IS :: {NUMBER} THEN false WHEN {value} IS NULL OR {value} <> {value} THEN ''"
        f"{below} ELSE '{len(bounds)}' END"
    )


def transaction(value: str, separator: str, types: str = ITEM) -> str:
    """One transaction, as a string to split or a list of strings. A null is an empty one."""
    return (
        f"CASE WHEN {value} IS :: STRING THEN coalesce({value}, '')"
        f" ELSE {packed(f'[] + {value}', separator, types)} END"
    )


def packed(items: str, separator: str, types: str = ITEM) -> str:
    """A list of items as one string where that is safe, since a string crosses the wire many times faster."""
    if separator not in _JOINABLE:
        return each(items, lambda item: name(item, types))
    safe = f"NOT _x CONTAINS '{separator}' OR _x IS :: INTEGER NOT NULL"
    joined = f"reduce(_s = '', _x IN _items | CASE WHEN {safe} THEN _s + '{separator}' + _x END)"
    listed = each("_items", lambda item: name(item, types))
    return f"[_items IN [{items}] | coalesce(CASE WHEN size(_items) <= {_JOINED_ITEMS} THEN {joined} END, {listed})][0]"


def strings(value: str) -> str:
    """A list of strings that is not empty, joined by `BETWEEN_STRINGS` where that is safe."""
    between = f"'\\u{ord(BETWEEN_STRINGS):04x}'"
    return (
        f"[_all IN [{value}] | CASE WHEN NOT _all IS :: {STRINGS} THEN false"
        f" WHEN size(_all) > {_JOINED_STRINGS} OR any(_x IN _all WHERE _x CONTAINS {between}) THEN _all"
        f" ELSE reduce(_s = _all[0], _x IN _all[1..] | _s + {between} + _x) END][0]"
    )


def time(value: str) -> str:
    """A date or date-time as microseconds since 1970 in UTC. Text and numbers stay text, and a null is `''`."""
    zoned = "CASE WHEN _v IS :: ZONED DATETIME THEN _v ELSE datetime({datetime: _v, timezone: 'UTC'}) END"
    return (  # the map hides the value's type, or the server would refuse the branches that are for other types
        f"[_v IN [{{v: {value}}}.v] | CASE WHEN _v IS NULL THEN '' WHEN NOT _v IS :: {TEMPORAL} THEN {name('_v')}"
        " WHEN NOT 0 < _v.year < 10000 THEN toString(_v)"
        " WHEN _v IS :: DATE THEN datetime({date: _v, timezone: 'UTC'}).epochSeconds * 1000000"
        f" ELSE ({zoned}).epochMillis * 1000 + _v.microsecond % 1000 END][0]"
    )


def weight(value: str) -> str:
    """A weight as a float, or -1 for anything but a finite number from 0 up."""
    return (
        f"CASE WHEN {value} IS :: {NUMBER} AND {value} >= 0 AND {value} <= {_LARGEST}"
        f" THEN toFloatOrNull({value}) ELSE -1.0 END"
    )


def shown(value: str) -> str:
    """Any value as text: its type if it has no other, and `''` for a null."""
    return (  # the map hides the value's type, or the server would refuse to convert a list
        f"CASE WHEN {value} IS NULL THEN '' ELSE coalesce(toStringOrNull({{v: {value}}}.v), valueType({value})) END"
    )


def one_or_each(value: str, convert: Callable[[str], str]) -> str:
    """Convert a value, or each entry if it is a list. A list of strings is left as it is."""
    return (
        f"CASE WHEN {value} IS :: {STRINGS} NOT NULL THEN {value}"
        f" WHEN {value} IS :: LIST<ANY> NOT NULL THEN {each(value, convert)} ELSE {convert(value)} END"
    )


def each(values: str, convert: Callable[[str], str]) -> str:
    return f"[_x IN {values} | {convert('_x')}]"
