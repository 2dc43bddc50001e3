"""Cypher that brings a value of any type into a form that the client can read. `false` marks one that has none."""

ITEM = "STRING | INTEGER | FLOAT"
STRINGS = "LIST<STRING>"

_JOINABLE = ("|", ",", ";", "/")  # separators that no number holds and no JSON array starts with
_JOINED_ITEMS = 256  # joining takes quadratic time


def name(value: str) -> str:
    """A vertex or an item as text. 1.0 equals 1, so both are `1`."""
    whole = f"toIntegerOrNull({value})"
    return (
        f"CASE WHEN {value} IS :: STRING THEN {value} WHEN NOT {value} IS :: {ITEM} THEN false"
        f" WHEN {value} = {whole} THEN toString({whole}) ELSE toStringOrNull({value}) END"
    )


def transaction(value: str, separator: str) -> str:
    """One transaction, as a string to split or a list of strings. A null is an empty one."""
    return (
        f"CASE WHEN {value} IS :: STRING THEN coalesce({value}, '')"
        f" ELSE [_items IN [[] + {value}] | {packed('_items', separator)}][0] END"
    )


def packed(items: str, separator: str) -> str:
    """A list of items as one string where that is safe, since a string crosses the wire many times faster."""
    listed = f"[_x IN {items} | {name('_x')}]"
    if separator not in _JOINABLE:
        return listed
    safe = f"NOT _x CONTAINS '{separator}' OR _x IS :: INTEGER NOT NULL"
    joined = f"reduce(_s = '', _x IN {items} | CASE WHEN {safe} THEN _s + '{separator}' + _x END)"
    return f"coalesce(CASE WHEN size({items}) <= {_JOINED_ITEMS} THEN {joined} END, {listed})"
