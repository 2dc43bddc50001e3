"""Graphs that the package generates: demos, the paper's example, and look-alikes of its unpublished data sets."""

from tspmg_neo4j.datasets.citations import cn1, cn2
from tspmg_neo4j.datasets.demo import demo_graph
from tspmg_neo4j.datasets.forum_graph import Forum, forum
from tspmg_neo4j.datasets.library import demo_library
from tspmg_neo4j.datasets.small import paper_example, syn1, syn2

__all__ = ["Forum", "cn1", "cn2", "demo_graph", "demo_library", "forum", "paper_example", "syn1", "syn2"]
