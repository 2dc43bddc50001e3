"""Faults in a view that lie at one vertex or edge, or in a label."""

from collections.abc import Iterator
from contextlib import contextmanager

from tspmg_neo4j.database.describing import expressions
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.session.queries import OWN_LABELS, quote
from tspmg_neo4j.errors import Option, Private, TspmgError, Words


@contextmanager
def quoting_privately(instead: str) -> Iterator[None]:
    """Mark all that a reader's refusal says as private, unless it has marked its own words. Its options stay."""
    try:
        yield
    except TspmgError as error:
        if type(error) is TspmgError and not any(isinstance(part, Private) for part in error.args):
            words: Words = [Private("", instead)]
            joint = " See "
            for part in error.args:
                if isinstance(part, Option):
                    words += [Private("", joint), part]
                    joint = " or "
                else:
                    words.append(Private(part))
            if any(isinstance(part, Option) for part in words):
                words.append(Private("", "."))
            error.args = tuple(words)
        raise


def check_label(label: str) -> None:
    if label in OWN_LABELS:
        raise TspmgError(f'The label "{label}" is kept for runs and jobs, which are never part of a graph.')


def check_types(layout: VertexLayout) -> None:
    """Refuse a view in which any value that is to be read has the wrong type. This reads every such value."""
    storage = layout.storage
    for demand in storage.demands(layout.holder):
        holders = layout.holders
        if demand.on_items:
            holders += f" MATCH {storage.items(layout.holder)}"
        value = f"{'_i' if demand.on_items else layout.holder}.{quote(demand.name)}"
        wrong = layout.read(layout.query("view/wrong_type", holders=holders, met=demand.met, value=value))
        if wrong:
            raise _wrong_type(layout, demand.name, demand.words, *wrong[0])
    _check_weights(layout)


def _wrong_type(layout: VertexLayout, name: str, expected: str, key: str, found: str, size: int) -> TspmgError:
    holds_items = name in layout.storage.properties
    found = found.replace(" NOT NULL", "")
    if "LIST" in found and not holds_items:
        found += f" of {size}"
    words: Words = [
        f'The property "{name}" must be {expected}, but at ',
        Private(f"the vertex {layout.naming.bare(key)!r}", "one vertex"),
        f" it is {found}.",
    ]
    if holds_items and layout.storage.form == "strings":
        words += [" If it is a single transaction, name it as ", Option("items_property"), "."]
    return TspmgError(*words)


def _check_weights(layout: VertexLayout) -> None:
    if not (layout.edge and layout.edge.weight):
        return
    from tspmg_neo4j.graph.weights import weight_error  # it imports Arrow

    value = f"r.{quote(layout.edge.weight)}"
    query = layout.query(
        "view/wrong_weight",
        edge=layout.stored_edge("r"),
        weight=expressions.weight(value),
        value=value,
        target=layout.naming.key("m"),
    )
    wrong = layout.read(query)
    if wrong:
        source, target, found = wrong[0]
        ends = layout.naming.bare(source), layout.naming.bare(target)
        raise weight_error(found, ends, f'the property "{layout.edge.weight}"')
