"""Texts become sentences of items. This module and those that it imports need the extra `text`."""

import re
from collections import Counter
from itertools import chain, compress

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.runtime.arrays import Array, Mask

try:
    import sentencex

    from tspmg_neo4j.reading.text import languages
    from tspmg_neo4j.reading.text.phrases import PHRASE_COUNT, only_phrases, words_in
    from tspmg_neo4j.reading.text.terms import default_min_count, only_terms
    from tspmg_neo4j.reading.text.vocabulary import only_vocabulary
    from tspmg_neo4j.reading.text.words import GAP, LABEL_JOINT, Sentence, cleaned, words_of
except ImportError as error:
    raise TspmgError('Reading text needs more packages: pip install "tspmg-neo4j[text]".') from error


def sentence_items(texts: list[str], owners: Array, options: TextOptions, monitor: Monitor) -> tuple[Array, pa.Array]:
    """Return, for each sentence that has a word, the place of its text in `texts` and the list of its items.

    `owners` numbers the vertex of each text.
    """
    places, pieces = _split(texts, options.language, monitor)
    sentences = words_of(pieces, options)
    is_kept = _have_words(sentences, options.language)
    if options.vocabulary:
        found = only_vocabulary(pieces, options)
        is_kept |= np.array([bool(terms) for terms in found], bool)  # a term may be made of stop words
        items = _at_least(list(compress(found, is_kept)), options.min_count)
    else:
        chosen = _chosen(list(compress(sentences, is_kept)), owners[places[is_kept]], options, monitor)
        items = _named(chosen, options.language)
    if items and not any(items):
        raise _nothing_found(len(items), options)
    return places[is_kept], pa.array(items, pa.large_list(TEXT))


def _split(texts: list[str], language: str, monitor: Monitor) -> tuple[Array, list[str]]:
    places: list[int] = []
    pieces: list[str] = []
    with monitor.stage("split sentences", len(texts)) as advance:
        for place, text in enumerate(cleaned(texts)):
            own = sentencex.segment(language, text)
            pieces += own
            places += [place] * len(own)
            advance(1)
    return np.array(places, np.int64), pieces


def _have_words(sentences: list[Sentence], language: str) -> Mask:
    fillers = languages.connectors(language) | {GAP}
    return np.array([not fillers.issuperset(sentence) for sentence in sentences], bool)


def _chosen(sentences: list[Sentence], owners: Array, options: TextOptions, monitor: Monitor) -> list[Sentence]:
    if not sentences:
        return []
    if options.items == "terms":
        return only_terms(sentences, owners, options, monitor)
    if options.items == "phrases":
        return only_phrases(sentences, options, monitor)
    return _at_least(sentences, options.min_count)


def _at_least(sentences: list[Sentence], min_count: int | None) -> list[Sentence]:
    if min_count is None:
        return sentences
    counts = Counter(chain.from_iterable(sentences))
    return [[item for item in sentence if counts[item] >= min_count] for sentence in sentences]


def _named(sentences: list[Sentence], language: str) -> list[list[str]]:
    names = {item: _name(item, language) for item in set(chain.from_iterable(sentences))}
    return [[names[item] for item in dict.fromkeys(sentence) if item != GAP] for sentence in sentences]


def _name(item: str, language: str) -> str:
    name = " ".join(words_in(item)).replace(LABEL_JOINT, " ")
    if language in languages.UNSPACED:
        return re.sub(r"(?<![a-z\d]) (?![a-z\d])", "", name)
    return name


def _nothing_found(sentence_count: int, options: TextOptions) -> TspmgError:
    where = f"in these {sentence_count:,} sentences"
    if options.vocabulary:
        often = f" {options.min_count} times" if options.min_count else ""
        return TspmgError("No term of the ", Option("vocabulary"), f" occurs{often} {where}. Give it a list of terms.")
    if options.items == "words":
        return TspmgError(f"No word occurs {options.min_count} times {where}. Lower ", Option("min_count"), ".")
    if options.items == "phrases":
        what = f"No phrase occurs {options.min_count or PHRASE_COUNT}"
    else:
        what = f"No phrase or word that names a topic occurs {options.min_count or default_min_count(sentence_count)}"
    return TspmgError(
        f"{what} times {where}. Set ", Option("text_items", "words"), ", or lower ", Option("min_count"), "."
    )
