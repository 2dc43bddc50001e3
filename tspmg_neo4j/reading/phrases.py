"""English text becomes sentences of words or of phrases. This is the one module that needs the extra `text`."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress, groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.runtime.arrays import Array

try:
    import inflect
    import sentencex
    from gensim.models.phrases import Phrases
    from gensim.parsing.preprocessing import STOPWORDS
except ImportError as error:
    raise TspmgError('Reading text needs more packages: pip install "tspmg-neo4j[text]".') from error

# gensim's list has nouns that topics are named with.
_STOP_WORDS = STOPWORDS - {"bill", "computer", "fire", "interest", "mill", "system", "thin", "thick"}
_ADDRESS = r"https?://\S+|www\.\S+|\S+@\S+|</?[a-z][^<>]*>|&[a-z]+;"
_PUNCTUATION = r"[^\pL\pM\pN\s\pZ|'_-]+|[\s|]['_-]+|['_-]+[\s|]|--+"  # "|" joins the words of a stored transaction
_RARE_SINGULAR = 20  # a singular this many times rarer than its plural is another word, as "physic" is
_GAP = "."  # stands where a stop word or punctuation stood, and no phrase spans it

Sentence = list[str]


def sentence_items(texts: list[str], options: TextOptions, monitor: Monitor) -> tuple[Array, pa.Array]:
    """Return, for each sentence that has a word, the place of its text in `texts` and the list of its items."""
    places: list[int] = []
    pieces: list[str] = []
    with monitor.stage("split sentences", len(texts)) as advance:
        for place, text in enumerate(texts):
            own = sentencex.segment("en", text)
            pieces += own
            places += [place] * len(own)
            advance(1)
        sentences = _words(pieces)
    has_words = np.array([sentence.count(_GAP) < len(sentence) for sentence in sentences], bool)
    sentences = list(compress(sentences, has_words))
    if options.items == "phrases" and sentences:
        sentences = _phrases(sentences, options, monitor)
    items = [[item for item in dict.fromkeys(sentence) if item != _GAP] for sentence in sentences]
    return np.array(places, np.int64)[has_words], pa.array(items, pa.large_list(TEXT))


def _words(sentences: list[str]) -> list[Sentence]:
    """Split into lower-case words that keep their digits and inner hyphens, as "d3-brane" does, and fold plurals."""
    # Older versions of Arrow's own utf8_normalize take accents apart, whichever form is asked for.
    text = pa.array([unicodedata.normalize("NFKC", sentence) for sentence in sentences], TEXT)
    text = pc.replace_substring(pc.utf8_lower(text), "’", "'")
    text = pc.replace_substring_regex(text, f"{_ADDRESS}|{_PUNCTUATION}", " . ")
    tokens = pc.utf8_split_whitespace(pc.replace_substring(text, "|", " "))
    coded = tokens.flatten().dictionary_encode()
    codes = coded.indices.to_numpy()
    words = [_word(token) for token in coded.dictionary.to_pylist()]
    counts: Counter[str] = Counter()
    for word, count in zip(words, np.bincount(codes).tolist(), strict=True):
        counts[word] += count
    singulars = dict(_singulars(counts))
    flat = np.array([singulars.get(word, word) for word in words], object)[codes].tolist()
    offsets = tokens.offsets.to_pylist()
    return [flat[start:end] for start, end in pairwise(offsets)]


def _word(token: str) -> str:
    word = token.strip("'_-").removesuffix("'s")
    stem = word.split("'")[0]
    is_word = len(word) > 1 and any(map(str.isalpha, word)) and not word.endswith("n't")
    return word if is_word and stem not in _STOP_WORDS else _GAP


def _singulars(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    english = inflect.engine()
    for word, count in counts.items():
        singular = len(word) > 3 and word.endswith("s") and english.singular_noun(word)
        if singular and counts[singular] * _RARE_SINGULAR >= count:
            yield word, singular


def _phrases(sentences: list[Sentence], options: TextOptions, monitor: Monitor) -> list[Sentence]:
    """Merge collocations twice, which gives phrases of up to four words, and keep only those."""
    with monitor.stage("find phrases", 4 * len(sentences)) as advance:

        def counted(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
            for sentence in sentences:
                advance(1)
                yield sentence

        for joint in " +":  # gensim splits a candidate at the joint to score it, so each pass needs its own
            runs = chain.from_iterable(map(_runs, counted(sentences)))
            model = Phrases(runs, options.min_count, options.min_npmi, delimiter=joint, scoring="npmi").freeze()
            sentences = [model[sentence] for sentence in counted(sentences)]
    phrases = [[item.replace("+", " ") for item in sentence if " " in item or "+" in item] for sentence in sentences]
    if not any(phrases):
        raise TspmgError(
            f"No phrase occurs {options.min_count} times in these {len(sentences):,} sentences. "
            'Take "words" as the items, or give text_transactions a lower min_count.'
        )
    return phrases


def _runs(sentence: Sentence) -> Iterator[Sentence]:
    return (list(run) for is_word, run in groupby(sentence, _GAP.__ne__) if is_word)
