"""A small citation network whose topics can be read, and whose patterns are known."""

import numpy as np
import pyarrow as pa

from tspmg_neo4j.reading.graph import Graph

# A paper on one topic of a flow mostly cites papers on the next.
FLOWS = (
    ("deep learning", "clustering", "prediction"),
    ("knowledge graphs", "query languages", "indexing"),
    ("fraud detection", "pattern mining", "sampling"),
    ("recommendation", "social networks", "random walks"),
)
_FLOW_SHARES = (0.34, 0.26, 0.22, 0.18)
_SIDE_TOPICS = (
    *("benchmarks", "scalability", "optimization", "privacy", "visualization", "streaming", "time series"),
    *("parallelism", "approximation", "fairness", "compression", "crowdsourcing"),
)
_PAPERS = 900


def demo_graph(seed: int = 1) -> Graph:
    """Generate 900 papers, with a transaction for each sentence of the abstract and an edge for each citation.

    Four flows are planted in it, of which (deep learning) → (clustering) → (prediction) is the strongest.
    """
    rng = np.random.default_rng(seed)
    flow = rng.choice(len(FLOWS), _PAPERS, p=_FLOW_SHARES)
    step = 2 - np.arange(_PAPERS) * 3 // _PAPERS  # the oldest papers are on the last topic of their flow
    names = [f"paper-{paper + 1:03}" for paper in range(_PAPERS)]
    edges = []
    sentences = []
    for paper, name in enumerate(names):
        on_next_topic = np.flatnonzero((flow == flow[paper]) & (step == step[paper] + 1))
        cited = {*rng.permutation(on_next_topic)[: rng.integers(2, 7)], *rng.permutation(paper)[: rng.integers(3)]}
        edges += [{"source": name, "target": names[older]} for older in sorted(cited)]
        for _ in range(rng.integers(2, 6)):
            topics = rng.choice(_SIDE_TOPICS, rng.integers(1, 3), replace=False).tolist()
            if rng.random() < 0.7:
                topics.append(FLOWS[flow[paper]][step[paper]])
            sentences.append({"vertex": name, "items": topics})
    data = Graph.from_frames(pa.Table.from_pylist(edges), pa.Table.from_pylist(sentences))
    return Graph.of(data, f"the generated demo of citations, with seed {seed}")
