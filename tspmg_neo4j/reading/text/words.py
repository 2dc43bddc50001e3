"""Texts become sentences of lower-case words."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import inflect
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from icu4py.breakers import WordBreaker

from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.reading.text import languages
from tspmg_neo4j.runtime.arrays import Array

GAP = "."  # stands where a stop word or punctuation stood, and no phrase spans it
LABEL_JOINT = "~"  # between a word and the letter or digit that follows it, as in "vitamin D"

_TAG = r"""</?[a-zA-Z][\w:-]*(?:\s+[\w:-]+=(?:"[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>"""
_TEX_PREAMBLE = r"\\(?:documentclass|usepackage|setlength|begin|end|cite\w*|ref|label)(?:\[[^\]]*\]|\{[^{}]*\})+"
_TEX_ACCENT = r"""\{\\["'`^~]\{?(\w)\}?\}|\\["'`^~]\{(\w)\}|\\["'`^~](\w)"""
_COPYRIGHT = r"(?i:©|\(c\) ?(?:19|20)\d\d|copyright:? ?(?:©|\(c\)|(?:19|20)\d\d)|all rights reserved)"
_ADDRESS = r"(?i:https?://\S+|www\.\S+)|\S+@\S+"
_QUANTITY = r"\b\d+(?:(?:[.,]\d+)+\b| ?%)"
_PUNCTUATION = r"[^\pL\pM\pN\s\pZ|'_-]+|[\s|]['_-]+|['_-]+[\s|]|--+"  # "|" joins the words of a stored transaction
_RARE_SINGULAR = 20  # a singular this many times rarer than its plural is another word, as "len" is
# Words in -ics name a subject, as "statistics" does, but for these.
_COUNTABLE = ("antibiotic", "characteristic", "clinic", "critic", "demic", "fabric", "heuristic", "metric", "topic")

Sentence = list[str]


def cleaned(texts: Sequence[str]) -> list[str]:
    """Drop markup, and the publisher's notice at the end of an abstract."""
    text = pa.array([unicodedata.normalize("NFKC", html.unescape(text)) for text in texts], TEXT)
    for pattern, replacement in (
        (_TEX_ACCENT, r"\1\2\3"),
        (rf"{_TAG}|{_TEX_PREAMBLE}|\\[a-zA-Z]+", " , "),
        (rf"([.!?]\)?)\s*{_COPYRIGHT}.{{0,200}}\s*$", r"\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text.to_pylist()


def words_of(sentences: list[str], options: TextOptions) -> list[Sentence]:
    """Split into words that keep their digits and inner hyphens, as "d3-brane" does, and fold English plurals."""
    tokens = _tokens(sentences, options)
    coded = tokens.flatten().dictionary_encode()
    codes = coded.indices.to_numpy()
    spellings = [bare(token) for token in coded.dictionary.to_pylist()]
    counts: Counter[str] = Counter()
    lowered: Counter[str] = Counter()
    for spelt, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        counts[spelt] += count
        lowered[spelt.lower()] += count
    languages.check_language(lowered, options.language)

    singulars = dict(_singulars(counts, lowered)) if options.language == "en" else {}
    dropped = languages.stop_words(options.language)
    if options.items == "terms" and options.language == "en":
        dropped -= {"de"}  # it starts names: "de novo", "de Sitter"
    dropped |= {word.strip().lower() for word in options.stop_words}
    connectors = frozenset() if options.items == "words" else languages.connectors(options.language)
    words = np.array([_word(spelt, singulars, dropped, connectors) for spelt in spellings], object)[codes]
    offsets = tokens.offsets.to_numpy()
    _join_labels(words, spellings, codes, offsets, connectors)
    in_order = words.tolist()
    return [[word for word in in_order[start:end] if word] for start, end in pairwise(offsets.tolist())]


def split_at_spaces(texts: pa.Array, language: str) -> pa.ListArray:
    """Split texts whose punctuation stands apart already."""
    # Outside English an apostrophe ends an article, as in "l'eau".
    texts = pc.replace_substring_regex(texts, r"\|" if language == "en" else r"[|']", " ")
    if language in languages.UNSPACED:
        texts = pa.array([" ".join(WordBreaker(text, language)) for text in texts.to_pylist()], TEXT)
    return pc.utf8_split_whitespace(texts)


def bare(token: str) -> str:
    """Drop the quotes and dashes around a word, and its possessive ending."""
    return token.strip("'_-").removesuffix("'s").removesuffix("'S")


def _tokens(sentences: list[str], options: TextOptions) -> pa.ListArray:
    texts = pa.array([sentence.lower() if sentence.isupper() else sentence for sentence in sentences], TEXT)
    texts = pc.replace_substring(texts, "’", "'")
    noise = [rf"(?:^|\s){_COPYRIGHT}.*", _ADDRESS, _QUANTITY]
    for words in map(str.split, options.stop_words):
        if len(words) > 1:
            phrase = r"\s+".join(map(re.escape, words))
            noise.append(rf"(?i:(?:^|\PL){phrase}(?:\PL|$))")
    texts = pc.replace_substring_regex(texts, "|".join([*noise, _PUNCTUATION]), f" {GAP} ")
    return split_at_spaces(texts, options.language)


def _word(spelt: str, singulars: dict[str, str], dropped: frozenset[str], connectors: frozenset[str]) -> str:
    word = spelt.lower()
    if word in connectors:
        return word
    if not any(map(str.isalpha, word)) or word.endswith("n't"):
        return GAP
    if len(word) == 1 and unicodedata.east_asian_width(word) != "W":
        return GAP
    singular = word if spelt.isupper() else singulars.get(word, word)
    if singular in dropped or word.split("'")[0] in dropped:
        return GAP
    return singular


def _join_labels(words: Array, spellings: list[str], codes: Array, offsets: Array, connectors: frozenset[str]) -> None:
    """Join each lone capital or digit to the word before it, in place, and leave "" where that word stood.

    "I" is no label, and nor is "A" among other capitalised words.
    """
    is_label = np.array([bool(re.fullmatch(r"[A-HJ-Z\d]", spelt)) for spelt in spellings], bool)[codes]
    is_label[offsets[offsets < len(codes)]] = False
    for at in np.flatnonzero(is_label).tolist():
        label = spellings[codes[at]]
        before = words[at - 1]
        is_article = label == "A" and at + 1 < len(codes) and spellings[codes[at + 1]].istitle()
        if before == GAP or before in connectors or is_article or is_label[at - 1]:
            continue
        words[at - 1] = ""
        words[at] = f"{before}{LABEL_JOINT}{label.lower()}"


def _singulars(counts: Counter[str], lowered: Counter[str]) -> Iterator[tuple[str, str]]:
    """Pair plurals with their singulars. Acronyms such as "AIDS" and names such as "Windows" are no plurals."""
    english = inflect.engine()
    for word, count in lowered.items():
        if len(word) <= 3 or not word.endswith("s"):
            continue
        singular = english.singular_noun(word)
        if not singular or lowered[singular] * _RARE_SINGULAR < count:
            continue
        is_name = counts[word.title()] > 2 + 10 * counts[word] and counts[singular] > counts[singular.title()]
        is_subject = word.endswith("ics") and not singular.endswith(_COUNTABLE)
        is_acronym = 2 * counts[word.upper()] > count
        if not (is_name or is_subject or is_acronym):
            yield word, singular
