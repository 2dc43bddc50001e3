"""Keeps Neo4j from giving the id of a deleted node to a new one in the middle of a read."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from neo4j.exceptions import DriverError, Neo4jError

from tspmg_neo4j.database.session.connection import Connection

SIGN_OF_LIFE_SECONDS = 20  # proxies close a connection that is silent for a few minutes


@contextmanager
def ids_held(connection: Connection) -> Iterator[None]:
    """Within the block, an element id stands for one node at most.

    Neo4j reuses an id only when every transaction that was open at its deletion has ended. So this keeps one open,
    which takes no lock, and raises at the end if that was cut off.
    """
    with connection.session(read_only=True) as session, session.begin_transaction(timeout=0) as transaction:
        ended = threading.Event()
        faults = []

        def ask() -> None:
            transaction.run("RETURN 1").consume()

        def keep_alive() -> None:
            try:
                while not ended.wait(SIGN_OF_LIFE_SECONDS):
                    ask()
            except (DriverError, Neo4jError) as fault:
                faults.append(fault)

        ask()
        keeper = threading.Thread(target=keep_alive, name="tspmg-ids", daemon=True)
        keeper.start()
        try:
            yield
        finally:
            ended.set()
            keeper.join()
        if faults:
            raise faults[0]
        ask()
