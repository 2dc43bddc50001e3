"""Another client, which holds the memory that the test server allows all its transactions together."""

import threading
from contextlib import ExitStack, contextmanager, suppress

from neo4j.exceptions import TransientError

# A result that is not read to its end keeps what its query has collected.
HOLD = "UNWIND range(1, $rows) AS row WITH collect($text + row) AS held UNWIND held AS one RETURN size(one)"


@contextmanager
def memory_held(driver, seconds=600, but_megabytes=0):
    """Take all the memory, or nearly, and let go of it after `seconds` or at the end of the block."""

    def hold(stack, megabytes):
        transaction = stack.enter_context(driver.session(fetch_size=1)).begin_transaction()
        stack.callback(transaction.close)
        transaction.run(HOLD, rows=2 + 10 * megabytes, text="x" * 50_000).peek()

    with ExitStack() as held, ExitStack() as spared:
        if but_megabytes:
            hold(spared, but_megabytes)
        for megabytes in (100, 10, 1, 0):
            with suppress(TransientError):
                while True:
                    hold(held, megabytes)
        timer = threading.Timer(seconds, held.pop_all().close)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        timer.function()
