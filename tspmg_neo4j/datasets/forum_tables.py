"""The tables of a generated question-and-answer site, and the effects that are planted in them.

Each user knows one field and asks about one. A question is about its asker's field, or about an issue that anyone may
raise, or general. The effects between fields come from who answers the general questions, so each runs one way only.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tspmg_neo4j.runtime.arrays import Array, entry_rows

# (what the helper knows, what the asker asks about) → the share of that asker's general questions that they answer
HELPS = {
    ("sql", "django"): 0.9,
    ("pytorch", "llm"): 0.8,
    ("jquery", "angularjs"): 0.8,
    ("linux", "kubernetes"): 0.7,
    ("statistics", "pandas"): 0.6,
    ("css", "react"): 0.45,
}
FIELDS = (*(field for pair in HELPS for field in pair), "java", "rust", "android", "excel")
LIKE_WITH_LIKE = 0.7  # the share of the answers on a field that come from users who know it
FOLLOWS = ("migration", "data-loss")  # a helper answers on the first, and within a month their asker asks the second
FOLLOWS_SHARE = 0.8  # of the questions on the second
RISING = ("pytorch", "llm")
FALLING = ("jquery", "angularjs")
TOGETHER = ("remote-work", "video-calls")  # both are late, and neither depends on who asks or answers
PRO_FIELDS = ("kubernetes", "llm", "rust")  # users who help askers on these tend to have the plan "pro"
# A field → tags that come with most of its questions, and with no other. With it they make a theme on the map.
COMPANIONS = {
    "java": ("spring", "maven"),
    "rust": ("cargo", "lifetimes"),
    "android": ("kotlin", "gradle"),
    "excel": ("vba", "pivot-tables"),
}
COMPANION_SHARE = 0.7
# A tag → the broader one above it, which no question has itself. It serves as the option `broader`.
AREAS = {
    **dict.fromkeys(("jquery", "angularjs", "css", "react"), "frontend"),
    **dict.fromkeys(("frontend", "django"), "web"),
    **dict.fromkeys(("pytorch", "llm"), "machine-learning"),
    **dict.fromkeys(("machine-learning", "sql", "statistics", "pandas"), "data"),
    **dict.fromkeys(("linux", "kubernetes"), "operations"),
}

_GENERAL = (
    *("debugging", "performance", "testing", "security", "installation", "logging", "configuration", "memory"),
    *("concurrency", "unicode", "dates", "regex", "networking", "caching", "deployment", "documentation"),
    *("authentication", "file-formats", "error-handling", "naming", "versioning", "editors", "licensing", "builds"),
)
_TOPICS = np.array([*FIELDS, *FOLLOWS, *TOGETHER, ""])
_USERS = 3_000
_QUESTIONS = 16_000
_FIELD_SHARE = 0.5  # of the questions are on the asker's field
_ISSUE_SHARE = 0.035  # are on each of the four issues
_START = np.datetime64("2021-01-01", "s")
_DAY = 86_400
_SPAN = 1461 * _DAY


class ForumTables(NamedTuple):
    users: pd.DataFrame  # id, reputation, plan
    questions: pd.DataFrame  # id, user, created, tags
    answers: pd.DataFrame  # id, question, user, created, score, accepted


def forum_tables(seed: int) -> ForumTables:
    rng = np.random.default_rng(seed)
    knows = rng.permutation(_USERS) % len(FIELDS)
    wonders = rng.permutation(_USERS) % len(FIELDS)
    askers = _drawn(rng, rng.lognormal(0, 0.6, _USERS), _QUESTIONS)
    shares = [_FIELD_SHARE, *[_ISSUE_SHARE] * 4, 1 - _FIELD_SHARE - 4 * _ISSUE_SHARE]
    kinds = rng.choice(len(shares), _QUESTIONS, p=shares)
    topics = _TOPICS[np.where(kinds == 0, wonders[askers], len(FIELDS) - 1 + kinds)]
    answered, helpers = _answers(rng, topics, askers, _TOPICS[knows], _TOPICS[wonders])
    times = _times(rng, topics, askers, answered, helpers)

    scores = rng.poisson(np.where(_TOPICS[knows[helpers]] == topics[answered], 3, 1))
    accepted = (np.diff(answered, prepend=-1) > 0) & (rng.random(len(answered)) < 0.6)
    helps_pros = np.bincount(helpers, np.isin(_TOPICS[wonders[askers[answered]]], PRO_FIELDS), _USERS)
    is_pro = rng.random(_USERS) < 0.1 + 0.8 * np.minimum(1, 2 * helps_pros / (1 + np.bincount(helpers, None, _USERS)))
    users = {
        "reputation": 1 + np.bincount(helpers, 10 * scores + 15 * accepted, _USERS).astype(int),
        "plan": np.where(is_pro, "pro", "free"),
    }
    tags = _tags(rng, topics)
    created = _stamps(times[answered] + 60 + rng.exponential(_DAY / 2, len(answered)))
    answers = {"question": answered + 1, "user": helpers + 1, "created": created, "score": scores, "accepted": accepted}
    _add_companions(rng, tags, topics)
    questions = {"user": askers + 1, "created": _stamps(times), "tags": ["|".join(own) for own in tags]}
    return ForumTables(_numbered(users), _numbered(questions), _numbered(answers))


def _numbered(columns: Mapping[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame(columns)
    frame.insert(0, "id", frame.index + 1)
    return frame


def _drawn(rng: np.random.Generator, weights: Array, count: int) -> Array:
    return rng.choice(len(weights), count, p=weights / weights.sum())


def _answers(
    rng: np.random.Generator, topics: Array, askers: Array, knows: Array, wonders: Array
) -> tuple[Array, Array]:
    """Return each answer's question and author. Nobody answers their own question, or one question twice."""
    answered = entry_rows(rng.choice(4, _QUESTIONS, p=[0.08, 0.58, 0.26, 0.08]))
    topic = topics[answered]
    luck = rng.random(len(answered))
    needed = np.where(luck < LIKE_WITH_LIKE, topic, "")
    for (known, asked), share in HELPS.items():
        needed[(topic == "") & (wonders[askers[answered]] == asked) & (luck < share)] = known
    zeal = rng.lognormal(0, 0.7, _USERS)
    helpers = _drawn(rng, zeal, len(answered))
    for field in FIELDS:
        helpers[needed == field] = _drawn(rng, zeal * (knows == field), int((needed == field).sum()))
    return np.divmod(np.unique((answered * _USERS + helpers)[helpers != askers[answered]]), _USERS)


def _times(rng: np.random.Generator, topics: Array, askers: Array, answered: Array, helpers: Array) -> Array:
    """Return the second at which each question is asked. `FOLLOWS` lies in these alone, not in who helps whom."""
    early = np.select([np.isin(topics, RISING), np.isin(topics, TOGETHER)], [2.5, 6], 1)
    times = _SPAN * rng.beta(early, np.where(np.isin(topics, FALLING), 2.5, 1))
    answers = pd.DataFrame({"helper": helpers, "asker": askers[answered], "question": answered})
    causes = answers.loc[topics[answered] == FOLLOWS[0], ["helper", "question"]]
    effects = np.flatnonzero((topics == FOLLOWS[1]) & (rng.random(_QUESTIONS) < FOLLOWS_SHARE))
    pairs = pd.DataFrame({"effect": effects, "asker": askers[effects]}).merge(answers[["helper", "asker"]])
    pairs = pairs.merge(causes).sort_values(["effect", "question"])
    pairs = pairs.iloc[rng.permutation(len(pairs))].drop_duplicates("effect")
    later = times[pairs["question"]] + rng.uniform(1, 25, len(pairs)) * _DAY
    times[pairs["effect"][later < _SPAN]] = later[later < _SPAN]
    return times


def _stamps(seconds: Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(_START + seconds.astype("timedelta64[s]"), tz="UTC")


def _tags(rng: np.random.Generator, topics: Array) -> list[list[str]]:
    general = np.array(_GENERAL)[_drawn(rng, 1 / np.arange(8, 8 + len(_GENERAL)), 2 * _QUESTIONS)].reshape(-1, 2)
    counts = rng.integers(2, size=_QUESTIONS) + (topics == "")
    rows = zip(topics.tolist(), general.tolist(), counts, strict=True)
    return [[tag for tag in dict.fromkeys([topic, *own[:count]]) if tag] for topic, own, count in rows]


def _add_companions(rng: np.random.Generator, tags: list[list[str]], topics: Array) -> None:
    for field, companions in COMPANIONS.items():
        for companion in companions:
            for question in np.flatnonzero((topics == field) & (rng.random(_QUESTIONS) < COMPANION_SHARE)):
                tags[question].append(companion)
