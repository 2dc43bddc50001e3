"""A generated library of computer science, with fields to put on a map and years in which they rise and fall.

Each paper has a field, and one main topic in it. It cites older papers: on its own topic, in its own field, in a
related field, or any.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime.arrays import Array, Floats, entry_rows


class ResearchField(NamedTuple):
    early: float  # its size in the first year, against the other fields
    late: float  # and in the last
    related: str  # the field that it cites most, after itself
    topics: str  # the commonest first, joined by commas


FIELDS = {
    "language": ResearchField(
        4, 26, "vision",
        "language models, transformers, attention, fine-tuning, question answering, machine translation, prompting,"
        " tokenization, summarization, word embeddings, dialogue, hallucination, parsing, text generation,"
        " sentiment, named entities",
    ),
    "vision": ResearchField(
        12, 14, "robotics",
        "object detection, convolutions, segmentation, image classification, diffusion models, optical flow,"
        " pose estimation, face recognition, depth estimation, super-resolution, point clouds, video tracking,"
        " data augmentation, image retrieval",
    ),
    "databases": ResearchField(
        12, 11, "distributed systems",
        "query optimization, indexing, joins, column stores, cardinality estimation, concurrency control,"
        " materialized views, key-value stores, write-ahead logs, data cleaning, schema matching, buffer pools,"
        " vector search",
    ),
    "graph mining": ResearchField(
        8, 10, "databases",
        "knowledge graphs, community detection, random walks, link prediction, node embeddings, centrality,"
        " shortest paths, subgraph matching, pattern mining, triangle counting, social networks, graph partitioning",
    ),
    "distributed systems": ResearchField(
        11, 9, "wireless",
        "consensus, replication, fault tolerance, load balancing, sharding, leader election, serverless,"
        " stream processing, clock synchronization, microservices, gossip protocols, checkpointing",
    ),
    "security": ResearchField(
        9, 9, "compilers",
        "encryption, malware, side channels, differential privacy, fuzzing, authentication, intrusion detection,"
        " zero-knowledge proofs, phishing, access control, key exchange",
    ),
    "robotics": ResearchField(
        7, 8, "vision",
        "motion planning, reinforcement learning, grasping, localization, legged locomotion, sensor fusion,"
        " imitation learning, drones, self-driving cars, tactile sensing, swarms",
    ),
    "wireless": ResearchField(
        15, 3, "distributed systems",
        "sensor networks, routing, energy harvesting, cognitive radio, interference, beamforming, mesh networks,"
        " spectrum sharing, channel coding, handover",
    ),
    "semantic web": ResearchField(
        11, 1.5, "graph mining",
        "ontologies, linked data, description logics, web services, triple stores, rule engines, folksonomies,"
        " semantic annotation, provenance",
    ),
    "compilers": ResearchField(
        7, 6, "databases",
        "static analysis, type systems, garbage collection, register allocation, vectorization, model checking,"
        " program synthesis, just-in-time compilation, symbolic execution, loop tiling",
    ),
    "quantum computing": ResearchField(
        1.5, 9, "security",
        "qubits, error correction, entanglement, quantum circuits, annealing, decoherence, surface codes,"
        " variational algorithms, ion traps",
    ),
}  # fmt: skip
# Papers on the first topic often cite papers on the second, which is in another field.
BRIDGES = (
    ("hallucination", "knowledge graphs"),
    ("vector search", "word embeddings"),
    ("grasping", "point clouds"),
    ("fuzzing", "symbolic execution"),
    ("key exchange", "quantum circuits"),
    ("cardinality estimation", "random walks"),
)
GENERAL = (
    *("benchmarks", "scalability", "accuracy", "open source", "efficiency", "case study", "robustness", "survey"),
    *("simulation", "lower bounds", "heuristics", "real time", "user study", "reproducibility", "approximation"),
)
TOPICS = {name: field.topics.split(", ") for name, field in FIELDS.items()}

_NAMES = np.array([topic for topics in TOPICS.values() for topic in topics])
_FIELD_OF = entry_rows(np.array([len(topics) for topics in TOPICS.values()]))
_PAPERS = 6_000
_FIRST_DAY = np.datetime64("2012-01-01")
_DAYS = 4_749  # to the end of 2024
_CITED = {"topic": 0.15, "field": 0.62, "related": 0.13, "any": 0.1}
_BRIDGE_SHARE = 0.4  # of the citations of a paper on a bridge's first topic


def demo_library(seed: int = 1) -> Graph:
    """Generate 6,000 papers of 2012 to 2024 in eleven fields, with a transaction for each sentence of the abstract.

    The fields are its themes. Two rise and two fall, and six topics cite one in another field. These are the constants
    of `tspmg_neo4j.datasets.library`.
    """
    rng = np.random.default_rng(seed)
    progress = np.sort(rng.beta(1.25, 1, _PAPERS))  # from 0 on the first day to 1 on the last
    fields = _fields(rng, progress)
    topics = _topics_in(rng, fields)
    sources, targets = _citations(rng, fields, topics)
    owners, sentences = _sentences(rng, fields, topics)
    names = np.array([f"paper-{paper + 1:04}" for paper in range(_PAPERS)])
    days = _FIRST_DAY + (progress * _DAYS).astype(int)
    data = Graph.from_frames(
        pa.table({"source": names[sources], "target": names[targets]}),
        pa.table({"vertex": names[owners], "items": sentences, "published": days[owners]}),
        time_column="published",
    )
    return Graph.of(data, f"the generated library of computer science, with seed {seed}")


def _fields(rng: np.random.Generator, progress: Floats) -> Array:
    early = np.array([field.early for field in FIELDS.values()])
    late = np.array([field.late for field in FIELDS.values()])
    sizes = early * (late / early) ** progress[:, None]
    return rng.multinomial(1, sizes / sizes.sum(axis=1, keepdims=True)).argmax(axis=1)


def _topics_in(rng: np.random.Generator, fields: Array) -> Array:
    """Draw a topic from each of `fields`, by Zipf's law."""
    topics = np.zeros(len(fields), int)
    for field in range(len(FIELDS)):
        own = np.flatnonzero(field == _FIELD_OF)
        weights = 1 / np.arange(3, 3 + len(own))
        here = np.flatnonzero(fields == field)
        topics[here] = rng.choice(own, len(here), p=weights / weights.sum())
    return topics


def _citations(rng: np.random.Generator, fields: Array, topics: Array) -> tuple[Array, Array]:
    sources = entry_rows(4 + rng.poisson(4, _PAPERS))
    kinds = rng.choice(list(_CITED), len(sources), p=list(_CITED.values()))
    related = np.array([list(FIELDS).index(field.related) for field in FIELDS.values()])
    # What the cited paper must have, or -1 for anything.
    wanted_topics = np.where(kinds == "topic", topics[sources], -1)
    wanted_fields = np.select([kinds == "field", kinds == "related"], [fields[sources], related[fields[sources]]], -1)
    bridging = rng.random(len(sources)) < _BRIDGE_SHARE
    for citing, cited in BRIDGES:
        wanted_topics[bridging & (_NAMES[topics[sources]] == citing)] = _NAMES.tolist().index(cited)

    fame = rng.lognormal(0, 0.6, _PAPERS)
    targets = _older(rng, sources, fame)
    for wanted, held in ((wanted_fields, fields), (wanted_topics, topics)):
        for value in np.unique(held):
            here = wanted == value
            targets[here] = _older(rng, sources[here], fame * (held == value))
    found = targets < sources
    return np.divmod(np.unique(sources[found] * _PAPERS + targets[found]), _PAPERS)


def _older(rng: np.random.Generator, papers: Array, weights: Floats) -> Array:
    """Draw an older paper for each of `papers`, by weight. Where none has any, what is drawn is not older."""
    running = np.cumsum(weights)
    older = np.r_[0, running][papers]
    return np.searchsorted(running, rng.random(len(papers)) * older, side="right")


def _sentences(rng: np.random.Generator, fields: Array, topics: Array) -> tuple[Array, list[list[str]]]:
    owners = entry_rows(rng.integers(3, 6, _PAPERS))
    count = len(owners)
    main = np.where(rng.random(count) < 0.6, _NAMES[topics[owners]], "")
    side = np.where(rng.random(count) < 0.7, _NAMES[_topics_in(rng, fields[owners])], "")
    general = rng.choice(GENERAL, count)
    rows = np.c_[main, side, general].tolist()
    return owners, [[item for item in row if item] for row in rows]
