"""What a job may read. It is data from someone who may have fewer rights than the worker."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic.alias_generators import to_camel

from tspmg_neo4j.database.database import Database
from tspmg_neo4j.database.describing.description import describe_parameters
from tspmg_neo4j.database.describing.from_options import label_definition, path_definition
from tspmg_neo4j.database.describing.options import CypherQueries, PathOptions, ViewOptions
from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY, TIMES_PROPERTY, ViewDefinition
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.database.views.view import DeclaredView, View
from tspmg_neo4j.errors import Option, TspmgError, did_you_mean, either, listed
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.reads import name_of
from tspmg_neo4j.jobs.request import Keys, keys_of

MAX_VIEW_NAMES = 100  # labels and relationship types, which become query text
WITHOUT_ROLES = "community"  # the edition on which every user may read everything anyway

_PROPERTY_OPTIONS = {"strings": "transactions_property", "items": "items_property", "text": "text_property"}
_FILE_OPTIONS = [name for name, field in ViewOptions.model_fields.items() if Path in get_args(field.annotation)]


class AllowedView(NamedTuple):
    view: View
    name: str  # all that the job said of it, values included
    is_workers: bool = False  # it stands in the worker's file, so it may show any key


class Views:
    """Makes the view that a job describes or names, within one worker's options."""

    def __init__(self, db: Database, options: WorkerOptions) -> None:
        self.db = db
        self.options = options
        self.readable = {DEFAULT_PROPERTY, TIMES_PROPERTY, *options.allow_properties}
        editions = [edition for (edition,) in db.connection.read(template("jobs/worker/edition"))]
        self._any_label = editions == [WITHOUT_ROLES] and not options.allow_labels
        if not (self._any_label or options.allow_labels or options.views):
            raise TspmgError(
                "This edition of Neo4j has roles, and whoever may create a job borrows the worker's. Say what jobs"
                " may read, with ",
                *either("allow_labels", "views"),
                ".",
            )
        self._tables = _read_tables(options.views) if options.views else {}
        for name, table in self._tables.items():
            try:
                self._named(name, dict.fromkeys(_open_parameters(table), 0))
            except TspmgError as error:
                raise TspmgError(f'The view "{name}" in {options.views}: ', *error.args) from error

    def allowed(self, asked: Keys) -> AllowedView:
        """Return the view, or say which of the worker's options would allow it. This reads nothing."""
        if "view" not in asked:
            return AllowedView(self._described(asked), name_of(asked))
        others = asked.keys() - {"view", "parameters"}
        if others:
            raise TspmgError(f"Give view or {min(others)}, not both.")
        name = str(asked["view"])
        return AllowedView(self._named(name, asked.get("parameters", {})), name_of(asked), True)

    def _described(self, asked: Keys) -> View:
        if asked.keys() & {"path", "positions"}:
            others = asked.keys() - keys_of(PathOptions)
            if others:
                raise TspmgError(f"{min(others)} does not go with path. Each of the positions has options of its own.")
            path = PathOptions.parse(asked, camel_case=True)
            for position in path.positions.values():
                _refuse_files(position)
            definition = path_definition(self.db.connection, path, camel_case=True)
        else:
            _refuse_files(asked)
            definition = label_definition(self.db.connection, ViewOptions.parse(asked, camel_case=True))
        self._check_properties(definition)
        edges = [layout.edge.relationship for layout in definition.layouts if layout.edge]
        if sum(len(part.names) for part in (*definition.nodes, *definition.relationships, *edges)) > MAX_VIEW_NAMES:
            raise TspmgError(f"A job may name at most {MAX_VIEW_NAMES} labels and relationship types.")
        if not self._any_label:
            self._check_labels(definition)
        return DeclaredView(definition)

    def _check_properties(self, definition: ViewDefinition) -> None:
        """Refuse a view that reads a property which is not allowed. A comparison reveals one just as well."""
        read: list[tuple[str | None, str | Option]] = []
        read += [(condition.name, "a WHERE") for condition in definition.conditions]
        read += [(name, Option("weight_property")) for name in definition.weight_properties]
        for layout in definition.layouts:
            storage = layout.storage
            option = Option(_PROPERTY_OPTIONS[storage.form])
            read += [(name, option) for name in storage.properties]
            read += [(layout.key_property, Option("key_property")), (storage.time_property, Option("time_property"))]
        for name, reader in read:
            if name is not None and name not in self.readable:
                raise TspmgError(
                    f'Jobs may not read the property "{name}", as ',
                    reader,
                    f' would. To let them, start the worker with `--allow-properties "{name}"`.',
                )

    def _check_labels(self, definition: ViewDefinition) -> None:
        """Refuse a view that could touch a node without an allowed label, be it only on the way to another."""
        forbidden = [name for node in definition.nodes for name in node.names if name not in self.options.allow_labels]
        if forbidden:
            label = forbidden[0]
            raise TspmgError(
                f'Jobs may not read the label "{label}". To let them, start the worker with `--allow-labels "{label}"`.'
            )
        ways = [hop[:-1] for hop in definition.hops]  # a hop ends at a position
        ways += [layout.via for layout in definition.layouts if not layout.on]
        ways += [layout.storage.items_via for layout in definition.layouts]
        ways += [layout.storage.broader_via for layout in definition.layouts]
        nodes = [layout.vertex for layout in definition.layouts]
        nodes += [step.node for way in ways for step in way]
        if not all(node.names for node in nodes):
            raise TspmgError(
                "This worker reads only some labels, so give every node of the view one, as in -[:POSTED]->(:Post)."
            )

    def _named(self, name: str, given: Keys) -> View:
        if name not in self._tables:
            hint = did_you_mean(name, self._tables) or " It takes its views from `tspmg worker --views FILE`."
            raise TspmgError(f'This worker has no view "{name}".{hint}')
        table = self._tables[name]
        free = _open_parameters(table)
        fixed = given.keys() - free
        if fixed:
            raise TspmgError(
                f'A job cannot set ${min(fixed)} in the view "{name}", only {listed(sorted(free))}. Jobs set the'
                " parameters that a view uses, and to which the worker's file gives no value."
            )
        if given:
            table = table | {"parameters": table.get("parameters", {}) | given}
        view = self._view_of(table)
        # Its queries, and the values in its file, are not for every reader.
        view.description = "; ".join([f'the worker\'s view "{name}"', *describe_parameters(given)])
        return view

    def _view_of(self, table: dict[str, Any]) -> View:
        if "edges" in table or "transactions" in table:
            return self.db.cypher_view(**CypherQueries.parse(table).model_dump(exclude_unset=True))
        if "path" in table:
            return DeclaredView(path_definition(self.db.connection, PathOptions.parse(table)))
        return self.db.view(**table)


def _refuse_files(keys: Keys) -> None:
    """Where Python takes a file's name, a job must give what it holds."""
    for name in _FILE_OPTIONS:
        if not isinstance(keys.get(to_camel(name)), dict | list | None):
            raise TspmgError("A job cannot name a file. Give what it holds as ", Option(name), ".")


def _open_parameters(table: dict[str, Any]) -> set[str]:
    """A value in the file may be what keeps jobs from other data, so it is never theirs to change."""
    return {*re.findall(r"\$(\w+)", repr(table))} - {*table.get("parameters", ())}


def _read_tables(path: Path) -> dict[str, dict[str, Any]]:
    try:
        tables = tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TspmgError(f"Cannot read the views in {path}: {error}") from error
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise TspmgError(f'In {path}, "{name}" must stand under the name of a view, such as [papers].')
        if not isinstance(table.get("parameters", {}), dict):
            raise TspmgError(f'In {path}, the parameters of "{name}" must be a table, such as {{ since = 2020 }}.')
    return tables
