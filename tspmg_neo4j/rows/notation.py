"""Reads a pattern as a table writes it, or as JSON."""

import json
import re
from typing import Any

from tspmg_neo4j.errors import TspmgError, listed

_JSON = re.compile(r'\s*\[\s*["\[]')
_ARROW = re.compile("→|->")


def parse_pattern(text: str) -> Any:
    """Return the itemsets of a pattern. The question that takes them checks them."""
    if _JSON.match(text):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as fault:
            raise TspmgError(f"The pattern {listed([text])} is not valid JSON: {fault}.") from None
    if not text.strip():
        raise TspmgError('The pattern is empty. Write one such as "(a, b) -> (c)".')
    return [_items(part.strip()) for part in _ARROW.split(text)]


def _items(itemset: str) -> list[str]:
    if itemset.startswith("(") and itemset.endswith(")"):
        itemset = itemset[1:-1]
    return [item.strip() for item in itemset.split(",") if item.strip()]
