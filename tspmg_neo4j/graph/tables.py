"""A table of edges and a table of transactions become a `Graph`."""

import numpy as np
import pyarrow as pa

from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.columns import as_names
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.graph.options import FrameOptions


def read_graph(edges: pa.Table, transactions: pa.Table, options: FrameOptions) -> Graph:
    columns = [transactions[options.vertex_column], edges[options.source_column], edges[options.target_column]]
    coded = pa.concat_arrays([as_names(column) for column in columns]).dictionary_encode()
    owners, sources, targets = np.split(coded.indices.to_numpy(), np.cumsum([len(transactions), len(edges)]))
    decoded = codec.decode(transactions[options.items_column or "items"], options.separator)
    return build_graph(coded.dictionary, sources, targets, owners, decoded, options.orientation)
