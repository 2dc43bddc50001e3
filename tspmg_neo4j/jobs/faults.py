"""What a fault means for a job: whether to try again, and what its author may be told."""

import re

from pydantic.alias_generators import to_camel

from tspmg_neo4j.database.session.connection import TERMINATED, QueryError, ServerMemoryError, UnavailableError, causes
from tspmg_neo4j.errors import Option, TspmgError

MAX_MESSAGE_LENGTH = 1000

# What a server says while it shuts down, after it has timed a transaction out, or of a node deleted meanwhile.
_PASSING_CODE = re.compile(
    r"\.(DatabaseError|TransactionTimedOut|TransactionNotFound|LockClientStopped|EntityNotFound)"
)


def is_passing(error: BaseException) -> bool:
    """Whether the database was away, or others held its memory, so that another try may succeed."""
    return any(
        isinstance(cause, UnavailableError)
        or (isinstance(cause, ServerMemoryError) and cause.shared)
        or (isinstance(cause, QueryError) and _PASSING_CODE.search(cause.code))
        for cause in causes(error)
    )


def was_terminated(error: BaseException) -> bool:
    return isinstance(error, QueryError) and error.code == TERMINATED


def public_message(error: BaseException) -> str:
    """Return the text for a job's `error`. It shows no key, stored value, query, path or address."""
    for cause in causes(error):
        if isinstance(cause, QueryError) and cause.code.endswith("ParameterMissing"):
            return f"The view needs a value in parameters. {cause}"  # which holds only the names
        if type(cause).__module__.startswith("neo4j."):  # the server's and the driver's words may quote any of those
            code = getattr(cause, "code", None) or type(cause).__name__
            return f"A query failed in Neo4j with {code}. The worker's log has the details."
    if not isinstance(error, TspmgError):
        return f"The worker failed with {type(error).__name__}. Its log has the details."
    return error.anonymous.spelt(_in_camel_case)[:MAX_MESSAGE_LENGTH]


def _in_camel_case(option: Option) -> str:
    return str(option._replace(name=to_camel(option.name)))
