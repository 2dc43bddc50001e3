"""The planted effects are measured from the tables with pandas alone."""

import numpy as np
import pandas as pd
import pytest

import tspmg_neo4j as tspmg
from tspmg_neo4j.datasets import forum
from tspmg_neo4j.datasets import forum_tables as planted

FORUM = forum()
USERS, QUESTIONS, ANSWERS = FORUM.tables()
MONTH = pd.Timedelta(days=30)


@pytest.fixture(scope="module")
def sequences():
    """A row for each question that a helper answered, each asker they helped, and each question of that asker."""
    asks = QUESTIONS.assign(topic=QUESTIONS["tags"].str.split("|").str[0].astype("category")).drop(columns="tags")
    knows = ANSWERS[["user", "question"]].merge(asks.rename(columns={"id": "question", "user": "asker"}))
    edges = knows[["user", "asker"]].drop_duplicates()
    asks = asks.rename(columns={"user": "asker"})
    return knows.drop(columns="asker").merge(edges).merge(asks, on="asker", suffixes=("_0", "_1"))


def lifts(sequences):
    counts = pd.crosstab(*(sequences.query("question != id")[f"topic_{at}"] for at in (0, 1)))
    return (counts * counts.sum().sum() / np.outer(counts.sum(axis=1), counts.sum())).stack()


def test_the_graph_is_who_helps_whom(sequences):
    result = tspmg.support(FORUM, [["sql", "django"]])
    assert result.total == len(sequences)
    assert result.rows[0]["support"] == len(sequences.query("topic_0 == 'sql' and topic_1 == 'django'"))
    knows, asks = FORUM.to_frames()[1]
    assert sorted(asks["time"]) == sorted(QUESTIONS["created"])
    assert len(knows.merge(asks, on=["transaction_key", "time", "items"])) == len(ANSWERS)
    assert forum().equals(FORUM)
    assert not forum(2).equals(FORUM)


def test_effects_between_fields_run_one_way(sequences):
    lift = lifts(sequences)
    assert min(lift[pair] for pair in planted.HELPS) > 1.5
    assert max(lift[pair[::-1]] for pair in planted.HELPS) < 1.1
    assert min(lift[field, field] for field in planted.FIELDS) > 3


def test_effects_in_time(sequences):
    steps = sequences["created_1"] - sequences["created_0"]
    ever, after, before = (
        lifts(sequences[kept]) for kept in (steps.notna(), *(d.between(MONTH * 0, MONTH) for d in (steps, -steps)))
    )
    assert after[planted.FOLLOWS] > 3
    assert max(ever[planted.FOLLOWS], before[planted.FOLLOWS], after[planted.FOLLOWS[::-1]]) < 1.5
    assert after[planted.TOGETHER] > 2
    assert ever[planted.TOGETHER] == pytest.approx(1, abs=0.2)
    for pair, sign in (planted.RISING, 1), (planted.FALLING, -1):
        holds = (sequences["topic_0"] == pair[0]) & (sequences["topic_1"] == pair[1])
        assert (sign * np.diff(holds.groupby(sequences["created_1"].dt.year).mean()) > 0).tolist() == [True] * 3


def test_the_plan_follows_whom_a_user_helps(sequences):
    share = sequences["topic_1"].isin(planted.PRO_FIELDS).groupby(sequences["user"]).mean()
    assert 0.3 < share.corr(USERS.set_index("id")["plan"].eq("pro")) < 0.7


def test_loading(db, cypher):
    cypher("CREATE (:User {id: 1, plan: 'mine'})")
    with pytest.raises(tspmg.TspmgError, match=r'"User" that are not of this forum'):
        FORUM.load(db)
    assert cypher("MATCH (n) DETACH DELETE n RETURN count(*) AS nodes") == [{"nodes": 1}]
    FORUM.load(db)
    cypher("MATCH (a:Answer) WHERE a.id > 9000 DETACH DELETE a")  # as if the load had been cut short
    FORUM.load(db)
    counts = {row["type"]: row["n"] for row in cypher("MATCH ()-[r]->() RETURN type(r) AS type, count(*) AS n")}
    tags = QUESTIONS["tags"].str.split("|").str.len().sum()
    assert counts == {"ASKED": len(QUESTIONS), "TAGGED": tags, "PROVIDED": len(ANSWERS), "ANSWERED": len(ANSWERS)}
    [last] = cypher("MATCH (u)-[:ASKED]->(q:Question {id: 16000}) RETURN u.id AS user, q.created AS created")
    assert (last["user"], last["created"].to_native()) == tuple(QUESTIONS.iloc[-1][["user", "created"]])
    [sums] = cypher("MATCH ()-[r:PROVIDED]->() RETURN sum(r.score) AS score")
    assert sums["score"] == ANSWERS["score"].sum()
    FORUM.load(db, areas=True)
    areas = cypher("MATCH (tag:Tag)-[:PART_OF]->(area:Tag) RETURN tag.name AS tag, area.name AS area")
    assert {row["tag"]: row["area"] for row in areas} == planted.AREAS
    with pytest.raises(tspmg.TspmgError, match="not of this forum"):
        forum(2).load(db)
