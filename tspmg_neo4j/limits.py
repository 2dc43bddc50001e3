"""The stated limits. Input past one is refused before any work is done on it."""

MAX_LENGTH = 32
MAX_ROWS = 1_000_000  # bounds k too
MAX_SAMPLES = 50_000_000
MAX_TRANSACTION_ITEMS = 100_000
MAX_INCLUDED_ITEMS = 8
MAX_BASELINE_SEQUENCES = 20_000_000
MAX_CONCURRENCY = 1024
