"""Features as a property of the user's nodes. A checksum beside each list tells it from a value of the user's own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tspmg_neo4j.database.describing.view_cypher import VertexLayout, ViewDefinition
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.held_ids import ids_held
from tspmg_neo4j.database.session.queries import quote, template
from tspmg_neo4j.database.storing.options import FeatureWriteOptions
from tspmg_neo4j.database.views.view import View, require_view
from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.monitor import Monitor

if TYPE_CHECKING:
    import pandas as pd

CHECKSUM_PREFIX = "tspmg_checksum_"
BATCH_NODES = 10_000
BATCH_FLOATS = 400_000


@dataclass(frozen=True)
class FeatureReport:
    """What was written."""

    nodes: int
    columns: int  # the length of each list
    missing: int  # rows of the frame whose vertex is no node of the view


def write_features(view: View, frame: pd.DataFrame, options: FeatureWriteOptions, monitor: Monitor) -> FeatureReport:
    from tspmg_neo4j.database.projecting.lookup import keyed_nodes

    definition = require_view(view, "write_features").definition()
    names = _vertices(frame)
    layout = definition.at(_position(definition, frame))
    connection = layout.connection
    fragments = _fragments(options.property)
    _check_property(definition, layout, options)
    with ids_held(connection), monitor.stage("write features", len(frame)) as advance:
        nodes = keyed_nodes(layout, names)
        if not nodes:
            raise TspmgError(
                f"No {listed(layout.vertex.names)} node has a name of the frame's index, such as {listed(names[:3])}."
                " Give the view that the features came from."
            )
        # Earlier lists go first, so that those of two calls never stand side by side, not even after a crash.
        _remove(connection, options.property, f":{layout.labels}")
        query = layout.query("features/write", **fragments)

        def write(batch: range) -> int:
            found = [at for at in batch if names[at] in nodes]
            lists = frame.iloc[batch.start : batch.stop].to_numpy(float)[[at - batch.start for at in found]]
            [(written,)] = connection.auto_commit(
                query,
                ids=[nodes[names[at]].id for at in found],
                keys=[nodes[names[at]].key for at in found],
                lists=lists.tolist(),
                overwrite=options.overwrite,
                **layout.parameters(),
            )
            advance(len(batch))
            return written

        size = max(1, min(BATCH_NODES, BATCH_FLOATS // frame.shape[1]))
        written = sum(Batches(size).map(write, range(len(frame))))
    return FeatureReport(written, frame.shape[1], len(frame) - written)


def remove_features(connection: Connection, known_properties: list[str]) -> int:
    """Remove all written features, and return the number of properties that held any."""
    names = [name.removeprefix(CHECKSUM_PREFIX) for name in known_properties if name.startswith(CHECKSUM_PREFIX)]
    return sum(_remove(connection, name) > 0 for name in names if name)


def _remove(connection: Connection, name: str, labels: str = "") -> int:
    query = template("features/remove", labels=labels, **_fragments(name))
    return Batches(BATCH_NODES).fit(lambda limit: connection.auto_commit(query, limit=limit))[0]["nodes"]


def _fragments(name: str) -> dict[str, str]:
    value = f"n.{quote(name)}"
    stored = quote(CHECKSUM_PREFIX + name)
    # Each place has another factor. Sums and products give the same bits on every server, as other functions need not.
    checksum = f"reduce(sum = 1.0, x IN {value} | 1.0001 * sum + x + 0.5)"
    is_ours = (
        f"CASE WHEN {value} IS :: LIST<FLOAT NOT NULL> THEN coalesce({checksum} = n.{stored}, false) ELSE false END"
    )
    return {"property": quote(name), "checksum_property": stored, "checksum": checksum, "is_ours": is_ours}


def _vertices(frame: pd.DataFrame) -> list[str]:
    """Check a frame of features, and return the names of its vertices."""
    import numpy as np
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise TspmgError(f"write_features takes the frame that tspmg.features returns, not a {type(frame).__name__}.")
    if frame.empty:
        raise TspmgError(
            f"The frame has {len(frame):,} vertices and {frame.shape[1]} columns, so there is nothing to write."
        )
    for heading, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column) or column.hasnans or np.isinf(column.to_numpy(float)).any():
            raise TspmgError(f"The column {listed([heading])} holds something other than finite numbers.")
    names = frame.index.astype(str)
    if names.has_duplicates:
        raise TspmgError(f"The frame has several rows for the vertex {listed(names[names.duplicated()][:1])}.")
    return names.tolist()


def _position(definition: ViewDefinition, frame: pd.DataFrame) -> int:
    """Two kinds of node may have the same keys, so the frame must say at which position its vertices stand."""
    if not definition.positions:
        return 0
    if frame.index.name in definition.positions:
        return definition.positions.index(str(frame.index.name))
    if frame.index.name is None and frame.attrs.get("position") in range(len(definition.positions)):
        return frame.attrs["position"]
    raise TspmgError(
        f"The frame's index must be named after a position of the view: {listed(definition.positions)}. "
        "Use frame.rename_axis."
    )


def _check_property(definition: ViewDefinition, layout: VertexLayout, options: FeatureWriteOptions) -> None:
    name = options.property
    if name.startswith("tspmg_"):
        raise TspmgError("Properties that start with tspmg_ are the package's own. Choose another name.")
    read = {condition.name for condition in definition.conditions} | definition.key_properties
    for one in definition.layouts:
        read.update(one.storage.properties)
        if one.storage.time_property:
            read.add(one.storage.time_property)
    if name in read:
        raise TspmgError(f"The view itself reads the property {listed([name])}. Choose another name.")
    if not options.overwrite:
        [(foreign,)] = layout.connection.read(template("features/foreign", labels=layout.labels, **_fragments(name)))
        if foreign:
            raise TspmgError(
                f"{foreign:,} {listed(layout.vertex.names)} nodes have a property {listed([name])} that is not as"
                " write_features left it. Nothing was written. Choose another name, or give ",
                Option("overwrite", True),
                ".",
            )
