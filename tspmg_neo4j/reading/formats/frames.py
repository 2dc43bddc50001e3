"""Data that is already in Python, as tables: pandas frames, Arrow tables and NetworkX graphs."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from tspmg_neo4j.errors import TspmgError, did_you_mean, listed
from tspmg_neo4j.graph.codec import encode
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.reading.formats.arrow_cells import is_collection
from tspmg_neo4j.reading.formats.table import Table

_POSITION = "tspmg_position"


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
        columns, names = frame.columns, frame.column_names

    def read(places: list[int]) -> Iterator[list[Any]]:
        yield [columns[place] for place in places]

    return Table(label, [str(name) for name in names], read)


def frames_of(graph: GraphData) -> tuple[list[pd.DataFrame], list[pd.DataFrame]]:
    """Return a frame for each hop and each position."""
    held = graph.transactions
    table = pa.table({"vertex": graph.names.take(graph.owners), "items": encode(held)})
    if held.keys is not None:
        table = table.append_column("transaction_key", pa.array(held.keys, mask=held.keys < 0))
    if held.times is not None:
        table = table.append_column("time", pa.array(held.times, pa.timestamp("us", "UTC"), held.times == NO_TIME))
    transactions = [
        table[offsets[0] : offsets[-1]].to_pandas(types_mapper={pa.int32(): pd.Int64Dtype()}.get)
        for offsets in graph.transaction_offsets
    ]
    for frame, position in zip(transactions, zip(graph.positions, graph.kinds, strict=True), strict=False):
        frame.attrs[_POSITION] = position
    ends = ({"source": graph.names.take(hop.sources), "target": graph.names.take(hop.targets)} for hop in graph.edges)
    return [pa.table(columns).to_pandas() for columns in ends], transactions


def positions_of(transactions: Any, given: Mapping[str, str] | None) -> Mapping[str, str] | None:
    """Return the `given` positions, or else those that a list from `frames_of` remembers, lest it become one table."""
    if given is not None or not isinstance(transactions, list | tuple):
        return given
    known = (frame.attrs.get(_POSITION) for frame in transactions if isinstance(frame, pd.DataFrame))
    positions = dict(filter(None, known))
    return positions if len(positions) > 1 else None


def networkx_frames(network: Any, attribute: str, *, single: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the edges and transactions of a graph whose nodes have a list of transactions, or a `single` one."""
    if not hasattr(network, "is_directed"):
        raise TspmgError(f"Expected a NetworkX graph, not a {type(network).__name__}.")
    names = {node: str(node).strip() for node in network}
    first_with: dict[str, Any] = {}
    vertices, transactions = [], []
    for node, held in network.nodes(data=attribute):
        if (twin := first_with.setdefault(names[node], node)) != node:
            raise TspmgError(f"The nodes {twin!r} and {node!r} have the same name as text. Relabel one.")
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
    edges = {end: [names[edge[at]] for edge in network.edges()] for at, end in enumerate(("source", "target"))}
    return edges, {"vertex": vertices, "items": transactions}
