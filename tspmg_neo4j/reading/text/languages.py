"""What differs between the languages of texts, and the check that a corpus is in the one that was set."""

import unicodedata
from collections import Counter
from collections.abc import Mapping

import stopwordsiso
from gensim.parsing.preprocessing import STOPWORDS

from tspmg_neo4j.errors import Option, TspmgError

UNSPACED = ("ja", "th", "zh")  # no spaces stand between their words
# Stop words that may stand inside a phrase, as in "internet of things".
_CONNECTORS = {
    "ca": {"de", "del"},
    "en": {"of"},
    "es": {"de", "del"},
    "fr": {"de", "des", "du"},
    "it": {"del", "della", "di"},
    "nl": {"van"},
    "pt": {"da", "de", "do"},
}
# gensim's list has nouns that topics are named with, though far fewer than that of stopwordsiso.
_ENGLISH = STOPWORDS - {"bill", "computer", "fire", "interest", "mill", "system", "thin", "thick"}
_ODDS = 3
_SCRIPT_SHARE = 0.05  # a script in which more of its stop words are written is the language's own
# Lists of keywords have next to no stop words, and some of another language by chance.
_LEAST_SHARE = 0.15
_LEAST_WORDS = 3


def stop_words(language: str) -> frozenset[str]:
    if not stopwordsiso.has_lang(language):
        raise TspmgError(Option("language", language), f" is none of {', '.join(sorted(stopwordsiso.langs()))}.")
    return _ENGLISH if language == "en" else frozenset(stopwordsiso.stopwords(language))


def connectors(language: str) -> frozenset[str]:
    return frozenset(_CONNECTORS.get(language, ()))


def check_language(counts: Mapping[str, int], language: str) -> None:
    """Refuse lower-case words that are plainly in another script or language."""
    words = {word: count for word, count in counts.items() if word[:1].isalpha()}
    _check_script(words, language)
    _check_stop_words(words, language)


def _check_script(words: Mapping[str, int], language: str) -> None:
    own = stop_words(language)
    usual = Counter(map(_script, own))
    scripts = {script for script, count in usual.items() if count > _SCRIPT_SHARE * len(own)}
    if language == "ja":
        scripts |= {"CJK", "KATAKANA"}
    written: Counter[str] = Counter()
    for word, count in words.items():
        written[_script(word)] += count * len(word.encode())
    if written.total() > (_ODDS + 1) * sum(written[script] for script in scripts):
        commonest, _ = written.most_common(1)[0]
        raise _other(language, f"most are in {commonest.replace('CJK', 'Chinese').title()} script")


def _check_stop_words(words: Mapping[str, int], language: str) -> None:
    own = stop_words(language)
    rivals = []
    for other in stopwordsiso.langs() - {language}:
        theirs = stop_words(other)
        found = [words[word] for word in theirs - own if len(word) > 1 and word in words]
        ours = sum(words.get(word, 0) for word in own - theirs)
        if sum(found) > _ODDS * ours and len(found) >= _LEAST_WORDS:
            rivals.append((sum(found), other))
    count, rival = max(rivals, default=(0, ""))
    if count > _LEAST_SHARE * sum(words.values()):
        raise _other(language, f'their stop words are those of "{rival}"')


def _script(word: str) -> str:
    return unicodedata.name(word[:1] or " ", "unknown").split()[0]


def _other(language: str, reason: str) -> TspmgError:
    return TspmgError(f'The texts are not in the language "{language}": {reason}. Set ', Option("language"), ".")
