"""What a result says about how it was reached."""

from collections.abc import Sequence

from tspmg_neo4j.answers import Record
from tspmg_neo4j.errors import Option, Words
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.plan import PlanStep
from tspmg_neo4j.planning.strict_rules import better_order, why_no_sequence
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable

_TOO_HEAVY = 0.02


def reason_of(
    table: RowTable, asked: MineOptions, step: PlanStep, evidence: Sequence[Evidence], obstacles: Words
) -> Words:
    """Say why a result is an estimate, or has few rows. `obstacles` are why the earlier steps gave way."""
    for each in evidence:
        if not each.counter.total:
            return _why_empty(each, asked, "The graph" if len(evidence) == 1 else "One graph")
    words = list(obstacles)
    if obstacles:
        words.append(" So this is an estimate from a sample.")
    if step.beam:
        words.append(" Only the likeliest patterns were followed, so better rows may be missing.")
    for name in ("max_items", "samples"):
        value = getattr(step.options, name)
        if value != getattr(asked, name):
            words += [" To stay within the time limit, it was made with ", Option(name, value), "."]
    heavy_share = max(each.sample.heavy_share if each.sample else 0.0 for each in evidence)
    if heavy_share >= _TOO_HEAVY:
        words.append(
            f" Under this guide one walk can hold {heavy_share:.0%} of the weight, so the sample says little. "
        )
        words += [Option("guide", asked.weighting), " gives equal weights."]
    if table:
        return [*words, " ", *table.notes]
    graph = evidence[-1].graph
    if graph is not None:
        words += better_order(graph, asked.length, asked)
    return [*words, " ", *(table.notes or ["No pattern meets the options."])]


def _why_empty(evidence: Evidence, asked: MineOptions, which: str) -> Words:
    """Say why no sequence counts."""
    graph = evidence.graph
    if graph is not None:
        removed = why_no_sequence(graph, asked.length, asked)
        if removed:
            return [*removed, *better_order(graph, asked.length, asked)]
    words: Words = [f"{which} has no path of length {asked.length}"]
    if evidence.origin.spans:
        words.append(f" in its span of time: {'; '.join(evidence.origin.spans)}")
    words.append(".")
    untimed = evidence.read.transactions_without_time
    if untimed:
        words.append(f" Transactions without a time were left out: {untimed:,}.")
    return words


def fields_of(step: PlanStep, evidence: Sequence[Evidence]) -> Record:
    """Return the fields of a result that describe its method and its graphs. Its figures are those of the last."""
    last = evidence[-1]
    fields: Record = {
        "method": step.method,
        "exact": last.sample is None,
        "total": last.total,
        "read": last.read,
        "origins": tuple(each.origin for each in evidence),
    }
    if step.options.distinct_transactions and all(each.transactions.keys is None for each in evidence):
        fields["idle_options"] = ("distinct_transactions",)
    if last.sample:
        fields["samples"] = len(last.sample.weights)
        fields["effective_samples"] = last.sample.effective_size
    return fields
