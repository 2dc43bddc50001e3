"""The stated limits. Input past one is refused before any work is done on it."""

MAX_LENGTH = 32
MAX_ROWS = 1_000_000  # bounds k too
MAX_DISCOVERIES = 1_000  # k in discover
MAX_SAMPLES = 50_000_000
MAX_TRANSACTION_ITEMS = 100_000
MAX_INCLUDED_ITEMS = 8
MAX_BASELINE_SEQUENCES = 20_000_000
MAX_CONCURRENCY = 1024
MAX_LISTED_VERTICES = 25_000_000  # paths × positions, where an exact answer needs the paths listed
MAX_UNFOLDED = 10_000_000
MAX_TRIANGLES = 200_000_000  # directed triangles, which an exact answer at 3 hops stores
MAX_CANDIDATES = 4_000_000  # patterns that one search may hold
MAX_PATH_CHARACTERS = 4_000  # in the path or a fragment of a view
MAX_FRAGMENT_RELATIONSHIPS = 16  # in one hop or fragment
MAX_VIEW_NAMES = 100  # a view's properties of items, or the bounds of one
MAX_FRAGMENT_MATCHES = 200_000_000  # of a hop or fragment of several relationships
MAX_PLACEMENTS = 10_000  # ways to place the included items
MAX_PAIRINGS = 50_000_000  # shared transactions, or ranges in time, over all edges of one hop
MAX_MATCHES = 50_000_000
MAX_LINKED_NODES = 10_000  # at one position of a pattern, or for one item
MAX_LINKS = 10_000_000  # of one run
MAX_HIERARCHY_DEPTH = 64  # parents in a row, above an item
MAX_ANCESTORS = 50_000_000  # pairs of an item and one of its ancestors
