"""Data that is already in Python, as tables: pandas frames, Arrow tables and NetworkX graphs."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean, listed
from tspmg_neo4j.graph.codec import encode
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.edges import Edges
from tspmg_neo4j.graph.hierarchy import without_ancestors
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.reading.formats.arrow_cells import is_collection
from tspmg_neo4j.reading.formats.table import Table

# What a frame from `frames_of` remembers, in its `attrs`.
_POSITION = "tspmg_position"
_WEIGHTED = "tspmg_weighted"
_BROADER = "tspmg_broader"


def frame_table(frame: Any, label: str) -> Table:
    """Wrap a pandas frame, whose named index counts as a column, or anything that `pyarrow.table` takes."""
    if isinstance(frame, Mapping):
        series = {name: pd.Series(values, dtype=object) for name, values in frame.items()}
        if len(set(map(len, series.values()))) > 1:
            raise TspmgError(f"The columns of {label} differ in length.")
        frame = pd.DataFrame(series)
    if isinstance(frame, pd.DataFrame):
        levels: list[Any] = [name for name in frame.index.names if name is not None and name not in frame.columns]
        columns = [*(values for _, values in frame.items()), *map(frame.index.get_level_values, levels)]
        names = [*frame.columns, *levels]
    else:
        try:
            frame = pa.table(frame)
        except (TypeError, ValueError) as error:
            raise TspmgError(
                f"Give {label} as a pandas frame or an Arrow table, not as {type(frame).__name__}."
            ) from error
        columns = frame.columns
        names = frame.column_names

    def read(places: list[int]) -> Iterator[list[Any]]:
        yield [columns[place] for place in places]

    return Table(label, [str(name) for name in names], read)


def frames_of(graph: GraphData) -> tuple[list[pd.DataFrame], list[pd.DataFrame]]:
    """Return a frame for each hop and each position."""
    held = graph.transactions
    table = pa.table({"vertex": graph.names.take(graph.owners), "items": encode(without_ancestors(held))})
    if held.keys is not None:
        table = table.append_column("transaction_key", pa.array(held.keys, mask=held.keys < 0))
    if held.times is not None:
        table = table.append_column("time", pa.array(held.times, pa.timestamp("us", "UTC"), held.times == NO_TIME))
    transactions = [
        table[offsets[0] : offsets[-1]].to_pandas(types_mapper={pa.int32(): pd.Int64Dtype()}.get)
        for offsets in graph.transaction_offsets
    ]
    for frame, position, kind in zip(transactions, graph.positions, graph.kinds, strict=False):
        frame.attrs[_POSITION] = position, kind
    if held.ancestors is not None:
        lists = pa.LargeListArray.from_arrays(held.ancestors.offsets, held.items.take(held.ancestors.members))
        ancestors = zip(held.items.to_pylist(), lists.to_pylist(), strict=True)
        broader = json.dumps({item: above for item, above in ancestors if above})  # pandas would copy a dict often
        for frame in transactions:
            frame.attrs[_BROADER] = broader
    return [_edge_frame(graph, hop) for hop in graph.edges], transactions


def positions_of(transactions: Any, given: Mapping[str, str] | None) -> Mapping[str, str] | None:
    """Return the `given` positions, or else those that a list from `frames_of` remembers, lest it become one table."""
    if given is not None or not isinstance(transactions, list | tuple):
        return given
    positions = dict(frame.attrs[_POSITION] for frame in _frames_in(transactions) if _POSITION in frame.attrs)
    return positions if len(positions) > 1 else None


def with_remembered(options: Mapping[str, Any], edges: Any, transactions: Any) -> dict[str, Any]:
    """Add the weights and parents that frames from `frames_of` remember, unless the options speak of them."""
    remembered: dict[str, Any] = {}
    is_weighted = any(frame.attrs.get(_WEIGHTED) and "weight" in frame for frame in _frames_in(edges))
    if is_weighted and not options.get("count_edges"):
        remembered["weight_column"] = "weight"
    with_parents = [frame for frame in _frames_in(transactions) if _BROADER in frame.attrs]
    if with_parents:
        remembered["broader"] = json.loads(with_parents[0].attrs[_BROADER])
    return {**remembered, **options}


def networkx_names(network: Any) -> dict[Any, str]:
    if not hasattr(network, "is_directed"):
        raise TspmgError(f"Expected a NetworkX graph, not a {type(network).__name__}.")
    names = {node: str(node).strip() for node in network}
    first_with: dict[str, Any] = {}
    for node, name in names.items():
        twin = first_with.setdefault(name, node)
        if twin != node:
            raise TspmgError(f"The nodes {twin!r} and {node!r} have the same name as text. Relabel one.")
    return names


def networkx_transactions(network: Any, names: dict[Any, str], attribute: str, *, single: bool) -> dict[str, Any]:
    """Return the transactions of a graph whose nodes have a list of them, or a `single` one."""
    vertices = []
    transactions = []
    for node, held in network.nodes(data=attribute):
        if held is not None:
            own = list(held) if is_collection(held) and not single else [held]
            vertices += [names[node]] * len(own)
            transactions += own
    if names and not vertices:
        known = sorted({str(key) for _, attributes in network.nodes(data=True) for key in attributes})
        raise TspmgError(
            f'No node has transactions in "{attribute}". The attributes are {listed(known)}. '
            f"Choose one with transactions_property or items_property.{did_you_mean(attribute, known)}"
        )
    return {"vertex": vertices, "items": transactions}


def networkx_edges(network: Any, names: dict[Any, str], weight: str | None) -> dict[str, Any]:
    """Return the edges. Their attribute `weight`, if they have it, becomes the column "weight"."""
    rows = list(network.edges(data=weight or "weight"))
    edges = {"source": [names[source] for source, _, _ in rows], "target": [names[target] for _, target, _ in rows]}
    weights = [value for _, _, value in rows]
    has_weights = any(value is not None for value in weights)
    if weight and rows and not has_weights:
        known = sorted({str(key) for _, _, attributes in network.edges(data=True) for key in attributes})
        raise TspmgError(
            "No edge has the attribute in ",
            Option("weight_column", weight),
            f". The attributes are {listed(known)}.{did_you_mean(weight, known)}",
        )
    return {**edges, "weight": weights} if weight or has_weights else edges


def _edge_frame(graph: GraphData, hop: Edges) -> pd.DataFrame:
    frame = pa.table({"source": graph.names.take(hop.sources), "target": graph.names.take(hop.targets)}).to_pandas()
    if graph.weighted:
        frame["weight"] = hop.weights if len(hop.weights) else 1.0
        frame.attrs[_WEIGHTED] = True
    return frame


def _frames_in(given: Any) -> list[pd.DataFrame]:
    several = given if isinstance(given, list | tuple) else [given]
    return [frame for frame in several if isinstance(frame, pd.DataFrame)]
