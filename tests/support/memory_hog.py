"""Another client, which holds the memory that the test server allows all its transactions together."""

import threading
from contextlib import ExitStack, contextmanager, suppress

from neo4j.exceptions import TransientError

# A result that is not read to its end keeps what its query has collected.
HOLD = "UNWIND range(1, $rows) AS row WITH collect($text + row) AS held UNWIND held AS one RETURN size(one)"


@contextmanager
def memory_held(driver, seconds):
    """Take all the memory, and let go of it after `seconds` or at the end of the block."""
    with ExitStack() as held:
        for rows in (1000, 100, 10, 1):
            with suppress(TransientError):
                while True:
                    session = held.enter_context(driver.session(fetch_size=1))
                    transaction = session.begin_transaction()
                    held.callback(transaction.close)
                    transaction.run(HOLD, rows=rows + 2, text="x" * 50_000).peek()
        timer = threading.Timer(seconds, held.pop_all().close)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        timer.function()
