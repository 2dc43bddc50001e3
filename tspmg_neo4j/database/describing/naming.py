"""How the vertices of one kind get their names."""

from dataclasses import dataclass

from tspmg_neo4j.database.session.queries import quote


@dataclass(frozen=True)
class Naming:
    """A key tells a vertex from all others of its kind. Its name is the part of it that the user knows."""

    labels: tuple[str, ...]
    keys: tuple[tuple[str, str], ...] = ()  # for those labels that have one, the property that names its nodes

    @property
    def kind(self) -> str:
        return "|".join(self.labels)

    @property
    def properties(self) -> set[str]:
        return {name for _, name in self.keys}

    @property
    def prefixes(self) -> dict[str, str]:
        """A property is unique within its label only, so the keys of several labels start with the label's number."""
        return {label: f"{at}/" if len(self.labels) > 1 else "" for at, (label, _) in enumerate(self.keys)}

    def key(self, node: str) -> str:
        """Cypher for the key of `node`. Where that is a property, it stays with the node when ids are reused."""
        if not self.keys:
            return f"elementId({node})"
        values = {label: f"toStringOrNull({node}.{quote(name)})" for label, name in self.keys}
        if len(self.labels) == 1:
            return f"coalesce({values[self.labels[0]]}, elementId({node}))"
        cases = (f"WHEN {node}:{quote(label)} THEN '{at}' + {values[label]}" for label, at in self.prefixes.items())
        return f"coalesce(CASE {' '.join(cases)} END, elementId({node}))"

    def bare(self, key: str) -> str:
        """A key as the user knows it."""
        return key if len(self.labels) == 1 else key.split("/", 1)[-1]
