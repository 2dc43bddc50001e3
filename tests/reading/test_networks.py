"""Files that say which way their edges point, or hold more than a flat graph: read rightly, or refused by name."""

import pytest
from graph_contents import contents, path_contents

from tspmg_neo4j import Graph, TspmgError

NUMBERED = "vertex,items\n1,x\n2,x\n3,x\n"
NODES = '<node id="1"/><node id="2"/><node id="3"/>'
PAJEK = "*Vertices 3{}\n1 1\n2 2\n3 3\n"
GML_NODES = "node [ id 1 ] node [ id 2 ] node [ id 3 ]"


def edge(source, target, more=""):
    return f'<edge source="{source}" target="{target}" {more}/>'


def graphml(*graphs, default="directed"):
    inner = "".join(f'<graph edgedefault="{default}">{graph}</graph>' for graph in graphs)
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{inner}</graphml>'


def gexf(edges, graph='defaultedgetype="directed"', root='xmlns="http://gexf.net/1.3"', nodes=NODES, copies=1):
    inner = f"<graph {graph}><nodes>{nodes}</nodes><edges>{edges}</edges></graph>"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<gexf {root}>{inner * copies}</gexf>'


INNER = f'<graph edgedefault="directed"><node id="2"/><node id="3"/>{edge(2, 3)}</graph>'
RIGHT = {
    "one percent sign": ("%MatrixMarket matrix coordinate pattern symmetric \n3 3 1\n2 1\n", "12 21"),
    "lower-case banner": ("%% matrixmarket matrix coordinate pattern general\n3 3 1\n2 1\n", "21"),
    "KONECT sym": ("% sym unweighted\n% 1 3 3\n1 2\n", "12 21"),
    "KONECT asym": ("% asym unweighted\n1 2\n", "12"),
    "SNAP undirected": ("# Undirected graph: com-dblp.txt\n# FromNodeId\tToNodeId\n1\t2\n", "12 21"),
    "SNAP directed": ("# Directed graph: cit.txt\n1\t2\n", "12"),
    "a kind of fund": ("source,target,type\n1,2,mutual\n2,3,Mutual\n", "12 23"),
    "Gephi": ("Source,Target,Type\n1,2,Undirected\n2,3,Directed\n", "12 21 23"),
    "yEd group": (graphml(f'<node id="1" yfiles.foldertype="group">{INNER}</node>{edge(1, 2)}'), "12 23"),
    "mixed GML": (
        f"graph [ directed 1 {GML_NODES} edge [ source 2 target 1 directed 1 ] edge [ source 2 target 3 directed 0 ] ]",
        "21 23 32",
    ),
    "mixed GEXF": (gexf(edge(2, 1) + edge(2, 3, 'type="undirected"')), "21 23 32"),
    "mixed GEXF, undirected": (gexf(edge(2, 1, 'type="directed"') + edge(2, 3), graph=""), "21 23 32"),
    "mutual GEXF": (gexf(edge(2, 1), graph='defaultedgetype="mutual"'), "12 21"),
    "dynamic GEXF": (gexf(edge(2, 1, 'start="2001" end="2002"'), 'mode="dynamic" defaultedgetype="directed"'), "21"),
    "GEXF with spells": (gexf('<edge source="2" target="1"><spells><spell start="1"/></spells></edge>'), "21"),
    "GEXF 1.0": (gexf(edge(2, 1), root='xmlns="http://www.gephi.org/gexf"'), "21"),
    "GEXF 1.1": (gexf(edge(2, 1), root="xmlns='http://www.gexf.net/1.1draft'"), "21"),
    "GEXF with no namespace": (gexf(edge(2, 1), root=""), "21"),
    "nested GEXF nodes": (
        gexf(edge(2, 3), nodes='<node id="1"><nodes><node id="2"/><node id="3"/></nodes></node>'),
        "23",
    ),
}
CHANGING = '<node id="1"><attvalues><attvalue for="0" value="a" start="2001"/></attvalues></node>'
REFUSED = {
    "Pajek with a \\*Matrix that has two modes": PAJEK.format(" 1") + "*Matrix\n1 1\n",
    "Pajek with a section '\\*Arcslist', which is not supported. Save": PAJEK.format("") + "*Arcslist\n1 2 3\n",
    "Pajek with a section '\\*Edgeslist'": PAJEK.format("") + "*Edgeslist\n1 2 3\n",
    "Pajek with several networks": (PAJEK.format("") + "*Arcs\n1 2\n") * 2,
    "GraphML with several graphs": graphml(NODES + edge(1, 2), NODES + edge(2, 3)),
    "GraphML with a graph inside a node": graphml(f'<node id="1">{INNER}</node>'),
    "GraphML with mixed directions": graphml(NODES + edge(1, 2) + edge(2, 3, 'directed="false"')),
    "GraphML with mixed dir": graphml(NODES + edge(2, 3, 'directed="true"'), default="undirected"),
    "GraphML with hyperedges": graphml(NODES + '<hyperedge><endpoint node="1"/></hyperedge>'),
    "GEXF with several graphs": gexf(edge(1, 2), copies=2),
    "GEXF with edges inside a node": gexf(
        "", nodes=f'<node id="0"><nodes>{NODES}</nodes><edges>{edge(1, 2)}</edges></node>'
    ),
    "GEXF with attributes that change over time": gexf("", 'mode="dynamic"', nodes=CHANGING),
    "GML with directed edges in an undirected graph": f"graph [ {GML_NODES} edge [ source 2 target 1 directed 1 ] ]",
    "GML with several graphs": f"graph [ {GML_NODES} ]\n" * 2,
    "two kinds of vertex.* positions": "% bip unweighted\n1 2\n",
    "two kinds of vertex": "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n",
}


@pytest.mark.parametrize("name", RIGHT)
def test_edges_point_as_the_file_says(saved, name):
    text, expected = RIGHT[name]
    assert contents(Graph.from_files(*saved(text, NUMBERED)))[0] == [tuple(pair) for pair in expected.split()]


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_not_supported_is_named(saved, message):
    with pytest.raises(TspmgError, match=message):
        Graph.from_files(*saved(REFUSED[message], NUMBERED))


def test_two_modes_are_two_positions(saved):
    edges, users, films = saved("% bip unweighted\n1 1\n1 2\n", "vertex,items\n1,u\n", NUMBERED)
    graph = Graph.from_files([edges], [users, films], positions={"user": "User", "film": "Film"})
    assert path_contents(graph)[0] == [[("1", "1"), ("1", "2")]]
