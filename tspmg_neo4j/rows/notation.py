"""Reads a pattern as a table writes it, or as JSON."""

import json
import re
from typing import Any

from tspmg_neo4j.errors import TspmgError


def parse_pattern(text: str) -> Any:
    """Return the itemsets of a pattern. The question that takes them checks them."""
    if re.match(r'\s*\[\s*["\[]', text):
        try:
            return json.loads(text)
        except ValueError as fault:
            raise TspmgError(f"The pattern {text} is not valid JSON: {fault}.") from None
    itemsets = (re.sub(r"^\((.*)\)$", r"\1", part.strip()) for part in re.split("→|->", text))
    return [[item.strip() for item in itemset.split(",") if item.strip()] for itemset in itemsets]
