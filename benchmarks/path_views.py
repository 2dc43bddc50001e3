"""Who helps whom on a real question-and-answer site in Neo4j, against plain Cypher. And a hub that must be refused.

python -m benchmarks.path_views [--folder FOLDER]
"""

import argparse
import json
from pathlib import Path

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.database import database
from benchmarks.targets import Targets, timed
from tests.support.physics_qa import HELPS, RULES, as_known, load_site

# For each helper, the tags that their askers hold and the tags that they know. The products are summed by pair of tags.
DIRECT_CYPHER = """
MATCH (helper:User) WHERE EXISTS { (helper)-[:PROVIDED]->() }
CALL (helper) {
  MATCH (helper)-[:PROVIDED]->()-[:ANSWERED]->()-[:TAGGED]->(known)
  WITH known, count(*) AS times RETURN collect([known, times]) AS knows
}
CALL (helper) {
  MATCH (helper)-[:PROVIDED]->()-[:ANSWERED]->()<-[:ASKED]-(asker) WHERE asker <> helper
  WITH DISTINCT asker MATCH (asker)-[:ASKED]->()-[:TAGGED]->(asked) RETURN asked, count(*) AS times
}
UNWIND knows AS known
WITH known[0] AS known, asked, sum(known[1] * times) AS support ORDER BY support DESC LIMIT 100
RETURN known.name, asked.name, support
"""
# The same sums, a known tag at a time, from flat lists that are made once. The fastest that we found.
TUNED_CYPHER = """
CALL () {
  MATCH (helper:User)-[:PROVIDED]->()-[:ANSWERED]->()<-[:ASKED]-(asker:User) WHERE helper <> asker
  WITH helper, collect(DISTINCT asker) AS askers
  CALL (askers) {
    UNWIND askers AS asker MATCH (asker)-[:ASKED]->()-[:TAGGED]->(tag)
    WITH tag, count(*) AS times RETURN collect(tag) AS tags, collect(times) AS counts
  }
  RETURN collect(helper) AS helpers, collect(tags) AS tags, collect(counts) AS counts
}
CALL (helpers) {
  UNWIND range(0, size(helpers) - 1) AS at WITH at, helpers[at] AS helper
  MATCH (helper)-[:PROVIDED]->()-[:ANSWERED]->()-[:TAGGED]->(known)
  WITH known, at, count(*) AS times RETURN known, collect([at, times]) AS knowers
}
CALL (knowers, tags, counts) {
  UNWIND knowers AS one WITH one[1] AS times, tags[one[0]] AS theirs, counts[one[0]] AS often
  UNWIND range(0, size(theirs) - 1) AS at RETURN theirs[at] AS asked, sum(times * often[at]) AS support
}
RETURN known.name, asked.name, max(support) AS support ORDER BY support DESC LIMIT 100
"""


def who_helps_whom(db, targets):
    folder = graphs.data_folder() / "physics-qa"
    if not db.connection.read("MATCH (done:Stored {label: 'physics-qa'}) RETURN done"):
        load_site(db.connection.driver, folder)
        db.connection.write("CREATE (:Stored {label: 'physics-qa'})")
    known = json.loads((folder / "who-helps-whom.json").read_text())
    for case, rules in RULES.items():
        targets.holds(f"{case}: to the last digit", as_known(db.path_view(**HELPS), rules) == known[case])
    found, seconds = timed(db.inspect)
    first = found.views[0]
    targets.holds("inspect: the first view has tags", "homework-and-exercises" in first["items"], f"{seconds:.1f} s")

    untimed = {name: own | {"time_property": None} for name, own in HELPS["positions"].items()}  # as in the queries
    result, ours = timed(lambda: tspmg.mine(db.path_view(HELPS["path"], untimed), max_items=1), repeats=5)
    rows = [(*(item for (item,) in row["pattern"]), row["support"]) for row in result.rows]
    for name, query, repeats in (("direct", DIRECT_CYPHER, 1), ("best", TUNED_CYPHER, 2)):
        records, theirs = timed(lambda query=query: db.connection.read(query), repeats)
        targets.holds(f"the {name} Cypher query finds the same top 100", [*map(tuple, records)] == rows)
        targets.at_least(
            f"times faster than the {name} Cypher query", theirs / ours, 25, f"{ours:.2f} s, {theirs:.1f} s"
        )


def hub(targets):
    """A hop through one node with 50,000 neighbours on each side, on a server with a heap of 512 MB."""
    with database(heap="512m") as db:
        db.connection.write("CREATE (:Shop {name: 'mega'})")
        for create in ("(:Buyer {tags: 'x'})-[:IN]->(hub)", "(hub)-[:OUT]->(:Maker {tags: 'y'})"):
            db.connection.write(f"MATCH (hub:Shop) UNWIND range(1, 50000) AS _ CREATE {create}")
        view = db.path_view("(a:Buyer)-[:IN]->()-[:OUT]->(b:Maker)", {end: {"items_property": "tags"} for end in "ab"})

        def refusal():
            try:
                tspmg.mine(view)
            except tspmg.TooLargeError as error:
                return str(error)
            return ""

        message, seconds = timed(refusal)
        targets.holds("hub: refused by name", "mega" in message, message)
        targets.at_most("hub: seconds until then", seconds, 10)
        targets.holds("hub: the server still answers", db.connection.read("MATCH (n) RETURN count(n)")[0][0] == 100_001)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the server's data here, and reuse the site in it")
    folder = parser.parse_args().folder
    with Targets() as targets:
        with database(folder) as db:
            who_helps_whom(db, targets)
        hub(targets)


if __name__ == "__main__":
    main()
