"""`inspect` suggests only views that give rows, and finds those that a database plainly has."""

import tspmg_neo4j as tspmg

# Shaped like Neo4j's Movies sample: those who follow each other never act, roles never repeat, and taglines are few.
MOVIES = """
    UNWIND range(0, 37) AS m
    CREATE (:Movie {id: m, title: 'Movie ' + m, released: 1990 + m % 9,
                    tagline: 'Once upon a time there was nothing like story' + m + ' for anyone at all'})
    WITH count(*) AS _ UNWIND range(0, 129) AS p
    CREATE (person:Person {name: 'Person ' + p, born: CASE WHEN p < 127 THEN 1940 + p % 31 END})
    WITH person, p MATCH (movie:Movie)
    FOREACH (_ IN CASE WHEN p < 100 AND movie.id IN [p % 38, p * 7 % 38] THEN [1] ELSE [] END |
             CREATE (person)-[:ACTED_IN {roles: ['Role ' + p + '-' + movie.id]}]->(movie))
    FOREACH (_ IN CASE WHEN 100 <= p < 127 AND movie.id % 19 = p % 19 THEN [1] ELSE [] END |
             CREATE (person)-[:DIRECTED]->(movie))
    FOREACH (_ IN CASE WHEN 110 <= p < 127 AND movie.id % 7 = p % 7 THEN [1] ELSE [] END |
             CREATE (person)-[:PRODUCED]->(movie))
    FOREACH (_ IN CASE WHEN p >= 127 AND movie.id < 3 THEN [1] ELSE [] END | CREATE (person)-[:REVIEWED]->(movie))
    WITH count(*) AS _ MATCH (a:Person WHERE a.born IS NULL), (b:Person WHERE b.born IS NULL AND a.name < b.name)
    CREATE (a)-[:FOLLOWS]->(b)
"""


def rows_of(db, view):
    return tspmg.mine(getattr(db, view["method"])(**view["options"]), 1, k=1).rows


def test_a_view_without_items_at_both_ends_is_not_suggested(db, cypher):
    cypher("""
        CREATE (:Person {name: 'ann'})-[:FOLLOWS]->(bob:Person {name: 'bob'})
        WITH bob UNWIND ['Up', 'Heat'] AS title CREATE (movie:Movie {title: title})
        FOREACH (name IN ['cy', 'dee', 'eve'] | MERGE (p:Person {name: name}) CREATE (p)-[:ACTED_IN]->(movie))
    """)
    acts = "MATCH (p:Person {name: $name}), (movie:Movie) CREATE (p)-[:ACTED_IN]->(movie)"
    assert db.inspect().views == []
    cypher(acts, name="ann")
    assert db.inspect().views == []

    cypher(acts, name="bob")
    [view] = db.inspect().views
    assert (view["options"]["relationship_types"], sorted(view["items"])) == ("FOLLOWS", ["Heat", "Up"])


def test_each_view_of_a_database_of_films_gives_rows(db, cypher):
    cypher(MOVIES)

    views = db.inspect().views

    assert views
    assert all(rows_of(db, view) for view in views), views


def test_tags_and_times_are_found_beside_a_rare_link(db, cypher):
    """Larger types crowd out the links, other nodes outnumber the tags, and a few texts have a bar in them."""
    cypher("""
        UNWIND range(0, 59) AS n
        CREATE (q:Question {id: n, title: 'Why ' + n + CASE n WHEN 0 THEN ' |psi>' ELSE '' END,
                            body: 'What is the state that we get after step ' + n + left(' |0>', n % 7 / 6 * 4),
                            created: datetime({year: 2020, month: 1 + n % 12}), closed: date({year: 2024})})
        MERGE (tag:Tag {name: 'tag' + n % 5}) CREATE (q)-[:TAGGED]->(tag)
        WITH q, n UNWIND range(1, 9) AS kind UNWIND [1, 2] AS copy
        CREATE (q)-[:$('HAS_' + kind)]->(:$('Part' + kind) {name: n + '-' + copy})
        WITH count(*) AS _ MATCH (a:Question WHERE a.id < 20), (b:Question {id: a.id + 1}) CREATE (a)-[:LINKS_TO]->(b)
    """)

    found = db.inspect()

    holds = {row["property"]: row["holds"] for row in found.properties if row["owner"] == "(:Question)"}
    assert holds == {"id": "a name", "title": "a name", "body": "text", "created": "a time", "closed": "a time"}
    assert found.views[0]["options"] == {
        "node_labels": "Question",
        "relationship_types": "LINKS_TO",
        "items_via": "TAGGED",
        "items_property": "name",
        "time_property": "created",
    }
    assert rows_of(db, found.views[0])


def test_text_is_suggested_with_the_items_that_it_gave(db, cypher):
    cypher("""
        UNWIND range(0, 299) AS n
        CREATE (:Paper {id: n, abstract: 'In this one we have a look at word' + n + ' of the ' +
                                         ['black hole', 'string theory', 'dark matter'][n % 3] + ' and so on.'})
        WITH count(*) AS _ MATCH (a:Paper), (b:Paper {id: a.id + 3}) CREATE (a)-[:CITES]->(b)
    """)

    [view] = db.inspect().views

    assert view["options"]["text_property"] == "abstract"
    assert "black hole" in view["items"]
