"""The Cypher templates in `cypher/`, and the quoting of names that go into them."""

import re
from functools import cache

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.runtime.files import shipped

FOLDER = shipped("cypher")

OWN_LABELS = ("TspmgJob", "TspmgRun", "TspmgPattern", "TspmgItem", "TspmgDraft")
NOT_OURS = f"!({'|'.join(OWN_LABELS)})"
DIALECT = "CYPHER 5"  # later servers default to a later one


def quote(name: str) -> str:
    """Write a label, relationship type or property name so that Cypher reads it as that name and nothing else."""
    # Cypher resolves \u0060 to a backtick before it parses, even between backticks.
    if not isinstance(name, str) or not name or "\\" in name or "\0" in name:
        raise TspmgError(f"{name!r} cannot be a name in Neo4j: it must be text, not empty, and without a backslash.")
    return "`" + name.replace("`", "``") + "`"


def template(path: str, /, **fragments: str | int) -> str:
    """Return the query in `cypher/<path>.cypher`, with each `{{placeholder}}` replaced by its fragment.

    A fragment is Cypher, so a user's name must have passed through `quote`. Values belong in parameters.
    """
    return re.sub(r"\{\{(\w+)\}\}", lambda placeholder: str(fragments[placeholder[1]]), _text(path))


@cache
def _text(path: str) -> str:
    lines = (FOLDER / f"{path}.cypher").read_text(encoding="utf-8").splitlines()
    code = "\n".join(line for line in lines if not line.lstrip().startswith("//"))
    return f"{DIALECT}\n{code.strip().removeprefix(DIALECT).removesuffix(';')}"
