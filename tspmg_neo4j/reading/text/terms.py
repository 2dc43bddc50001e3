"""The items that a reader would choose: phrases, and the single words that name a topic.

A text comes back to what it is about. If one sentence of an abstract has "tachyon", another probably has it too, but
"discuss" is then no likelier than anywhere else. This needs no dictionary, so it holds in any field and language. It
never looks at the edges, so it cannot make a pattern seem stronger than it is.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.reading.text import languages
from tspmg_neo4j.reading.text.phrases import JOINTS, STEPS_PER_SENTENCE, learn_phrases, merged, words_in
from tspmg_neo4j.reading.text.words import GAP, LABEL_JOINT, Sentence
from tspmg_neo4j.runtime.arrays import Array, entry_rows

_LEAST_COUNT, _MOST_COUNT = 4, 25  # the range of the default `min_count`
_LOWER_BAR = 0.5  # of the average word's excess, for an item that has other evidence in its favour
_COMMON_SHARE = 0.01  # a word in more of the sentences may be too general, as "model" is,
_COMMON_LIFT = 10  # unless a text that has it is this many times likelier to have it again
_FILLER_SHARE = 1 / 3  # a filler, such as "discuss", comes back less than this share as much as the average word,
_FILLER_EVIDENCE = 10  # where the average word would have come back this many times
_FIXED_NPMI = 0.6  # words that go together this strongly are a term, even if one is a filler: "support vector",
_NAME_NPMI = 0.8  # and this strongly, even if all are: "monte carlo"


def default_min_count(sentence_count: int) -> int:
    """Ask for more occurrences in a larger corpus: 4 in 500 abstracts, 7 in 3,000 and 25 in 30,000."""
    return min(max(round(math.sqrt(sentence_count) / 16), _LEAST_COUNT), _MOST_COUNT)


def only_terms(sentences: list[Sentence], owners: Array, options: TextOptions, monitor: Monitor) -> list[Sentence]:
    """Keep the terms of each sentence. `owners` numbers the vertex of each."""
    min_count = options.min_count or default_min_count(len(sentences))
    # Copies of a sentence, as co-authors hold them, are no further evidence.
    numbers, _ = pd.factorize(np.fromiter(map(tuple, sentences), object, len(sentences)))
    firsts = np.unique(numbers, return_index=True)[1]
    distinct = [sentences[first] for first in firsts]
    chosen = _terms_of_distinct(distinct, owners[firsts], min_count, options, monitor)
    return [chosen[number] for number in numbers]


def _terms_of_distinct(
    sentences: list[Sentence], owners: Array, min_count: int, options: TextOptions, monitor: Monitor
) -> list[Sentence]:
    connectors = languages.connectors(options.language)
    words = _recurrence(sentences, owners).drop([GAP, *connectors], errors="ignore")
    usual = max(np.average(words["excess"], weights=words["sentences"]), 0)
    fillers = set(words.index[_are_fillers(words, usual)])

    with monitor.stage("find phrases", STEPS_PER_SENTENCE * len(sentences)) as advance:
        for joint in JOINTS:
            model = learn_phrases(sentences, joint, min_count, options, advance)
            sentences = merged(sentences, model, advance)
            items = _recurrence(sentences, owners)
            come_back = set(items.index[_come_back(items, _LOWER_BAR * usual)])
            parts = {
                phrase: phrase.split(joint)
                for phrase, npmi in model.phrasegrams.items()
                if phrase not in come_back and _is_turn_of_speech(phrase, npmi, fillers, connectors)
            }
            sentences = [[part for item in sentence for part in parts.get(item, (item,))] for sentence in sentences]

    # A word must also come back where it stands alone, or it is only a piece of phrases, as "hole" is.
    topics = come_back.intersection(words.index[_come_back(words, usual) & ~_are_general(words)])
    terms = {}
    for spellings in _by_letters(Counter(chain.from_iterable(sentences))):
        [(commonest, _)] = spellings.most_common(1)
        is_term = commonest in topics or LABEL_JOINT in commonest or len(words_in(commonest)) > 1
        if is_term and spellings.total() >= min_count:
            terms.update(dict.fromkeys(spellings, commonest))
    return [[terms[item] for item in sentence if item in terms] for sentence in sentences]


def _by_letters(counts: Counter[str]) -> Iterable[Counter[str]]:
    """Group the items that differ only in spaces and hyphens, as "brane world", "brane-world" and "braneworld" do."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for item, count in sorted(counts.items()):  # so that a tie does not depend on the order of the texts
        groups["".join(words_in(item)).replace("-", "")][item] = count
    return groups.values()


def _recurrence(sentences: list[Sentence], owners: Array) -> pd.DataFrame:
    """Measure how each word comes back within the text of a vertex.

    `share` is the share of all sentences that have the word. Each of them gives as many `chances` as its vertex has
    other sentences, and those that have the word too are `returns`. `excess` is returns / chances − share.
    """
    codes, words = pd.factorize(np.array(list(chain.from_iterable(sentences)), object))
    rows = entry_rows(np.array([len(sentence) for sentence in sentences]))
    has_word = sparse.csr_array((np.ones(len(codes), bool), (rows, codes)), (len(sentences), len(words))).tocoo()
    vertices, _ = pd.factorize(owners)
    by_vertex = sparse.csr_array((np.ones(has_word.nnz), (vertices[has_word.row], has_word.col)))
    counts = by_vertex.sum(axis=0)
    shares = counts / len(sentences)
    returns = by_vertex.power(2).sum(axis=0) - counts
    chances = (np.bincount(vertices)[: by_vertex.shape[0]] - 1) @ by_vertex
    excess = (returns - shares * chances) / np.maximum(chances, 1)
    columns = {"sentences": counts, "share": shares, "returns": returns, "chances": chances, "excess": excess}
    return pd.DataFrame(columns, words)


def _come_back(words: pd.DataFrame, bar: float) -> pd.Series:
    """Where each vertex has one sentence, such as a title, nothing can come back, and so nothing is ruled out."""
    return (words["excess"] >= bar) | (words["chances"] == 0)


def _are_general(words: pd.DataFrame) -> pd.Series:
    """Tell which words belong to the whole corpus. Without any chances, they are those in over 5% of the sentences."""
    return_rate = (words["returns"] + 0.5) / (words["chances"] + 1)
    return (words["share"] > _COMMON_SHARE) & (return_rate < _COMMON_LIFT * words["share"])


def _are_fillers(words: pd.DataFrame, usual: float) -> pd.Series:
    return (words["excess"] < _FILLER_SHARE * usual) & (usual * words["chances"] >= _FILLER_EVIDENCE)


def _is_turn_of_speech(phrase: str, npmi: float, fillers: set[str], connectors: frozenset[str]) -> bool:
    """Tell "paper present" and "study black hole" from a term."""
    words = [word for word in words_in(phrase) if word not in connectors]
    if fillers.issuperset(words):
        return npmi < _NAME_NPMI
    return npmi < _FIXED_NPMI and not fillers.isdisjoint((words[0], words[-1]))
