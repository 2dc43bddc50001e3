"""Links and written features, against a real server."""

import io
import itertools
import json
import sys
from collections import Counter

import pytest
from naive import Naive
from physics_qa import HELPS, RULES, as_known, load_site
from shell import Shell
from tangle import TANGLE, TANGLE_EDGES

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits
from tspmg_neo4j.database.session.queries import FOLDER, OWN_LABELS
from tspmg_neo4j.database.storing import features, links
from tspmg_neo4j.database.storing.clean import CleanReport

# Users and questions have the same ids. A parcel has a relationship of the package's type.
SITE = """
    UNWIND range(1, 6) AS id CREATE (:User {id: id, karma: 10 * id}) WITH count(*) AS done
    UNWIND range(1, 18) AS id
    MATCH (asker:User {id: 1 + id % 5})
    CREATE (asker)-[:ASKED]->(q:Question {id: id, created: CASE WHEN id <> 7 THEN date({year: 2019 + id % 4}) END})
    FOREACH (name IN ['light', 'heat', 'sound'][id % 3..1 + id % 3 + id % 2] |
             MERGE (tag:Tag {name: name}) CREATE (q)-[:TAGGED]->(tag))
    WITH q, asker MATCH (helper:User) WHERE helper <> asker AND (helper.id * q.id) % 7 < 2
    CREATE (helper)-[:PROVIDED]->(:Answer)-[:ANSWERED]->(q)
    WITH count(*) AS done MATCH (u:User {id: 1}) CREATE (:Parcel)-[:CARRIED_BY {share: 1}]->(u)
"""
PAPERS = {"node_labels": "Paper", "relationship_types": "CITES"}


@pytest.fixture
def site(db, cypher):
    for label, key in (("User", "id"), ("Question", "id"), ("Tag", "name")):
        cypher(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
    cypher(SITE)
    return db.path_view(**HELPS)


@pytest.fixture
def papers(db):
    edges = {"source": [u for u, _ in TANGLE_EDGES], "target": [v for _, v in TANGLE_EDGES]}
    rows = [(vertex, "xy"[place % 2]) for vertex, held in TANGLE.items() for place in range(len(held))]
    graph = tspmg.Graph.from_frames(edges, {"vertex": [v for v, _ in rows], "items": [item for _, item in rows]})
    db.load(graph, label="Paper", relationship_type="CITES")
    return db.view(**PAPERS)


@pytest.fixture
def everything(driver):
    """Each node and relationship with its id and properties, in a few large records, which are quick to fetch."""

    def snapshot(ours=True):
        values = "reduce(s = '', key IN keys(x) | reduce(t = s + '|' + key, v IN [] + x[key] | t + '=' + toString(v)))"
        query = f"""
            MATCH (n) WHERE $ours OR NOT labels(n)[0] STARTS WITH 'Tspmg'
            WITH collect(n) AS nodes UNWIND range(0, size(nodes), 5000) AS at
            CALL (nodes, at) {{
              UNWIND nodes[at..at + 5000] AS x RETURN collect(elementId(x) + labels(x) + {values}) AS own
            }}
            CALL (nodes, at) {{
              UNWIND nodes[at..at + 5000] AS n MATCH (n)-[x]->() RETURN collect([elementId(x), {values}]) AS leaving
            }}
            RETURN own + leaving"""
        return {tuple(one) for (page,) in driver.execute_query(query, ours=ours).records for one in page}

    return snapshot


@pytest.fixture
def shares(cypher):
    """(row, position, label, key) → share, for each link of a run."""

    def of(name="run"):
        query = (
            "MATCH (:TspmgRun {name: $name})-[:FOUND]->(p)-[link:CARRIED_BY]->(n) RETURN p.row AS row,"
            " link.position AS position, labels(n)[0] AS label, toString(n.id) AS key, link.share AS share"
        )
        rows = cypher(query, name=name)
        found = {tuple(row.values())[:4]: row["share"] for row in rows}
        assert len(found) == len(rows)
        return found

    return of


def shares_of_paths(rows, labels):
    """The same, from each row's paths and their weights."""
    found = Counter()
    for row, weights in enumerate(rows):
        for (path, weight), position in itertools.product(weights.items(), range(len(labels))):
            found[row, position, labels[position], path[position]] += float(weight / sum(weights.values()))
    return dict(found)


def naive_shares(result, weighting):
    held = {vertex: [["xy"[place % 2]] for place in range(len(own))] for vertex, own in TANGLE.items()}
    truth = Naive(TANGLE_EDGES, held, result.length, weighting)
    return shares_of_paths([truth.carrying(row["pattern"]) for row in result.rows], ["Paper"] * (result.length + 1))


@pytest.mark.parametrize(("length", "weighting"), [(0, "sequences"), (2, "paths")])
def test_shares_equal_the_naive_reference(db, papers, shares, monkeypatch, length, weighting):
    monkeypatch.setattr(links, "BATCH_LINKS", 20)
    db.write(result := tspmg.mine(papers, length, 4, weighting=weighting), "run")
    expected = naive_shares(result, weighting)

    for _ in range(2):
        assert db.link("run", papers) == links.LinkReport(len(expected), 0)
        assert shares() == pytest.approx(expected)
    assert db.read("run") == result

    db.link("run", papers, top=1)
    best = {place[:2]: share for place, share in sorted(expected.items(), key=lambda entry: entry[1])}
    assert sorted((place[:2], round(share, 9)) for place, share in shares().items()) == sorted(
        (place, round(share, 9)) for place, share in best.items()
    )


def test_shares_are_estimated_where_paths_cannot_be_counted(db, papers, shares, monkeypatch):
    db.write(result := tspmg.mine(papers, 4, 2), "run")
    monkeypatch.setattr(limits, "MAX_LISTED_VERTICES", 10)
    monkeypatch.setattr(limits, "MAX_UNFOLDED", 0)

    assert not db.link("run", papers).exact
    assert shares() == pytest.approx(naive_shares(result, "sequences"), abs=0.02)


def test_a_path_view_is_linked_under_the_runs_rules(db, site, shares, cypher):
    whole = site.project()
    questions = [
        (site, whole, tspmg.mine(whole, k=3, distinct_transactions=True, weighting="paths")),
        (site, whole, tspmg.mine(whole, k=3, time_order="increasing", within="400d")),
        (site, whole.between(None, None, "asker"), tspmg.trend(whole, k=3, at="asker")),
        (site.between(2021, None, "asker"), late := whole.between(2021, None, "asker"), tspmg.mine(late, k=3)),
    ]
    for view, graph, result in questions:
        db.write(result, "run")
        db.link("run", view)
        frames = [tspmg.matches(graph, result, rank=row["rank"]) for row in result.rows]
        paths = [{(helper, asker): weight for helper, asker, weight in frame.values} for frame in frames]
        assert [sum(own.values()) for own in paths] == pytest.approx([row["support"] for row in result.rows])
        assert shares() == pytest.approx(shares_of_paths(paths, ["User"] * 2))
    items = cypher("MATCH (item:TspmgItem) RETURN item.name AS name, [(item)-[:STANDS_FOR]->(t:Tag) | t.name] AS tags")
    assert [item["tags"] for item in items] == [[item["name"]] for item in items] != []


def test_a_broader_item_stands_for_its_node(db, site, cypher):
    cypher("""
        CREATE (physics:Tag {name: 'physics'})<-[:PART_OF]-(waves:Tag {name: 'waves'})
        WITH waves MATCH (tag:Tag WHERE tag.name IN ['light', 'sound']) CREATE (tag)-[:PART_OF]->(waves)
    """)
    positions = {name: {**own, "broader_via": "PART_OF"} for name, own in HELPS["positions"].items()}
    view = db.path_view(HELPS["path"], positions)
    db.write(tspmg.support(view, ["waves -> physics"]), "run")

    assert db.link("run", view).carried_by > 0
    standing = cypher("MATCH (item:TspmgItem)-[:STANDS_FOR]->(tag:Tag) RETURN item.name AS item, tag.name AS tag")
    assert sorted(tuple(row.values()) for row in standing) == [("physics", "physics"), ("waves", "waves")]


def test_kinds_with_the_same_keys_are_told_apart(db, site, shares, cypher):
    positions = {"u": {"items_property": ["karma"]}, "q": {"items_via": "TAGGED", "items_property": "name"}}
    view = db.path_view("(u:User)-[:ASKED]->(q:Question)", positions)
    db.write(result := tspmg.support(view, [["karma=20", "heat"], ["karma=20", "unheard of"]]), "run")

    assert db.link("run", view) == links.LinkReport(3, 1)
    assert shares() == {(0, 0, "User", "2"): 1, (0, 1, "Question", "1"): 0.5, (0, 1, "Question", "16"): 0.5}
    db.write_features(view, tspmg.features(view, result, at="q"), "x")
    assert cypher("MATCH (n) WHERE n.x[0] > 0 RETURN labels(n) AS labels, n.id AS id, n.x AS x ORDER BY id") == [
        {"labels": ["Question"], "id": id, "x": [1.0, 0.0]} for id in (1, 16)
    ]


def test_what_is_added_is_in_no_view_and_goes_again(db, site, cypher, everything):
    anything = {"transactions_via": "--", "items_property": "id"}
    views = [
        site,
        db.view(node_labels=["User", "Tag"], edge_pattern="--()--", **anything),
        db.view(node_labels=["User", "Parcel"], relationship_types="CARRIED_BY", orientation="UNDIRECTED", **anything),
    ]
    before, graphs, offered = everything(), [view.project() for view in views], db.inspect()
    result = tspmg.mine(site, k=4)

    def link():
        db.write(result, "run")
        db.link("run", site)
        return cypher("MATCH (:!Parcel)-[link:CARRIED_BY|STANDS_FOR]->() RETURN count(link) AS n")[0]["n"]

    count = link()
    assert everything(ours=False) == before
    db.write(result, "run")
    assert cypher("MATCH (:!Parcel)-[link:CARRIED_BY|STANDS_FOR]->() RETURN link") == []
    assert link() == count > 0
    db.delete("run")
    assert everything() == before

    link()
    db.write_features(site, tspmg.features(site, result), "patterns")
    assert all(view.project().equals(graph) for view, graph in zip(views, graphs, strict=True))
    assert db.inspect() == offered
    with_both = everything()
    assert db.clean() == CleanReport(0)
    assert everything() == with_both
    assert db.clean(runs=True) == CleanReport(0, runs=1, links=count)
    assert everything() != before
    link()
    assert db.clean(features=True) == CleanReport(0, features=1)
    assert (everything(ours=False), db.read("run")) == (before, result)
    assert db.clean(runs=True).links == count
    assert everything() == before


def test_clean_leaves_a_users_node_that_has_one_of_our_labels(db, site, cypher, everything):
    for label in OWN_LABELS:
        cypher(
            f"MATCH (user:User {{id: 1}}) CREATE (ticket:Ticket:{label} {{name: 'mine'}}),"
            " (ticket)-[:CARRIED_BY]->(user), (ticket)-[:STANDS_FOR]->(user)"
        )
    before = everything()
    db.write(tspmg.mine(site, k=2), "run")
    made = db.link("run", site)
    cypher("MATCH (ours:(TspmgRun|TspmgPattern|TspmgItem)&!Ticket) SET ours:Starred")
    cypher("CREATE (:TspmgJob), (:TspmgItem)")

    removed = db.clean(runs=True, features=True)

    assert removed == CleanReport(0, runs=1, jobs=1, links=made.carried_by + made.stands_for)
    assert everything() == before


def test_a_link_that_cannot_be_made_leaves_the_earlier_ones(db, papers, site, shares, monkeypatch):
    db.write(result := tspmg.mine(papers, 1, 2), "run")
    graph = papers.project()
    links.link(db.connection, "run", result, papers, 2)
    linked, own = shares(), db.cypher_view(edges="RETURN 1", transactions="RETURN 1")
    monkeypatch.setattr(limits, "MAX_LINKS", 100)
    for arguments, cause in [
        (("rnu", papers), 'no run "rnu"'),
        (("run", graph), "needs a view"),
        (("run", own), "values, not nodes"),
        (("run", site), "No pattern of the run"),
        (("run", papers, 0), "top"),
        (("run", papers, 26), "up to 104 links"),
    ]:
        with pytest.raises(tspmg.TspmgError, match=cause):
            db.link(*arguments)
    with pytest.raises(tspmg.TspmgError, match="replaced or deleted"):
        links.link(db.connection, "run", tspmg.mine(graph, 1, 3), papers, 2)
    assert shares() == linked != {}


def test_a_run_that_is_replaced_meanwhile_gets_no_links(db, papers, shares, monkeypatch):
    db.write(result := tspmg.mine(papers, 1, 2), "run")
    monkeypatch.setattr(links, "_remove", lambda *_: db.write(result, "run"))

    with pytest.raises(tspmg.TspmgError, match="replaced or deleted"):
        db.link("run", papers)
    assert shares() == {}


def test_keys_of_every_type_are_found(db, cypher):
    keys = [
        *("date('2020-01-02')", "datetime('2020-01-02T03:04:05.6[Europe/Berlin]')", "localdatetime('2020-01-02T03')"),
        *("time('03:04+01:00')", "localtime('03:04')", "duration('P1M2DT3S')", "point({x: 1, y: 2})", "true"),
        *("1.5e30", "7", "'seven'", "[1, 2]"),
    ]
    cypher(f"""
        UNWIND [{", ".join(keys)}] AS id CREATE (:Paper {{id: id, transactions: ['a']}})
        WITH count(*) AS done MATCH (a:Paper {{id: 7}}), (b:Paper) WHERE a <> b CREATE (a)-[:CITES]->(b)
    """)
    view = db.view(**PAPERS, key_property="id")
    db.write(result := tspmg.mine(view, 0), "run")

    assert db.link("run", view) == links.LinkReport(len(keys), 0)
    assert db.write_features(view, tspmg.features(view, result), "x") == features.FeatureReport(len(keys), 1, 0)
    assert cypher("MATCH (n:Paper {x: [1.0]})<-[:CARRIED_BY]-() RETURN count(n) AS n") == [{"n": len(keys)}]


@pytest.mark.parametrize("change", ["SET u.id = 99, t.name = 'other'", "REMOVE u:User, t:Tag SET u:Other, t:Other"])
def test_nothing_is_written_on_a_node_that_has_taken_anothers_id(db, site, cypher, monkeypatch, change):
    """One server holds ids back, and a cluster does not. So the nodes become others just before the write."""
    db.write(result := tspmg.mine(site, k=4), "run")
    frame, whole = tspmg.features(site, result), db.link("run", site)
    [ids] = cypher("""
        MATCH (:TspmgPattern)-[:CARRIED_BY {position: 0}]->(u), (:TspmgItem)-[:STANDS_FOR]->(t)
        RETURN elementId(u) AS u, elementId(t) AS t, u.id AS id, t.name AS name LIMIT 1
    """)
    both = "MATCH (u), (t) WHERE elementId(u) = $u AND elementId(t) = $t"

    def before_writing(module):
        remove = module._remove
        monkeypatch.setattr(module, "_remove", lambda *given: (remove(*given), cypher(f"{both} {change}", **ids)))

    before_writing(links)
    fewer = db.link("run", site)
    cypher(f"{both} SET u:User, u.id = $id, t:Tag, t.name = $name", **ids)
    before_writing(features)
    written = db.write_features(site, frame, "x")

    assert (0 < fewer.carried_by < whole.carried_by, fewer.stands_for) == (True, whole.stands_for - 1)
    assert (written.nodes, written.missing) == (len(frame) - 1, 1)
    marked = "RETURN u.x AS x, COUNT { (u)<-[:CARRIED_BY]-(:TspmgPattern) } + COUNT { (t)<-[:STANDS_FOR]-() } AS links"
    assert cypher(f"{both} {marked}", **ids) == [{"x": None, "links": 0}]


def test_features_are_written_again_and_never_over_a_users_values(db, site, cypher, monkeypatch):
    monkeypatch.setattr(features, "BATCH_NODES", 2)
    name, result = "my `x`", tspmg.mine(site, k=3)

    def stored():
        rows = cypher("MATCH (u:User) WHERE u[$name] IS NOT NULL RETURN toString(u.id) AS id, u[$name] AS x", name=name)
        return {row["id"]: row["x"] for row in rows}

    for at, columns in (("helper", 3), ("asker", 2), ("asker", 2)):  # user 6 asks nothing
        frame = tspmg.features(site, result, at=at).iloc[:, :columns]
        assert db.write_features(site, frame, name) == features.FeatureReport(len(frame), columns, 0)
        assert stored() == dict(zip(frame.index, frame.values.tolist(), strict=True))

    cypher("MATCH (u:User WHERE u.id IN [1, 6]) SET u[$name] = [0.5, 0.25]", name=name)
    edited = stored()
    with pytest.raises(tspmg.TspmgError, match=r"2 'User' nodes have .* overwrite=True"):
        db.write_features(site, frame, name)
    assert stored() == edited
    assert db.write_features(site, frame.rename(index={"2": "gone"}), name, overwrite=True).missing == 1
    assert stored()["1"] == frame.loc["1"].tolist()
    cypher("MATCH (u:User {id: 3}) SET u[$name] = 'mine'", name=name)
    db.clean(features=True)
    assert stored() == {"3": "mine", "6": [0.5, 0.25]}


def test_features_that_cannot_be_written_change_nothing(db, site, everything):
    frame, before = tspmg.features(site, [["light", "heat"]]), everything()
    for given, name, cause in [
        (frame, "id", "view itself reads"),
        (frame, "tspmg_x", "package's own"),
        (frame, "a\\b", "backslash"),
        (frame.values, "x", "not a ndarray"),
        (frame.iloc[:, :0], "x", "nothing to write"),
        (frame.assign(more=float("inf")), "x", "'more' holds something other"),
        (frame.assign(more="text"), "x", "'more' holds something other"),
        (frame.iloc[[0, 0]], "x", "several rows"),
        (frame.rename_axis("user"), "x", "named after a position"),
        (frame.rename(index=lambda key: f"user {key}"), "x", "No 'User' node has a name"),
    ]:
        with pytest.raises(tspmg.TspmgError, match=cause):
            db.write_features(site, given, name, overwrite=True)
    assert everything() == before


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_commands(db, papers, neo4j_env, cypher, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell, view = Shell(capsys), ["--node-labels", "Paper", "--relationship-types", "CITES"]
    shell("mine", *view, "--length", "1", "-k", "2", "--write", "run")
    cypher("MATCH (n:Paper {id: 'A'}) SET n.x = 1")
    write = ["features", "--from-run", "run", *view, "--write-property", "x"]

    assert shell("link", "run", *view, "--top", "2") == "Linked: CARRIED_BY 8, STANDS_FOR 0.\n"
    assert "--overwrite" in shell.refused(*write)
    assert shell.json(*write, "--overwrite") == {"nodes": 8, "columns": 2, "missing": 0}
    assert "--node-labels" in shell.refused("link", "run", "--edges", "edges.csv", "--transactions", "transactions.csv")
    monkeypatch.setattr(sys, "stdin", Terminal("n\nn\ny\n"))
    assert "links 0, features 0" in shell("clean")
    assert "Also remove 1 run" in shell.told
    assert "links 0, features 1" in shell("clean", "--features")
    assert "links 8, features 0" in shell("clean")


def test_the_queries_for_browsing_follow_the_links(db, cypher, shares):
    graph = tspmg.datasets.demo_graph()
    db.load(graph, label="Paper", relationship_type="CITES")
    db.write(result := tspmg.mine(graph, 1, 5), "topics")
    db.link("topics", db.view(**PAPERS))
    linked, paths = shares("topics"), tspmg.matches(graph, result)

    def browse(name, old="", new=""):
        return cypher((FOLDER / "browse" / f"{name}.cypher").read_text(encoding="utf-8").replace(old, new))

    edges = {(row["hop"][0]["id"], row["hop"][2]["id"]) for row in browse("edges")}
    assert set() < edges <= {(source, target) for source, target, _ in paths.values}
    carriers = {(0, row["position"], "Paper", row["node"]["id"]): row["share"] for row in browse("carriers")}
    assert carriers == {place: share for place, share in linked.items() if place[0] == 0}
    assert len(browse("picture")) == sum(len(itemset) + 3 for row in result.rows for itemset in row["pattern"])
    main = browse("main_nodes")[0]
    own = [place for place in linked if place[3] == main["node"]["id"]]
    assert main["patterns"] == len({place[0] for place in own})
    assert len(browse("with_node", "paper-100", main["node"]["id"])) == len(own)


def test_who_helps_whom_on_a_real_site_and_the_way_back_to_its_tags_and_helpers(db, driver, cypher, data, everything):
    load_site(driver, data / "physics-qa")
    view, before = db.path_view(**HELPS), everything()
    graph, known = view.project(), json.loads((data / "physics-qa" / "who-helps-whom.json").read_text())
    for case, rules in RULES.items():
        assert as_known(graph, rules) == known[case]
    first = db.inspect().views[0]
    assert "homework-and-exercises" in first["items"]
    assert tspmg.mine(eval(first["python"]), k=1).total == known["plain"]["total"]

    result = tspmg.mine(graph, k=20, max_items=1, distinct_items=True, distinct_transactions=True)
    db.write(result, "helps")
    links.link(db.connection, "helps", result, view, 25)
    db.write_features(view, frame := tspmg.features(graph, result, at="helper"), "helps")

    [found] = cypher("""
        MATCH (:TspmgRun {name: 'helps'})-[:FOUND]->(p {rank: 1})
        RETURN COLLECT { MATCH (p)-[has:HAS_ITEM]->()-[:STANDS_FOR]->(t:Tag)
                         RETURN t.name ORDER BY has.position } AS tags,
               COLLECT { MATCH (p)-[link:CARRIED_BY {position: 0}]->(u:User)
                         RETURN [toString(u.id), link.share, u.helps[0]] ORDER BY link.share DESC LIMIT 3 } AS helpers
    """)
    best = tspmg.matches(graph, result).groupby("helper")["weight"].sum().nlargest(3)
    assert found["tags"] == [item for (item,) in result.rows[0]["pattern"]]
    assert found["helpers"] == [[id, pytest.approx(part / frame.iloc[:, 0].sum()), part] for id, part in best.items()]
    db.clean(runs=True, features=True)
    assert everything() == before


def test_a_span_of_time_is_not_loaded_as_the_whole_graph(db, cypher):
    held = {"vertex": [1, 2], "items": ["a", "b"], "year": [2020, 2024]}
    graph = tspmg.Graph.from_frames({"source": [1], "target": [2]}, held, time_column="year")

    with pytest.raises(tspmg.TspmgError, match="only for questions"):
        db.load(graph.between(2023, None), label="Paper", relationship_type="CITES")
    assert cypher("MATCH (n) RETURN n") == []
