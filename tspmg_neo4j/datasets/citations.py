"""Look-alikes of the paper's citation networks CN1 and CN2.

Papers cite older ones, mostly within their topic and in proportion to a heavy-tailed fitness. Words follow Zipf's law,
mixed with words of the topic and a few of the paper's own. The order of the draws fixes the graph of each seed.
"""

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.columns import distinct
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime.arrays import Array, Floats, offsets_of

_TOPICS = 60
_TOPIC_WORDS = 400
_MEAN_ITEMS = 6.8  # 6.6 once repeats within a transaction are dropped
_SCALES = (0.001, 100)


def cn1(seed: int = 1, scale: float = 1) -> Graph:
    """Generate a look-alike of CN1: 16,198 vertices, 60,856 edges and 120,741 transactions, each times `scale`."""
    return _network("CN1", (16_198, 60_856, 120_741), 20_000, seed, scale)


def cn2(seed: int = 1, scale: float = 1) -> Graph:
    """Generate a look-alike of CN2: 324,228 vertices, 1,809,469 edges and 3,340,335 transactions, times `scale`."""
    return _network("CN2", (324_228, 1_809_469, 3_340_335), 100_000, seed, scale)


def _network(name: str, counts: tuple[int, int, int], vocabulary: int, seed: int, scale: float) -> Graph:
    if not _SCALES[0] <= scale <= _SCALES[1]:
        raise TspmgError(f"scale={scale} is not allowed: it must be between {_SCALES[0]} and {_SCALES[1]}.")
    vertices, edges, transactions = (int(count * scale) for count in counts)
    rng = np.random.default_rng(seed)
    topic = rng.choice(_TOPICS, vertices, p=_zipf(_TOPICS, 0.7, 1))
    sources, targets = _citations(rng, topic, edges)
    owners, sentences = _sentences(rng, topic, transactions, vocabulary)
    data = build_graph(pa.array(np.arange(vertices)), [(sources, targets)], [(owners, codec.from_lists(sentences))])
    return Graph.of(data, f"a generated look-alike of {name}, with seed {seed} and scale {scale:g}")


def _zipf(size: int, exponent: float, shift: float) -> Floats:
    weights = (np.arange(size, dtype=float) + shift) ** -exponent
    return weights / weights.sum()


def _citations(rng: np.random.Generator, topic: Array, count: int) -> tuple[Array, Array]:
    papers = len(topic)
    fitness = rng.pareto(1.8, papers) + 0.2
    appetite = np.r_[0, rng.lognormal(0, 0.8, papers - 1)]
    source = rng.choice(papers, int(count * 1.1), p=appetite / appetite.sum())
    older = np.cumsum(fitness)
    target = np.searchsorted(older, rng.random(len(source)) * older[source - 1])
    shared_topic = np.where(rng.random(len(source)) < 0.7, topic[source], -1)
    for each in range(_TOPICS):
        members = np.flatnonzero(topic == each)
        older = np.cumsum(fitness[members])
        edges = np.flatnonzero(shared_topic == each)
        earlier = np.searchsorted(members, source[edges])
        edges = edges[earlier > 0]
        earlier = earlier[earlier > 0]
        target[edges] = members[np.searchsorted(older, rng.random(len(edges)) * older[earlier - 1])]
    return np.divmod(rng.permutation(distinct(source * papers + target))[:count], papers)


def _sentences(rng: np.random.Generator, topic: Array, count: int, vocabulary: int) -> tuple[Array, pa.Array]:
    papers = len(topic)
    wordiness = rng.gamma(4, 1, papers)
    owners = np.repeat(
        np.arange(papers, dtype=np.int32), 1 + rng.multinomial(count - papers, wordiness / wordiness.sum())
    )
    lengths = 1 + rng.poisson(_MEAN_ITEMS - 1, count)
    paper = np.repeat(owners, lengths)
    word = rng.choice(vocabulary, len(paper), p=_zipf(vocabulary, 1, 8)).astype(np.int32)
    common = _zipf(vocabulary, 0.8, 20)
    of_topic = np.stack([rng.choice(vocabulary, _TOPIC_WORDS, False, common) for _ in range(_TOPICS)])
    of_paper = of_topic[topic[:, None], rng.choice(_TOPIC_WORDS, (papers, 4), p=_zipf(_TOPIC_WORDS, 0.8, 2))]
    kind = rng.random(len(paper))
    topical = kind < 0.3
    own = kind > 0.85
    del kind
    word[topical] = of_topic[
        topic[paper[topical]], rng.choice(_TOPIC_WORDS, topical.sum(), p=_zipf(_TOPIC_WORDS, 1, 2))
    ]
    word[own] = of_paper[paper[own], rng.integers(0, 4, own.sum())]
    names = pa.array([f"word{number}" for number in rng.permutation(vocabulary)])
    return owners, pa.LargeListArray.from_arrays(offsets_of(lengths), pa.DictionaryArray.from_arrays(word, names))
