"""The generated question-and-answer site as a graph in memory, and in Neo4j."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.reading.graph import Graph

if TYPE_CHECKING:
    from tspmg_neo4j.database.database import Database
    from tspmg_neo4j.datasets.forum_tables import ForumTables

_KEYS = {"User": "id", "Question": "id", "Answer": "id", "Tag": "name"}
_BATCH_ROWS = 4_000


@dataclass(frozen=True, eq=False, repr=False)
class Forum(Graph):
    """Who helps whom. A helper holds the tags of each question they answered, and an asker of each they asked."""

    seed: int = 1

    def tables(self) -> ForumTables:
        """Return the whole site as three frames: `users`, `questions` and `answers`."""
        from tspmg_neo4j.datasets.forum_tables import forum_tables

        return forum_tables(self.seed)

    @property
    def view(self) -> dict[str, Any]:
        """The arguments of `db.path_view` that give this graph once the site is loaded."""
        tags = {"items_via": "TAGGED", "items_property": "name", "time_property": "created"}
        vias = {"helper": "-[:PROVIDED]->()-[:ANSWERED]->", "asker": "ASKED"}
        return {
            "path": "(helper:User)-[:PROVIDED]->()-[:ANSWERED]->()<-[:ASKED]-(asker:User)",
            "positions": {name: {"transactions_via": via, **tags} for name, via in vias.items()},
        }

    def load(self, db: Database, *, areas: bool = False) -> None:
        """Put the whole site into Neo4j. Loading twice is the same as loading once.

        The model is `(:User)-[:ASKED]->(:Question)-[:TAGGED]->(:Tag)` and
        `(:User)-[:PROVIDED {score}]->(:Answer)-[:ANSWERED]->(:Question)`. With `areas`, some tags also get
        `-[:PART_OF]->` a broader one. A database that has other nodes with these labels is refused, and left as it is.
        """
        from tspmg_neo4j.database.session.queries import template
        from tspmg_neo4j.database.session.schema import make_unique
        from tspmg_neo4j.datasets.forum_tables import AREAS

        others = db.connection.read(template("datasets/forum_occupied"), seed=self.seed)
        if others:
            label = next(label for label in others[0]["labels"] if label in _KEYS)
            raise TspmgError(
                f'The database has nodes with the label "{label}" that are not of this forum, so nothing was loaded. '
                "Load it into an empty database."
            )
        for label, key in _KEYS.items():
            make_unique(db.connection, label, key)
        for name, table in self.tables()._asdict().items():
            rows = json.loads(table.to_json(orient="records", date_format="iso"))
            for start in range(0, len(rows), _BATCH_ROWS):
                batch = rows[start : start + _BATCH_ROWS]
                db.connection.write(template(f"datasets/forum_{name}"), rows=batch, seed=self.seed)
        if areas:
            db.connection.write(template("datasets/forum_areas"), rows=list(AREAS.items()), seed=self.seed)


def forum(seed: int = 1) -> Forum:
    """Generate a question-and-answer site with 3,000 users and four years of tagged questions, as who helps whom.

    The graph has the positions `helper` and `asker`. `tables()` gives the site as frames, and `load(db)` puts it into
    Neo4j. The planted effects are the constants of `tspmg_neo4j.datasets.forum_tables`.
    """
    from tspmg_neo4j.datasets.forum_tables import forum_tables

    _, questions, answers = forum_tables(seed)
    asks = questions.rename(columns={"id": "question"})
    knows = answers[["question", "user"]].merge(asks, on="question", suffixes=("", "_asking"))
    graph = Graph.from_frames(
        [knows],
        [knows, asks],
        positions={"helper": "User", "asker": "User"},
        source_column="user",
        target_column="user_asking",
        vertex_column="user",
        items_column="tags",
        transaction_key_column="question",
        time_column="created",
    )
    return Forum(**vars(Graph.of(graph, f"who helps whom in the generated forum, with seed {seed}")), seed=seed)
