"""Texts become sentences of words or of phrases. This module and those that it imports need the extra `text`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress, groupby

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.runtime.arrays import Array

try:
    import sentencex
    from gensim.models.phrases import Phrases

    from tspmg_neo4j.reading.text import languages
    from tspmg_neo4j.reading.text.words import GAP, LABEL_JOINT, Sentence, cleaned, words_of
except ImportError as error:
    raise TspmgError('Reading text needs more packages: pip install "tspmg-neo4j[text]".') from error

_JOINTS = " +"  # gensim splits a candidate at the joint to score it, so each pass needs its own


def sentence_items(texts: list[str], options: TextOptions, monitor: Monitor) -> tuple[Array, pa.Array]:
    """Return, for each sentence that has a word, the place of its text in `texts` and the list of its items."""
    places: list[int] = []
    pieces: list[str] = []
    with monitor.stage("split sentences", len(texts)) as advance:
        for place, text in enumerate(cleaned(texts)):
            own = sentencex.segment(options.language, text)
            pieces += own
            places += [place] * len(own)
            advance(1)
        sentences = words_of(pieces, options)
    connectors = frozenset(languages.CONNECTORS.get(options.language, ()))
    fillers = connectors | {GAP}
    has_words = np.array([not fillers.issuperset(sentence) for sentence in sentences], bool)
    sentences = list(compress(sentences, has_words))
    if options.items == "phrases" and sentences:
        sentences = _phrases(sentences, connectors, options, monitor)
    names = {item: _name(item, options.language) for item in {*chain.from_iterable(sentences)}}
    items = [[names[item] for item in dict.fromkeys(sentence) if item != GAP] for sentence in sentences]
    return np.array(places, np.int64)[has_words], pa.array(items, pa.large_list(TEXT))


def _name(item: str, language: str) -> str:
    name = item.replace(_JOINTS[1], " ").replace(LABEL_JOINT, " ")
    return re.sub(r"(?<![a-z\d]) (?![a-z\d])", "", name) if language in languages.UNSPACED else name


def _phrases(
    sentences: list[Sentence], connectors: frozenset[str], options: TextOptions, monitor: Monitor
) -> list[Sentence]:
    """Merge collocations twice, and keep only those, and the common words with a label, such as "vitamin d"."""
    with monitor.stage("find phrases", 4 * len(sentences)) as advance:

        def counted(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
            for sentence in sentences:
                advance(1)
                yield sentence

        counts = Counter(chain.from_iterable(sentences))
        for joint in _JOINTS:
            runs = chain.from_iterable(map(_runs, counted(sentences)))
            limits = options.min_count, options.min_npmi
            model = Phrases(runs, *limits, delimiter=joint, scoring="npmi", connector_words=connectors).freeze()
            sentences = [model[sentence] for sentence in counted(sentences)]
    labelled = {word for word, count in counts.items() if LABEL_JOINT in word and count >= options.min_count}
    phrases = [[item for item in sentence if item not in counts or item in labelled] for sentence in sentences]
    if not any(phrases):
        raise TspmgError(
            f"No phrase occurs {options.min_count} times in these {len(sentences):,} sentences. Set ",
            Option("text_items", "words"),
            ", or give text_transactions a lower min_count.",
        )
    return phrases


def _runs(sentence: Sentence) -> Iterator[Sentence]:
    return (list(run) for is_word, run in groupby(sentence, GAP.__ne__) if is_word)
