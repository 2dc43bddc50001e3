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
    codes, spelt = coded.indices.to_numpy(), [_bare(token) for token in coded.dictionary.to_pylist()]
    counts: Counter[str] = Counter()
    lowered: Counter[str] = Counter()
    for word, count in zip(spelt, np.bincount(codes).tolist(), strict=True):
        counts[word] += count
        lowered[word.lower()] += count
    languages.check_language(lowered, options.language)
    singulars = dict(_singulars(counts, lowered)) if options.language == "en" else {}
    dropped = languages.stop_words(options.language) | {word.strip().lower() for word in options.stop_words}
    connectors = languages.CONNECTORS.get(options.language, set()) if options.items == "phrases" else set()
    words = np.array([_word(word, singulars, dropped, connectors) for word in spelt], object)
    flat, offsets = words[codes], tokens.offsets.to_numpy()
    # A lone capital or digit belongs to the word before it. "I" does not, nor "A" among other capitalised words.
    is_label = np.array([bool(re.fullmatch(r"[A-HJ-Z\d]", word)) for word in spelt], bool)[codes]
    is_label[offsets[offsets < len(codes)]] = False
    for at in np.flatnonzero(is_label).tolist():
        is_article = spelt[codes[at]] == "A" and at + 1 < len(codes) and spelt[codes[at + 1]].istitle()
        if flat[at - 1] != GAP and flat[at - 1] not in connectors and not (is_article or is_label[at - 1]):
            flat[at - 1], flat[at] = "", f"{flat[at - 1]}{LABEL_JOINT}{spelt[codes[at]].lower()}"
    listed = flat.tolist()
    return [[*filter(None, listed[start:end])] for start, end in pairwise(offsets.tolist())]


def _tokens(sentences: list[str], options: TextOptions) -> pa.ListArray:
    text = pc.replace_substring(
        pa.array([each.lower() if each.isupper() else each for each in sentences], TEXT), "’", "'"
    )
    phrases = [r"\s+".join(map(re.escape, words)) for stop in options.stop_words if len(words := stop.split()) > 1]
    noise = [rf"(?:^|\s){_COPYRIGHT}.*", _ADDRESS, _QUANTITY, *(rf"(?i:(?:^|\PL){each}(?:\PL|$))" for each in phrases)]
    text = pc.replace_substring_regex(text, "|".join([*noise, _PUNCTUATION]), " . ")
    # Elsewhere an apostrophe ends an article, as in "l'eau".
    text = pc.replace_substring_regex(text, r"\|" if options.language == "en" else r"[|']", " ")
    if options.language in languages.UNSPACED:
        text = pa.array([" ".join(WordBreaker(each, options.language)) for each in text.to_pylist()], TEXT)
    return pc.utf8_split_whitespace(text)


def _bare(token: str) -> str:
    return token.strip("'_-").removesuffix("'s").removesuffix("'S")


def _word(spelt: str, singulars: dict[str, str], dropped: frozenset[str], connectors: set[str]) -> str:
    word = spelt.lower()
    if word in connectors:
        return word
    is_long = len(word) > 1 or (bool(word) and unicodedata.east_asian_width(word) == "W")
    singular = word if spelt.isupper() else singulars.get(word, word)
    is_word = is_long and any(map(str.isalpha, word)) and not word.endswith("n't")
    return singular if is_word and dropped.isdisjoint((word.split("'")[0], singular)) else GAP


def _singulars(counts: Counter[str], lowered: Counter[str]) -> Iterator[tuple[str, str]]:
    """Pair plurals with their singulars. Acronyms such as "AIDS" and names such as "Windows" are no plurals."""
    english = inflect.engine()
    for word, count in lowered.items():
        singular = len(word) > 3 and word.endswith("s") and english.singular_noun(word)
        if singular and lowered[singular] * _RARE_SINGULAR >= count:
            is_name = counts[word.title()] > 2 + 10 * counts[word] and counts[singular] > counts[singular.title()]
            is_subject = word.endswith("ics") and not singular.endswith(_COUNTABLE)
            if not (is_name or is_subject or 2 * counts[word.upper()] > count):
                yield word, singular
