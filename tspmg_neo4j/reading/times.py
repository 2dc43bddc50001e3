"""Dates, date-times and years become microseconds since 1970 in UTC. Frames, files and views all pass through here."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from tspmg_neo4j.errors import Option, TspmgError, either, listed
from tspmg_neo4j.graph.columns import Column, as_names, whole
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.runtime.arrays import Mask, Offsets

_MISSING = ["", "-", "?", "\\n", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null"]
_UNIX = {"unix_seconds": 10**6, "unix_milliseconds": 10**3}
_ORDERS = Option("time_format", "day_first"), Option("time_format", "month_first")
_ZONED = r"[T ].*[Z+-]"
_ISO = r"^(\d{4}-\d\d(-\d\d([T ]\d.*)?)?|\d{8}(T.+)?)$"
_NUMBER = r"^[+-]?[\d,]*\.?\d+([eE][+-]?\d+)?$"
_NUMERIC_DATE = r"(?:^|[\s,])(?P<one>\d\d?)[./-] ?(?P<two>\d\d?)[./-] ?(?P<year>\d\d(?:\d\d)?)(?:$|[\s,T])"
_CLOCK = r"^(?P<before>(?:.*?[\s,T])?\d\d?):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?P<after>.*)$"
_AFTER_CLOCK = r"(\d:\d\d(?:\.\d+)?(?: ?[AP]M)?)"
# dateutil reads UTC+8 as POSIX does, as eight hours behind. It would do the same to EST+5, which is refused.
_UTC_OFFSET = rf"(?i){_AFTER_CLOCK} ?\(?(?:UTC?|GMT) ?([+-]\d\d?(?::?\d\d)?)\b\)?"
_OTHER_OFFSET = rf"{_AFTER_CLOCK} ?[A-Z]{{3,5}}[+-]\d"
# Neo4j, JavaScript and Go add the zone's name to its offset.
_ZONE_AFTER_OFFSET = r"(:\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d?(?::?\d\d)?))(?:\[[\w/:+-]+\]| \([^()]*\)| [A-Z]{3,5})$"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST = datetime(1, 1, 1, tzinfo=UTC)
_LAST = datetime(9999, 12, 31, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SHORT_YEARS = {**{year: 2000 + year for year in range(40)}, **{year: 1900 + year for year in range(70, 100)}}


class _UnclearCenturyError(Exception):
    pass


class _FixedCenturies(parser.parserinfo):  # type: ignore[misc]
    """dateutil would put a two-digit year within 50 years of today."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if year >= 100 or century_specified:
            return year
        if year not in _SHORT_YEARS:
            raise _UnclearCenturyError
        return _SHORT_YEARS[year]


_PARSER = parser.parser(_FixedCenturies())


def is_temporal(column: Column) -> bool:
    return pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)


def read_times(column: Column, label: str, time_format: str | None = None) -> Offsets:
    """Read a whole column of dates, date-times, four-digit years or text, with `NO_TIME` for a missing one.

    `label` names the column in messages. A time without a zone is in UTC, and a year or month stands for its start.
    """
    if is_temporal(column):
        stamps = whole(column).cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False)
        return stamps.cast(pa.int64()).fill_null(NO_TIME).to_numpy()
    coded = as_names(column).dictionary_encode()
    known = ~pc.is_in(pc.utf8_lower(coded.dictionary), pa.array(_MISSING)).to_numpy(zero_copy_only=False)
    texts = coded.dictionary.filter(known)
    if time_format in _UNIX:
        read = _unix(texts, _UNIX[time_format])
    elif time_format and "%" in time_format:
        read = _by_format(texts, time_format)
    else:
        read = _as_typed(texts, label, time_format)
    if (read == NO_TIME).any():
        wanted = "a time in that form" if time_format else "a date, a date-time with a known zone, or a four-digit year"
        raise TspmgError(
            f"{listed(texts.filter(read == NO_TIME)[:1])} in {label} is not {wanted}. Correct it, or say how times are "
            "written with ",
            Option("time_format"),
            ': a pattern such as "%Y%m", "unix_seconds" or "unix_milliseconds".',
        )
    times = np.full(len(known), NO_TIME)
    times[known] = read
    return times[coded.indices.to_numpy()]


def _unix(texts: pa.Array, unit: int) -> Offsets:
    counts = np.asarray(pd.to_numeric(texts.to_pandas(), errors="coerce"), float) * unit
    in_range = (counts >= (_FIRST - _EPOCH) / _MICROSECOND) & (counts <= (_LAST - _EPOCH) / _MICROSECOND)
    return np.where(in_range, counts, NO_TIME).round().astype(np.int64)


def _by_format(texts: pa.Array, form: str) -> Offsets:
    texts = pc.replace_substring_regex(texts, "^(now|today)$", "")  # pandas reads these whatever the format
    try:
        stamps = pd.to_datetime(texts.to_pandas(), format=form, utc=True, errors="coerce")
    except ValueError as error:
        raise TspmgError(Option("time_format", form), f" is not a pattern of strptime: {error}.") from error
    return stamps.dt.tz_localize(None).to_numpy("datetime64[us]").astype(np.int64)


def _as_typed(texts: pa.Array, label: str, order: str | None) -> Offsets:
    texts = pc.replace_substring(texts, "−", "-")
    texts = pc.replace_substring_regex(texts, _UTC_OFFSET, r"\1 \2")
    texts = pc.replace_substring_regex(texts, _ZONE_AFTER_OFFSET, r"\1")
    texts = pc.replace_substring_regex(texts, r"^(\d{4})(\.0)?$", r"\1-01-01")  # pandas writes years with a gap so
    is_iso = _match(texts, _ISO)
    is_zoned = _match(texts, _ZONED)
    times = np.full(len(texts), NO_TIME)
    for own in (is_iso & is_zoned, is_iso & ~is_zoned):  # pandas 2 gives a time without a zone that of the one before
        times[own] = _by_format(texts.filter(own), "ISO8601")
    left = (times == NO_TIME) & ~_match(texts, f"{_NUMBER}|{_OTHER_OFFSET}")
    if left.any():
        times[left] = _in_any_form(texts.filter(left), label, order)
    return times


def _match(texts: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _in_any_form(texts: pa.Array, label: str, order: str | None) -> Offsets:
    """dateutil is slow, so it sees each hour once, and the minutes and seconds are added."""
    clock = pd.Series(texts.to_pylist(), dtype=object).str.extract(_CLOCK)
    hours = (clock["before"] + ":00" + clock["after"]).fillna(texts.to_pandas())
    codes, distinct = pd.factorize(hours)
    fields = pd.Series(distinct, dtype=object).str.extract(_NUMERIC_DATE).astype(float)
    examples = texts.take(np.unique(codes, return_index=True)[1])
    day_first = order == "day_first" if order else _is_day_first(fields, examples, label)
    months = fields["two" if day_first else "one"]  # NaN where the date is not all numbers
    starts = np.full(len(distinct), NO_TIME)
    for at, (text, month) in enumerate(zip(distinct, months, strict=True)):
        try:
            starts[at] = NO_TIME if month > 12 else _parsed(text, day_first and month > 0)
        except _UnclearCenturyError:
            raise TspmgError(
                f"The year of {listed([examples[at]])} in {label} may be in either century. Write it with four digits."
            ) from None
        if starts[at] == NO_TIME:  # the first fault is the one that is reported
            break
    seconds = clock[["minutes", "seconds"]].astype(float).fillna(0).to_numpy() @ (60, 1)
    return np.where(starts[codes] == NO_TIME, NO_TIME, starts[codes] + (seconds * 1e6).round().astype(np.int64))


def _is_day_first(fields: pd.DataFrame, texts: pa.Array, label: str) -> bool:
    """Tell the order of dates such as 03/04/2020 from those whose day is above 12."""
    day_first = (fields["one"] > 12).to_numpy()
    month_first = (fields["two"] > 12).to_numpy()
    if day_first.any() and month_first.any():
        both = listed([texts[day_first.argmax()], texts[month_first.argmax()]])
        raise TspmgError(f"The dates in {label} have the day in different places: {both}. Write them in one way.")
    could_be_year = day_first.any() and not (fields["year"] > 31).any()  # as in 20/03/04
    unclear = ((fields["one"] - fields["two"]).abs() > 0).to_numpy()
    if unclear.any() and (could_be_year or not (day_first | month_first).any()):
        raise TspmgError(
            f"The dates in {label}, such as {listed([texts[unclear.argmax()]])}, can be read in two ways. Set ",
            *either(*_ORDERS),
            ', or give it a pattern such as "%y/%m/%d".',
        )
    return bool(day_first.any())


def _parsed(text: str, day_first: bool) -> int:
    try:
        time = _PARSER.parse(text, default=_FIRST, dayfirst=day_first, tzinfos=_offset)
    except (ValueError, OverflowError):
        return NO_TIME
    if time.year == _FIRST.year:  # the text has none
        return NO_TIME
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def _offset(name: str | None, seconds: int | None) -> Any:
    if name and seconds is None:  # CST and IST each stand for three zones
        raise ValueError(name)
    return seconds
