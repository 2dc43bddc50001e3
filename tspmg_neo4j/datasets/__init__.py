"""Graphs that the package generates: a demo, the paper's example, and look-alikes of its unpublished data sets."""

from tspmg_neo4j.datasets.citations import cn1, cn2
from tspmg_neo4j.datasets.demo import demo_graph
from tspmg_neo4j.datasets.small import paper_example, syn1, syn2

__all__ = ["cn1", "cn2", "demo_graph", "paper_example", "syn1", "syn2"]
