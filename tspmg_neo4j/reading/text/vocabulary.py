"""The user's own terms are found in sentences."""

from collections.abc import Iterator, Sequence

import inflect
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.reading.text.words import bare, cleaned, split_at_spaces

Tokens = tuple[str, ...]
_SIGN = r"([^\pL\pM\pN\s\pZ|'’_-]|--+)"  # is a token of its own, so that "C++" is not "C#"


def only_vocabulary(sentences: list[str], options: TextOptions) -> list[list[str]]:
    """Return the terms in each sentence, spelt as in the vocabulary. Of two that start at one word, the longer wins."""
    terms = _spellings(options.vocabulary, options.language)
    beginnings = {tokens[:end] for tokens in terms for end in range(1, len(tokens) + 1)}
    found = (_matches(tokens, terms, beginnings) for tokens in _tokens(sentences, options.language))
    return [list(dict.fromkeys(own)) for own in found]


def _spellings(vocabulary: Sequence[str], language: str) -> dict[Tokens, str]:
    """Map each way of writing a term to the term: as given, with hyphens or without, and in the English plural."""
    names = [term.strip() for term in vocabulary if term.strip()]
    terms: dict[Tokens, str] = {}
    for name, tokens in zip(names, _tokens(cleaned(names), language), strict=True):
        if tokens and terms.setdefault(tokens, name) != name:
            twins = listed([terms[tokens], name])
            raise TspmgError("The ", Option("vocabulary"), f" has one term in two spellings: {twins}. Keep one.")
    for tokens, name in list(terms.items()):
        joined = "-".join(tokens)
        terms.setdefault((joined,), name)
        terms.setdefault(tuple(joined.split("-")), name)
    if language == "en":
        english = inflect.engine()
        for tokens, name in list(terms.items()):
            if tokens[-1][-1:].isalpha() and len(tokens[-1]) > 2:  # "is" is not the plural of "I"
                terms.setdefault((*tokens[:-1], english.plural_noun(tokens[-1])), name)
    return terms


def _tokens(texts: list[str], language: str) -> Iterator[Tokens]:
    spaced = pc.replace_substring_regex(pa.array(texts, TEXT), _SIGN, r" \1 ")
    for tokens in split_at_spaces(pc.replace_substring(spaced, "’", "'"), language).to_pylist():
        yield tuple(bare(token).lower() or token for token in tokens if token)


def _matches(tokens: Tokens, terms: dict[Tokens, str], beginnings: set[Tokens]) -> Iterator[str]:
    start = 0
    while start < len(tokens):
        longest = 0
        size = 1
        while start + size <= len(tokens) and tokens[start : start + size] in beginnings:
            if tokens[start : start + size] in terms:
                longest = size
            size += 1
        if longest:
            yield terms[tokens[start : start + longest]]
        start += max(longest, 1)
