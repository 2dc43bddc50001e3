from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tspmg_neo4j import Graph, TspmgError
from tspmg_neo4j.reading.times import read_times

EDGES = {"source": [1], "target": [2]}


def read(values, time_format=None):
    column = values if isinstance(values, pa.Array) else pa.array(values)
    return read_times(column, "the column", time_format).view("datetime64[us]").tolist()


@pytest.mark.parametrize(
    "value",
    [
        datetime(2020, 3, 25, 14, 5, 9),
        datetime(2020, 3, 25, 16, 5, 9, tzinfo=timezone(timedelta(hours=2))),
        "2020-03-25 14:05:09",
        "2020-03-25T14:05:09.000000000Z",
        "2020-03-25T15:05:09+01:00[Europe/Paris]",
        "2020-03-25 14:05:09 UTC",
        "2020/03/25 14:05:09",
        "25.03.2020 14:05:09",
        "3/25/20 2:05:09 PM",
        "Wed Mar 25 19:35:09 +0530 2020",
        "Wed, 25 Mar 2020 14:05:09 GMT",
        "14:05:09 25/03/2020",
        "2020-03-25 22:05:09 UTC+08:00",
        "2020-03-25T22:05:09utc+8",
        "2020-03-25 15:05:09 GMT+0100",
        "2020-03-25 11:05:09 (UTC−03:00)",
        "25 March 2020 9:05:09 AM GMT-5",
        "25/03/2020 19:35:09 GMT +5:30",
        "Wed Mar 25 2020 15:05:09 GMT+0100 (Central European Standard Time)",
        "2020-03-25 15:05:09 +0100 CET",
        "2020-03-25 15:05:09 +0100 GMT",
        "2020-03-25T09:05:09-05:00[Etc/GMT+5]",
        "2020-03-25T14:05:09Z[UTC]",
        "14:05:09 25-MAR-2020",
    ],
)
def test_one_moment_in_many_forms(value):
    assert read([value, None]) == [datetime(2020, 3, 25, 14, 5, 9), None]


@pytest.mark.parametrize(
    ("values", "time_format", "days"),
    [
        ([2020, None, 1605], None, ["2020", "NaT", "1605"]),
        ([2020.0, float("nan")], None, ["2020", "NaT"]),
        (["2020.0", " 2020-03 ", "March 2020", "NA", ""], None, ["2020", "2020-03", "2020-03", "NaT", "NaT"]),
        ([20200304], None, ["2020-03-04"]),
        ([date(1605, 3, 4)], None, ["1605-03-04"]),
        (pa.array([86_400 * 10**9 + 1], pa.timestamp("ns")), None, ["1970-01-02"]),
        (["03/04/2020", "13/04/2020", "2020/03/04"], None, ["2020-04-03", "2020-04-13", "2020-03-04"]),
        (["03/04/2020", "04/13/2020", "4 Mar 2020"], None, ["2020-03-04", "2020-04-13", "2020-03-04"]),
        (["2020-03-04T01:00+01:00", "2020-03-05T00:00"], None, ["2020-03-04", "2020-03-05"]),
        (["01/01/2020"], None, ["2020"]),
        (["3/25/70", "3/25/99", "3/25/00", "25 Mar 39"], None, [f"{year}-03-25" for year in (1970, 1999, 2000, 2039)]),
        (["03/04/2020"], "day_first", ["2020-04-03"]),
        (["03/04/20"], "month_first", ["2020-03-04"]),
        (["9711", "0203"], "%y%m", ["1997-11", "2002-03"]),
        ([86_400, None], "unix_seconds", ["1970-01-02", "NaT"]),
        (["86400000"], "unix_milliseconds", ["1970-01-02"]),
        (pa.nulls(1), None, ["NaT"]),
    ],
)
def test_days(values, time_format, days):
    assert read(values, time_format) == np.array(days, "datetime64[us]").tolist()


@pytest.mark.parametrize(
    ("values", "time_format", "message"),
    [
        (["01/01/2020", "03/04/2020 10:30"], None, "'03/04/2020 10:30', can be read in two ways.*day_first"),
        (["20/03/04"], None, "two ways"),
        (["13/04/2020", "04/14/2020"], None, "day in different places"),
        (["04/13/2020"], "day_first", "'04/13/2020' in the column is not a time in that form"),
        (["2020", "today"], None, "'today' in the column is not a date"),
        ([1_600_000_000], None, "unix_seconds"),
        ([1_600_000_000_000], "unix_seconds", "not a time in that form"),
        (["2020"], "%Q", "not a pattern"),
        *(([text], None, "is not a date") for text in ("12:30", "March 3", "43891", "99", "2020-02-30", "2020.5")),
        *(([f"2020-03-25 14:05{zone}"], None, "known zone") for zone in (" CST", " EST+5", "[Asia/Tokyo]", " (JST)")),
        (["2020-03-25T14:05[Asia/Tokyo]"], None, "known zone"),
        *(
            (["3/25/20", text], None, f"'{text}' .* either century")
            for text in ("3/25/68", "25 March 40", "3/25/69 2:05")
        ),
        (["25/03/68"], "day_first", "either century"),
        *(([word], "%Y-%m-%d", "not a time in that form") for word in ("now", "today")),
    ],
)
def test_refusals(values, time_format, message):
    with pytest.raises(TspmgError, match=message):
        read(values, time_format)


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        ([date(2020, 3, 4), datetime(2020, 3, 4, 5)], ["2020-03-04", "2020-03-04 05:00"]),
        ([datetime(2020, 3, 4, tzinfo=UTC), 2019], ["2020-03-04", "2019"]),
        (pd.PeriodIndex(["2020Q2", None], freq="Q"), ["2020-04", "NaT"]),
    ],
)
def test_columns_that_arrow_would_misread(cells, times):
    graph = Graph.from_frames(EDGES, pd.DataFrame({"vertex": [1, 2], "items": "a", "on": cells}), time_column="on")
    assert graph.transactions.times.tolist() == np.array(times, "datetime64[us]").view(np.int64).tolist()


def test_times_come_back_from_frames_and_files(tmp_path):
    rows = {"vertex": [1, 2], "items": ["a", "b"], "time": ["2020-03-04 05:06:07.000008", None]}
    assert Graph.from_frames(EDGES, rows).transactions.times is None
    graph = Graph.from_frames(EDGES, rows, time_column="time")
    edges, transactions = graph.to_frames()
    assert transactions["time"][0] == pd.Timestamp(rows["time"][0], tz="UTC")
    assert Graph.from_frames(edges, transactions).equals(graph)
    edges.to_csv(tmp_path / "edges")
    transactions.to_csv(tmp_path / "transactions")
    assert Graph.from_files(tmp_path / "edges", tmp_path / "transactions", time_column="time").equals(graph)
    with pytest.raises(TspmgError, match="must be day_first"):
        Graph.from_frames(EDGES, rows, time_column="time", time_format="european")
