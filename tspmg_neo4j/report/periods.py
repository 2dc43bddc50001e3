"""Which periods of a trend or a comparison are large enough to speak of."""

from statistics import fmean

from tspmg_neo4j.answers import Answer, Row

LEAST_SEQUENCES = 30
LEAST_SHARE = 0.05  # of the mean period's sequences. One paper can have hundreds, so a count alone does not tell
LEAST_HITS = 10  # behind a lift


def large_periods(result: Answer) -> list[int]:
    """Return the places of the periods with enough sequences. Runs that did not record their sizes have none."""
    sizes = result.period_sequences
    if not sizes:
        return []
    least = max(LEAST_SEQUENCES, LEAST_SHARE * fmean(sizes))
    return [place for place, size in enumerate(sizes) if size >= least]


def drawn_periods(result: Answer) -> list[int]:
    """Return the periods that a line passes through: the large ones, or all if those make no line."""
    large = large_periods(result)
    return large if len(large) > 1 else list(range(len(result.periods)))


def quotable_periods(result: Answer, row: Row) -> list[int]:
    """Return the large periods in which a row's frequency has an interval no wider than its peak."""
    large = large_periods(result)
    if "series_low" not in row or not large:
        return large
    peak = max(row["series"][place] for place in large)
    return [place for place in large if row["series_high"][place] - row["series_low"][place] <= peak]


def has_quotable_lift(result: Answer, place: int, frequency: float) -> bool:
    return result.period_sequences[place] * frequency >= LEAST_HITS
