"""Words that go together, such as "black hole", become one item."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from gensim.models.phrases import FrozenPhrases, Phrases

from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.reading.text import languages
from tspmg_neo4j.reading.text.words import GAP, LABEL_JOINT, Sentence

PHRASE_COUNT = 25  # the default `min_count` of `items="phrases"`
# Two passes give phrases of up to four words. gensim splits a candidate at the joint, so each pass needs its own.
JOINTS = (" ", "+")
STEPS_PER_SENTENCE = 2 * len(JOINTS)  # each pass learns, and then merges


def only_phrases(sentences: list[Sentence], options: TextOptions, monitor: Monitor) -> list[Sentence]:
    """Keep the collocations, and the common words with a label, such as "vitamin d"."""
    min_count = options.min_count or PHRASE_COUNT
    counts = Counter(chain.from_iterable(sentences))
    with monitor.stage("find phrases", STEPS_PER_SENTENCE * len(sentences)) as advance:
        for joint in JOINTS:
            model = learn_phrases(sentences, joint, min_count, options, advance)
            sentences = merged(sentences, model, advance)
    labelled = {word for word, count in counts.items() if LABEL_JOINT in word and count >= min_count}
    return [[item for item in sentence if item not in counts or item in labelled] for sentence in sentences]


def learn_phrases(
    sentences: list[Sentence], joint: str, min_count: int, options: TextOptions, advance: Advance
) -> FrozenPhrases:
    runs = chain.from_iterable(map(_runs, _counted(sentences, advance)))
    connectors = languages.connectors(options.language)
    model = Phrases(runs, min_count, options.min_npmi, delimiter=joint, scoring="npmi", connector_words=connectors)
    return model.freeze()


def merged(sentences: list[Sentence], model: FrozenPhrases, advance: Advance) -> list[Sentence]:
    return [model[sentence] for sentence in _counted(sentences, advance)]


def words_in(item: str) -> list[str]:
    first, second = JOINTS
    return item.replace(second, first).split(first)


def _counted(sentences: Iterable[Sentence], advance: Advance) -> Iterator[Sentence]:
    for sentence in sentences:
        advance(1)
        yield sentence


def _runs(sentence: Sentence) -> Iterator[Sentence]:
    """Yield the stretches of words between the gaps."""
    for is_gap, run in groupby(sentence, lambda word: word == GAP):
        if not is_gap:
            yield list(run)
