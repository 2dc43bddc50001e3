"""A file that holds a network, as a table with a row for each node: its name, its attributes and its targets."""

import io
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.reading.formats.table import ColumnRequest, Table, fold, needs_formats, unsupported
from tspmg_neo4j.reading.options import FileOptions
from tspmg_neo4j.reading.validation import GO_ON

_STARTS = {
    "GraphML": r"\s*(<(?s:.*))?<graphml\b",
    "GEXF": r"\s*(<(?s:.*))?<gexf\b",
    "GML": r"((Creator|Version|#).*\n|\s)*+graph\s*\[",
    "Pajek": r"(?i)(%.*\n|\s)*+\*(network|vertices)\b",
    "Matrix Market": r"%%MatrixMarket",
}


def network_format(head: str) -> str | None:
    return next((kind for kind, start in _STARTS.items() if re.match(start, head)), None)


def network_table(label: str, kind: str, text: str, request: ColumnRequest, options: FileOptions) -> Table:
    try:
        if kind == "Matrix Market":
            return _matrix_table(label, text, request, options)
        network = _network(label, kind, text)
    except TspmgError:
        raise
    except Exception as error:  # these parsers raise whatever a damaged file makes them stumble over
        raise TspmgError(f"Cannot read {label} as {kind}: {' '.join(str(error).split()).rstrip('.')}.") from error
    nodes = [network.graph.get("node_default", {}) | own for _, own in network.nodes(data=True)]
    columns = {key: [own.get(key) for own in nodes] for key in dict.fromkeys(key for own in nodes for key in own)}
    naming = [key for key in columns if fold(key) == fold(options.vertex_column)]
    names = columns[naming[0]] if naming else [*network]
    if len({*map(str, names)}) < len(names) or None in names:
        raise TspmgError(
            f'"{naming[0] if naming else "id"}" does not tell the nodes of {label} apart. Choose another ',
            Option("vertex_column"),
            ".",
        )
    name_of = dict(zip(network, map(str, names), strict=True))
    own: dict[str, list[Any]] = {"vertex_column": [*name_of.values()], "source_column": [*name_of.values()]}
    own["target_column"] = [[name_of[other] for other in network[node]] for node in network]
    ends = {names[0]: own[option] for option, names in request.wanted.items() if option in own}
    if request.vertices is None:
        ends |= {key: cells for key, cells in columns.items() if fold(key) not in map(fold, ends)}
    return Table(label, [*ends], lambda places: iter([[[*ends.values()][place] for place in places]]))


def _network(label: str, kind: str, text: str) -> Any:
    try:
        import networkx as nx
    except ImportError as error:
        raise needs_formats(label) from error
    if kind == "GraphML":
        return nx.read_graphml(io.StringIO(text))
    if kind == "GEXF":
        namespace = 'xmlns="http://www.gexf.net/1.2draft"'  # Gephi has used several, and NetworkX knows only some
        return nx.read_gexf(io.StringIO(re.sub(r'xmlns="[^"]*gexf\.net[^"]*"', namespace, text, count=1)))
    if kind == "GML":  # many files repeat edges and do not say so
        network = nx.parse_gml(re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)
        labels = dict(network.nodes(data="label"))
        return nx.relabel_nodes(network, labels) if len({*labels.values()} - {None}) == len(labels) else network
    return _pajek(label, text, nx)


def _pajek(label: str, text: str, nx: Any) -> Any:
    text = re.sub(r"(?m)^(%.*|[ \t]*)\n", "", re.sub(r"""("[^"\n]*")|'""", lambda found: found[1] or r"\'", text))
    text = re.sub(r"(?i)(\*vertices +\d+) +\d+", r"\1", text, count=1)  # the size of the first of two modes
    # NetworkX takes all the edges of a Pajek file to be of the first section's kind, so it gets one at a time.
    nodes, *sections = re.split(r"(?im)^(?=\*(?!network|vertices))", text)
    if others := [section.split()[0] for section in sections if not re.match(r"(?i)\*(arcs|edges|matrix)\b", section)]:
        raise unsupported(label, f"Pajek with a section {listed(others[:1])}")
    if bare := re.search(r"(?i)\*vertices\s+(\d{1,7})\s*\Z", nodes):
        nodes += "".join(f"{number} {number}\n" for number in range(1, int(bare[1]) + 1))
    network = nx.compose_all(nx.DiGraph(nx.parse_pajek(nodes + section)) for section in sections or [""])
    if len(network) != len(re.findall(r"(?m)^\s*\d", nodes)):
        raise ValueError("its labels do not tell the vertices apart, or an edge names a vertex that it does not list")
    return network


def _matrix_table(label: str, text: str, request: ColumnRequest, options: FileOptions) -> Table:
    from scipy import io as matrices
    from scipy import sparse

    if request.vertices is None:
        raise TspmgError(f"{label} is a matrix, which holds edges only. Give the transactions in another file.")
    matrix = sparse.coo_array(matrices.mmread(io.BytesIO(text.encode()), spmatrix=False))
    if options.check_input and pc.index(request.vertices, "0").as_py() >= 0:
        raise TspmgError(
            f"The rows of {label} are numbered from 1, but the transactions have a vertex 0. Add 1 to their names.",
            *GO_ON,
        )
    ends = [pa.array(end[matrix.data != 0] + 1) for end in matrix.coords]
    columns = [options.source_column, options.target_column]
    return Table(label, columns, lambda places: iter([[ends[place] for place in places]]))
