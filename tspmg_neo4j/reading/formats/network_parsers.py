"""GraphML, GEXF, GML and Pajek, as NetworkX parses them. What it would read wrongly is refused by name."""

import io
import re
from typing import Any, NamedTuple
from xml.etree import ElementTree

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.reading.formats.table import needs_formats

Attributes = dict[str, Any]
_GEXF = "http://www.gexf.net/1.2draft"  # Gephi has used several namespaces, and NetworkX knows only some
_GEXF_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}


class ParsedEdge(NamedTuple):
    source: Any
    target: Any
    attributes: Attributes
    both_ways: bool


class Network(NamedTuple):
    nodes: dict[Any, Attributes]
    links: list[ParsedEdge]
    default_weight: float | None = None  # what the format means where an edge has none


def parse_network(label: str, kind: str, text: str) -> Network:
    try:
        import networkx
    except ImportError as error:
        raise needs_formats(label) from error
    parse = {"GraphML": _graphml, "GEXF": _gexf, "GML": _gml, "Pajek": _pajek}[kind]
    return parse(label, text, networkx)


def _network_of(graph: Any) -> Network:
    node_default = graph.graph.get("node_default", {})
    edge_default = graph.graph.get("edge_default", {})
    nodes = {node: node_default | own for node, own in graph.nodes(data=True)}
    both_ways = not graph.is_directed()
    links = [
        ParsedEdge(source, target, edge_default | own, both_ways) for source, target, own in graph.edges(data=True)
    ]
    return Network(nodes, links)


def _lacks(label: str, kind: str, what: str, remedy: str) -> TspmgError:
    return TspmgError(f"{label} is {kind} with {what}, which is not supported. {remedy}")


def _graphml(label: str, text: str, nx: Any) -> Network:
    root = ElementTree.fromstring(text)
    if len(root.findall("{*}graph")) > 1:
        raise _lacks(label, "GraphML", "several graphs", "Save each as a file.")
    parents = root.findall(".//{*}node[{*}graph]") + root.findall(".//{*}edge[{*}graph]")
    if any(parent.get("yfiles.foldertype") != "group" for parent in parents):  # NetworkX opens yEd's groups only
        raise _lacks(label, "GraphML", "a graph inside a node or an edge", "Save it as one flat graph.")
    if root.find(".//{*}hyperedge") is not None:
        raise _lacks(label, "GraphML", "hyperedges", "Save each as edges between two nodes.")
    directions = {graph.get("edgedefault") == "directed" for graph in root.findall(".//{*}graph")}
    directions |= {edge.get("directed") in ("true", "1") for edge in root.findall(".//{*}edge[@directed]")}
    if len(directions) > 1:
        raise _lacks(label, "GraphML", "mixed directions", "Make all edges directed, or all undirected.")
    return _network_of(nx.read_graphml(io.StringIO(text), force_multigraph=True))


def _gexf(label: str, text: str, nx: Any) -> Network:
    root = ElementTree.fromstring(text)
    graphs = root.findall(".//{*}graph")
    if len(graphs) > 1:
        raise _lacks(label, "GEXF", "several graphs", "Save each as a file.")
    if root.find(".//{*}node//{*}edge") is not None:
        raise _lacks(label, "GEXF", "edges inside a node", "Save it as one flat graph.")
    if any(_GEXF_TIMES.intersection(value.attrib) for value in root.findall(".//{*}attvalue")):
        raise _lacks(label, "GEXF", "attributes that change over time", "Export its tables of nodes and edges as CSV.")
    _strip_gexf(root)
    for graph in graphs:
        _unify_directions(graph)
    network = _network_of(nx.read_gexf(io.StringIO(ElementTree.tostring(root, "unicode"))))
    return network._replace(default_weight=1)


def _strip_gexf(root: ElementTree.Element) -> None:
    """Use one namespace, and drop how nodes are drawn and when they exist."""
    own, _, _ = root.tag.rpartition("gexf")
    for element in list(root.iter()):
        element[:] = [child for child in element if child.tag == own + _local(child) and _local(child) != "spells"]
        element.tag = f"{{{_GEXF}}}{_local(element)}"
        element.attrib = {key: value for key, value in element.attrib.items() if key not in _GEXF_TIMES}
        if "mode" in element.attrib:
            element.set("mode", "static")


def _local(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _unify_directions(graph: ElementTree.Element) -> None:
    """NetworkX takes no mixed graph, but it makes two directed edges of a mutual one."""
    edges = graph.findall(".//{*}edge")
    are_directed = [edge.get("type", graph.get("defaultedgetype")) == "directed" for edge in edges]
    is_directed = any(are_directed)
    graph.set("defaultedgetype", "directed" if is_directed else "undirected")
    for edge, one_way in zip(edges, are_directed, strict=True):
        edge.attrib.pop("type", None)
        if is_directed and not one_way:
            edge.set("type", "mutual")


def _gml(label: str, text: str, nx: Any) -> Network:
    if len(re.findall(r"(?m)^graph\s*\[", text)) > 1:
        raise _lacks(label, "GML", "several graphs", "Save each as a file.")
    text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1)  # many repeat edges and do not say so
    graph = nx.parse_gml(text, label=None)
    labels = dict(graph.nodes(data="label"))
    if len(set(labels.values()) - {None}) == len(labels):
        graph = nx.relabel_nodes(graph, labels)
    network = _network_of(graph)
    if not graph.is_directed() and any(link.attributes.get("directed") == 1 for link in network.links):
        raise _lacks(label, "GML", "directed edges in an undirected graph", 'Write "directed 1" after "graph [".')
    links = [link._replace(both_ways=link.both_ways or link.attributes.get("directed") == 0) for link in network.links]
    return network._replace(links=links)


def _pajek(label: str, text: str, nx: Any) -> Network:
    text = re.sub(r"""("[^"\n]*")|'""", lambda found: found[1] or r"\'", text)  # an apostrophe opens no quote
    text = re.sub(r"(?m)^(%.*|[ \t]*)\n", "", text)
    if len(re.findall(r"(?im)^\*vertices", text)) > 1:
        raise _lacks(label, "Pajek", "several networks or partitions", "Save the network alone, as a .net file.")
    text = re.sub(r"(?i)(\*vertices\s+\d+)[ \t]+\d+", r"\1", text, count=1)  # the size of the first of two modes
    vertices, *sections = re.split(r"(?im)^(?=\*(?!network|vertices))", text)
    unlisted = re.search(r"(?i)\*vertices\s+(\d{1,7})\s*\Z", vertices)
    if unlisted:
        vertices += "".join(f"{number} {number}\n" for number in range(1, int(unlisted[1]) + 1))
    count = len(re.findall(r"(?m)^\s*\d", vertices))
    for section in sections:
        _check_pajek_section(label, section, count)

    # NetworkX takes all the edges of a file to be of the first section's kind, so it gets one section at a time.
    parts = [_network_of(nx.parse_pajek(vertices + section)) for section in sections or [""]]
    if any(len(part.nodes) != count for part in parts):
        raise ValueError("its labels do not tell the vertices apart, or an edge names a vertex that it does not list")
    return Network(parts[0].nodes, [link for part in parts for link in part.links], default_weight=1)


def _check_pajek_section(label: str, section: str, vertex_count: int) -> None:
    title, *rows = section.splitlines()
    name = title.split()[0]
    remedy = "Save it with *Arcs or *Edges."
    if not re.match(r"(?i)\*(arcs|edges|matrix)\b", name):
        raise _lacks(label, "Pajek", f"a section {listed([name])}", remedy)
    if name.lower() == "*matrix" and {len(rows), *(len(row.split()) for row in rows)} != {vertex_count}:
        raise _lacks(label, "Pajek", "a *Matrix that has two modes, or not a row and a column for each vertex", remedy)
