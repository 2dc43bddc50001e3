"""Faults in a view that lie at one vertex, or in a label."""

from tspmg_neo4j.database.describing.view_cypher import Layout
from tspmg_neo4j.database.session.queries import OWN_LABELS, quote
from tspmg_neo4j.errors import Option, TspmgError, Words


class VertexError(TspmgError):
    """A fault whose message shows stored values. `anonymous` has none, for those who may not read the graph."""

    def __init__(self, *words: str | Option, anonymous: TspmgError | None = None) -> None:
        super().__init__(*words)
        self.anonymous = anonymous or TspmgError("A stored value cannot be read.")


def check_label(label: str) -> None:
    if label in OWN_LABELS:
        raise TspmgError(f'The label "{label}" is kept for runs and jobs, which are never part of a graph.')


def check_types(layout: Layout) -> None:
    """Refuse a view in which any value that is to be read has the wrong type. This reads every such value."""
    contents, holder = layout.contents, layout.holder
    for name, met, expected, on_items in contents.demands(holder):
        holders = f"{layout.holders} MATCH {contents.items(holder)}" if on_items else layout.holders
        value = f"{'_i' if on_items else holder}.{quote(name)}"
        for key, found, size in layout.read(layout.query("view/wrong_type", holders=holders, met=met, value=value)):
            hint: Words = [" If it is a single transaction, name it as ", Option("items_property"), "."]
            rule = f'The property "{name}" must be {expected}'
            is_items = name in contents.properties
            fault = f"it is {found.replace(' NOT NULL', '')}{'' if is_items or 'LIST' not in found else f' of {size}'}."
            rest = [fault, *hint * (is_items and contents.form == "strings")]
            raise VertexError(
                f"{rule}, but at the vertex {layout.naming.bare(key)!r} ",
                *rest,
                anonymous=TspmgError(f"{rule}, but at one vertex ", *rest),
            )
