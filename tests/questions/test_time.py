"""What comes first and what is rising, on planted and on real data."""

import json
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import tspmg_neo4j as tspmg
from tspmg_neo4j.datasets.forum_tables import FALLING, FOLLOWS, RISING, TOGETHER

FORUM = tspmg.datasets.forum()
MONTH = {"time_order": "increasing", "within": "30d"}
POSITIONS = {"helper": "User", "asker": "User"}


def pairs(result):
    return [tuple(item for (item,) in row["pattern"]) for row in result.rows]


def one_edge(*times):
    held = {
        "vertex": ["a"] * len(times) + ["b"],
        "items": [*map(str, range(len(times))), "z"],
        "time": [*times, times[0]],
    }
    return tspmg.Graph.from_frames({"source": ["a"], "target": ["b"]}, held, time_column="time")


def test_the_known_answers_of_who_helps_whom(data):
    folder = data / "physics-qa"
    questions, answers = (pd.read_csv(folder / f"{name}.csv.gz", dtype=str) for name in ("questions", "answers"))
    asks = questions[["id", "user", "tags", "created"]].rename(columns={"id": "question"})
    knows = answers[["question", "user"]].dropna().merge(asks.rename(columns={"user": "asker"}))
    columns = {"source_column": "user", "target_column": "asker", "vertex_column": "user", "items_column": "tags"}
    columns |= {"transaction_key_column": "question", "time_column": "created"}
    site = tspmg.Graph.from_frames([knows.dropna()], [knows, asks.dropna()], positions=POSITIONS, **columns)
    known = json.loads((folder / "who-helps-whom.json").read_text())

    def figures(result, name):
        return [{"pattern": list(map(list, row["pattern"])), name: row[name]} for row in result.rows]

    for name, rules in {
        "plain": {},
        "distinct_transactions": {"distinct_transactions": True},
        "increasing_within_30_days": MONTH,
    }.items():
        result = tspmg.mine(site, k=20, max_items=1, **rules)
        assert {"total": result.total, "patterns": figures(result, "support")} == known[name]
    trend, slopes = tspmg.trend(site, k=20, max_items=1, at="asker"), known["trend_by_year_at_asker"]
    assert figures(trend, "slope") == [
        row | {"slope": pytest.approx(row["slope"], rel=1e-9)} for row in slopes["patterns"]
    ]
    assert {
        year: tspmg.mine(site.between(year, int(year) + 1, "asker"), k=1).total for year in trend.periods
    } == slopes["totals"]


def test_tachyon_condensation_rises(data):
    edges, held = (
        pd.read_csv(data / "arxiv-hepth" / f"{name}.csv.gz", dtype=str, keep_default_na=False)
        for name in ("edges", "transactions")
    )
    held["month"] = pd.to_datetime(held["vertex"].str[:4], format="%y%m")
    graph = tspmg.Graph.from_frames(edges, held, text_column="items", text_items="phrases", time_column="month")

    rising = tspmg.trend(graph, 1, 10, direction="rising")

    assert any("string field theory" in row["text"] and not row["within_chance"] for row in rising.rows)


def test_what_follows_is_found_and_its_reverse_is_not():
    result = tspmg.discover(FORUM, **MONTH)

    assert pairs(result)[0] == FOLLOWS
    assert not {FOLLOWS[::-1], TOGETHER, TOGETHER[::-1]} & {*pairs(result)}
    assert result.rows[0]["reverse_lift"] < 1.5 < result.rows[0]["hop_lifts_low"][0]


def test_with_the_times_shuffled_the_two_orders_are_alike():
    edges, tables = FORUM.to_frames()
    shuffled = [table.assign(time=table["time"].sample(frac=1, random_state=1).array) for table in tables]
    graph = tspmg.Graph.from_frames(edges, shuffled, positions=POSITIONS, time_column="time")
    options = {"significance": None, "min_lift": None, "rank_by": "frequency", **MONTH}

    rows = [
        tspmg.discover(graph, k=1, starts_with=a, ends_with=b, **options).rows[0] for a, b in (FOLLOWS, FOLLOWS[::-1])
    ]

    assert max(row["hop_lifts_low"] for row in rows) <= min(row["hop_lifts_high"] for row in rows)


def test_items_of_one_era_on_random_edges_are_no_finding():
    rng = np.random.default_rng(1)
    days = rng.integers(1500, size=9000)
    late = rng.random(9000) < (days / 1500) ** 6
    items = np.where(late, rng.choice(["x", "y"], 9000), rng.choice(list("abcdef"), 9000))
    held = {"vertex": rng.integers(1500, size=9000), "items": items, "time": np.datetime64("2020-01-01") + days}
    edges = pd.DataFrame(rng.integers(1500, size=(20_000, 2)), columns=["source", "target"])
    graph = tspmg.Graph.from_frames(edges, pd.DataFrame(held), time_column="time")

    options = {"significance": None, "min_lift": None, "rank_by": "frequency", "starts_with": "x", "ends_with": "y"}
    [unchecked] = tspmg.discover(graph, 1, **options, **MONTH).rows

    assert not tspmg.discover(graph, 1, **MONTH)
    assert unchecked["lift"] > 3
    assert unchecked["hop_lifts"][0] < 1.2


@pytest.mark.parametrize("options", [{}, {"method": "sample", "samples": 100_000, "random_seed": 1}], ids=str)
def test_the_planted_trends_are_found(options):
    rules = {"k": 1, "at": "asker", "weighting": "paths", "distinct_items": True, "max_items": 1, "min_lift": 1.5}

    found = [tspmg.trend(FORUM, direction=direction, **rules, **options) for direction in ("rising", "falling")]

    assert list(map(pairs, found)) == [[RISING], [FALLING]]
    assert list(found[0].series().index) == ["2021", "2022", "2023", "2024"]
    assert found[0].series().iloc[:, 0].is_monotonic_increasing
    assert not options or 0 < found[0].rows[0]["slope_low"] < found[0].rows[0]["slope"]


@pytest.mark.parametrize(
    ("by", "periods", "span"),
    [
        ("year", ("2020", "2021"), 1),
        ("quarter", ("2020-Q4", "2021-Q1"), 1),
        ("month", ("2020-12", "2021-01"), 1),
        ("week", ("2020-W53", "2021-W01"), 1),
        ("day", ("2020-12-31", "2021-01-03", "2021-01-04"), 4),
    ],
)
def test_periods_follow_the_calendar_in_utc(by, periods, span):
    result = tspmg.trend(
        one_edge("2021-01-01T00:30:00+01:00", "2021-01-03T23:59:59Z", "2021-01-04T00:00:00Z"), 1, by=by
    )

    assert (result.periods, result.period_numbers[-1] - result.period_numbers[0]) == (periods, span)


def test_a_span_of_time_holds_its_start_and_not_its_end():
    graph = one_edge("2020-01-01", "2020-06-01", "2021-01-01", None)

    def first_items(*span, **more):
        result = tspmg.mine(graph.between(*span, **more), 1)
        return [first for first, _ in pairs(result)], result.read.transactions_without_time

    assert first_items(2020, 2021) == (["0", "1"], 1)
    assert first_items("2020-06", None) == first_items(date(2020, 1, 2), "2021-01-01T00:00:01") == (["1", "2"], 1)
    assert first_items(None, 2021, at=-1)[0] == ["0", "1", "2", "3"]
    assert tspmg.mine(graph, 1, time_order="decreasing", within=timedelta(days=200)).total == 1


@pytest.mark.parametrize(
    ("within", "start", "last_day", "too_late"),
    [
        ("1y", "2020-01-01", "2021-01-01", "2021-01-02"),
        ("2 years", "2019-03-01", "2021-03-01", "2021-03-02"),
        ("1mo", "2021-07-15", "2021-08-15", "2021-08-16"),
        ("2 months", "2021-07-01", "2021-09-01", "2021-09-02"),
        ("0.5y", "2021-07-01", "2022-01-01", "2022-01-02"),
    ],
)
def test_a_step_of_calendar_months_or_years_always_counts(within, start, last_day, too_late):
    result = tspmg.mine(one_edge(start, last_day, too_late), 1, time_order="decreasing", within=within)

    assert pairs(result) == [("1", "z")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tspmg.trend(tspmg.datasets.paper_example(), 1), "time_property or time_column"),
        (lambda: tspmg.mine(tspmg.datasets.paper_example(), 1, time_order="increasing"), "No transaction has a time"),
        (lambda: tspmg.mine(FORUM, within="30d"), "within needs time_order"),
        (lambda: tspmg.mine(FORUM, time_order="increasing", within="1m"), "15min, 12h, 30d, 2w, 6mo or 1y"),
        (lambda: tspmg.mine(FORUM, time_order="increasing", within="1.5mo"), "a whole number of months"),
        (lambda: tspmg.mine(FORUM, time_order="increasing", within=30), "such as 90s"),
        (lambda: tspmg.trend(FORUM, at="askr"), 'Did you mean "asker"'),
        (lambda: tspmg.trend(FORUM, at=2), "no position"),
        (lambda: FORUM.between("03/04/2020", None), "is no moment"),
        (lambda: FORUM.between(2022, 2022), "must come before"),
        (lambda: tspmg.mine(FORUM).series(), "Only a result of trend"),
        (lambda: tspmg.matches(FORUM, tspmg.mine(FORUM, k=2), rank=3), "has 2 rows"),
        (lambda: tspmg.explain(FORUM, ["sql", "css"], rank=1), "picks a row of a result"),
    ],
)
def test_bad_questions_name_their_cause(call, message):
    with pytest.raises(tspmg.TspmgError, match=message):
        call()


def test_one_period_has_no_slope():
    assert "All sequences lie in one year" in tspmg.trend(one_edge("2020-01-01", "2020-06-01"), 1).reason


def test_a_span_of_time_is_not_stored_as_if_it_were_whole(tmp_path):
    span = FORUM.between(2022, 2023)

    for store in (span.to_frames, lambda: span.save(tmp_path / "span")):
        with pytest.raises(tspmg.TspmgError, match="use the whole graph"):
            store()
    assert not list(tmp_path.iterdir())
