"""A real question-and-answer site in its usual model, and the view of who helps whom."""

import csv
import gzip

import tspmg_neo4j as tspmg

HELPS = {
    "path": "(helper:User)-[:PROVIDED]->()-[:ANSWERED]->()<-[:ASKED]-(asker:User)",
    "positions": {
        name: {"transactions_via": via, "items_via": "TAGGED", "items_property": "name", "time_property": "created"}
        for name, via in (("helper", "-[:PROVIDED]->()-[:ANSWERED]->"), ("asker", "ASKED"))
    },
}
RULES = {  # by the names of their answers in who-helps-whom.json
    "plain": {},
    "distinct_transactions": {"distinct_transactions": True},
    "increasing_within_30_days": {"time_order": "increasing", "within": "30d"},
}
_KEYS = {"User": "id", "Question": "id", "Answer": "id", "Tag": "name"}
_STORE = {
    "users": "CREATE (:User {id: toInteger(row.id), reputation: toInteger(row.reputation)})",
    "questions": """
        CREATE (q:Question {id: toInteger(row.id), created: datetime(row.created)})
        FOREACH (name IN split(row.tags, '|') | MERGE (t:Tag {name: name}) CREATE (q)-[:TAGGED]->(t))
        WITH q, row MATCH (u:User {id: toInteger(row.user)}) CREATE (u)-[:ASKED]->(q)""",
    "answers": """
        MATCH (q:Question {id: toInteger(row.question)})
        CREATE (a:Answer {id: toInteger(row.id), created: datetime(row.created), score: toInteger(row.score),
                          accepted: toBoolean(row.accepted)})-[:ANSWERED]->(q)
        WITH a, row MATCH (u:User {id: toInteger(row.user)}) CREATE (u)-[:PROVIDED]->(a)""",
}


def load_site(driver, folder):
    for label, key in _KEYS.items():
        driver.execute_query(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
    for name, store in _STORE.items():
        with gzip.open(folder / f"{name}.csv.gz", "rt", encoding="utf-8") as lines:
            rows = list(csv.DictReader(lines))
        for start in range(0, len(rows), 5000):
            driver.execute_query(f"UNWIND $rows AS row {store}", rows=rows[start : start + 5000])


def as_known(graph, rules):
    """Mine the top 20 of single items, and return them in the form of the known answers."""
    result = tspmg.mine(graph, k=20, max_items=1, **rules)
    patterns = [{"pattern": [*map(list, row["pattern"])], "support": row["support"]} for row in result.rows]
    return {"total": result.total, "patterns": patterns}
