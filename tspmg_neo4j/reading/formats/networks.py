"""A file that holds a network, as a table of its edges, or of its nodes with their attributes and targets."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.reading.formats.network_parsers import Network, ParsedEdge, parse_network
from tspmg_neo4j.reading.formats.table import ColumnRequest, Table, fold
from tspmg_neo4j.reading.options import FileOptions
from tspmg_neo4j.reading.validation import GO_ON

Columns = dict[str, Any]  # name → cells
_MATRIX_BANNER = r"(?i)\s*%+ ?MatrixMarket"  # the Network Repository writes only one %
_STARTS = {
    "GraphML": r"\s*(<(?s:.*))?<graphml\b",
    "GEXF": r"\s*(<(?s:.*))?<gexf\b",
    "GML": r"((Creator|Version|#).*\n|\s)*+graph\s*\[",
    "Pajek": r"(?i)(%.*\n|\s)*+\*(network|vertices)\b",
    "Matrix Market": _MATRIX_BANNER,
}


def network_format(head: str) -> str | None:
    return next((kind for kind, start in _STARTS.items() if re.match(start, head)), None)


def network_table(label: str, kind: str, text: str, request: ColumnRequest, options: FileOptions) -> Table:
    try:
        if kind == "Matrix Market":
            return _matrix_table(label, text, request, options)
        network = parse_network(label, kind, text)
    except TspmgError:
        raise
    except Exception as error:  # these parsers raise whatever a damaged file makes them stumble over
        reason = " ".join(str(error).split()).rstrip(".")
        if isinstance(error, KeyError):
            reason = f"it has a type or a key that is not known, {reason}"
        raise TspmgError(f"Cannot read {label} as {kind}: {reason}.") from error

    attributes = _columns_of(list(network.nodes.values()))
    names = _names(label, network, attributes, options.vertex_column)
    links = _directed(network.links, options)
    edges = {
        options.source_column: [names[link.source] for link in links],
        options.target_column: [names[link.target] for link in links],
    }
    edges |= _weights(links, options.weight_column or "weight", network.default_weight)
    if request.vertices is not None:
        return _table_of(label, edges)
    nodes = {options.vertex_column: list(names.values())}
    if request.own_targets:
        nodes |= _by_source(edges, list(names.values()), options.source_column)
    taken = set(map(fold, nodes))
    return _table_of(label, nodes | {key: cells for key, cells in attributes.items() if fold(key) not in taken})


def _table_of(label: str, columns: Columns) -> Table:
    cells = list(columns.values())

    def read(places: list[int]) -> Iterator[list[Any]]:
        yield [cells[place] for place in places]

    return Table(label, list(columns), read)


def _columns_of(records: list[dict[str, Any]]) -> Columns:
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _names(label: str, network: Network, attributes: Columns, vertex_column: str) -> dict[Any, str]:
    """Name each node by the attribute `vertex_column`, or else by its id."""
    naming = next((key for key in attributes if fold(key) == fold(vertex_column)), None)
    names = attributes[naming] if naming else list(network.nodes)
    if None in names or len(set(map(str, names))) < len(names):
        raise TspmgError(
            f'"{naming or "id"}" does not tell the nodes of {label} apart. Choose another ',
            Option("vertex_column"),
            ".",
        )
    return dict(zip(network.nodes, map(str, names), strict=True))


def _directed(links: list[ParsedEdge], options: FileOptions) -> list[ParsedEdge]:
    """Add the reverse of each undirected link, unless all edges are about to be read both ways."""
    if options.orientation == "UNDIRECTED":
        return links
    to_turn = [link for link in links if link.both_ways and link.source != link.target]
    return links + [link._replace(source=link.target, target=link.source) for link in to_turn]


def _weights(links: list[ParsedEdge], name: str, default: float | None) -> Columns:
    """Return the attribute `name` of the links as a column, if any has it."""
    key = next((key for link in links for key in link.attributes if fold(key) == fold(name)), None)
    if key is None:
        return {}
    missing = default if key == "weight" else None
    return {key: [link.attributes.get(key, missing) for link in links]}


def _by_source(edges: Columns, names: list[str], source_column: str) -> Columns:
    """Turn each column of the edges into one with a list for each node."""
    rows: dict[str, list[int]] = {name: [] for name in names}
    for row, source in enumerate(edges[source_column]):
        rows[source].append(row)
    lists = {key: [[cells[row] for row in own] for own in rows.values()] for key, cells in edges.items()}
    return lists | {source_column: names}


def _matrix_table(label: str, text: str, request: ColumnRequest, options: FileOptions) -> Table:
    from scipy import io as matrices
    from scipy import sparse

    if request.vertices is None:
        raise TspmgError(f"{label} is a matrix, which holds edges only. Give the transactions in another file.")
    data = re.sub(_MATRIX_BANNER, "%%MatrixMarket", text, count=1).encode()
    rows, columns, _, _, values, symmetry = matrices.mminfo(io.BytesIO(data))
    matrix = sparse.coo_array(matrices.mmread(io.BytesIO(data), spmatrix=False))
    if options.check_input and pc.index(request.vertices, "0").as_py() >= 0:
        raise TspmgError(
            f"The rows of {label} are numbered from 1, but the transactions have a vertex 0. Add 1 to their names.",
            *GO_ON,
        )
    sources, targets = matrix.coords
    is_edge = matrix.data != 0
    if symmetry != "general" and options.orientation == "UNDIRECTED":
        is_edge &= sources >= targets
    edges = {
        options.source_column: pa.array(sources[is_edge] + 1),
        options.target_column: pa.array(targets[is_edge] + 1),
    }
    if values in ("real", "integer"):
        edges["weight"] = pa.array(matrix.data[is_edge])
    return replace(_table_of(label, edges), is_two_mode=rows != columns)
