"""A call of a public function as data, so that it can be made, remembered, and written as Python or as Cypher."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from os import PathLike, fspath
from typing import Any

from pydantic.alias_generators import to_camel

from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.explorer.address import Span
from tspmg_neo4j.report.wording import visible

MadeBy = tuple[str, Mapping[str, Any]]  # a method of `Database`, and its keyword arguments


@dataclass(frozen=True)
class Call:
    """`tspmg.function(graph, **arguments)`, on the graph grouped by `themes` and cut to `span` at the position `at`."""

    function: str
    arguments: tuple[tuple[str, Any], ...]
    span: Span
    at: int
    themes: Call | None = None

    @property
    def between(self) -> tuple[str | None, str | None, int] | None:
        """The arguments of `Graph.between`, if the graph is cut."""
        if not any(self.span):
            return None
        since, until = (None if day is None else day.isoformat() for day in self.span)
        return since, until, self.at

    def python(self, graph_source: str) -> str:
        """Write a program. `graph_source` holds the lines that make `graph`."""
        lines = ["import tspmg_neo4j as tspmg", "", graph_source]
        if self.themes:
            lines.append(f"themes = {self.themes._expression()}")
        lines += [f"result = {self._expression()}", "print(result)"]
        return "\n".join(lines)

    def _expression(self) -> str:
        graph = "graph.grouped(themes)" if self.themes else "graph"
        if self.between:
            graph += ".between({!r}, {!r}, at={!r})".format(*self.between)
        return python_call(f"tspmg.{self.function}", dict(self.arguments), graph)

    def cypher(self, made_by: MadeBy | None) -> str:
        """Write the `CALL`, or raise the reason why there is none."""
        if made_by is None or made_by[0] == "cypher_view":
            raise TspmgError("A CALL needs a graph that is described by labels or by a path in Neo4j.")
        if self.themes:
            raise TspmgError("A CALL cannot group items into themes.")
        keys = _camel_case(made_by[1])
        if "positions" in keys:
            keys["positions"] = {name: _camel_case(own) for name, own in keys["positions"].items()}
        if self.between:
            keys |= _camel_case(dict(zip(("since", "until", "at"), self.between, strict=True)))
        keys |= _camel_case(dict(self.arguments))
        entries = ",\n".join(f"  {key}: {_literal(value)}" for key, value in keys.items())
        return f"CALL tspmg.{self.function}({{\n{entries}\n}})\nYIELD rank, text, frequency, lift, details"


def python_call(function: str, keywords: Mapping[str, Any], *leading: str) -> str:
    """Write a call, on one line if it is short."""
    arguments = [*leading, *(f"{name}={_plain(value)!r}" for name, value in keywords.items())]
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= 44:
        return line
    return "\n".join([f"{function}(", *(f"    {argument}," for argument in arguments), ")"])


def view_source(made_by: MadeBy) -> str:
    method, options = made_by
    return f"db = tspmg.connect()\ngraph = {python_call(f'db.{method}', options)}.project()"


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(one) for key, one in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(one) for one in value]
    return fspath(value) if isinstance(value, PathLike) else value


def _camel_case(options: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(options.get("synonyms"), str | PathLike):
        raise TspmgError("A CALL cannot name a file, as this view does.")
    return {to_camel(name): value for name, value in options.items() if value is not None}


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_key(key)}: {_literal(one)}" for key, one in value.items()) + "}"
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if isinstance(value, str):
        return "'" + visible(value.replace("\\", "\\\\").replace("'", "\\'")) + "'"
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if type(value) is date:
        return f"date('{value}')"
    raise TspmgError(f"This view has a {type(value).__name__} among its options, which a CALL takes as a parameter.")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z]\w*", key, re.ASCII) else quote(key)
