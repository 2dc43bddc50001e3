import pytest

SMALL_STEPS = {
    "limits": {"MAX_UNFOLDED": 40},
    "counting.counter": {"_SHARED_STATES": 8},
    "counting.counters": {"_FEW_PATHS": 0},
    "counting.paths.Paths": {"block_prefixes": 3},
    "counting.listed_paths.ListedPaths": {"block_prefixes": 3},
    "counting.index": {"_MOST_CELLS": 30},
    "counting.tasks": {"_DENSE_WIDTH": 3, "_DENSE": 5},
    "counting.matrices": {"_PIECE_ENTRIES": 8},
    "counting.pools": {"_POOLS": 2},
    "counting.listed_paths": {"_AT_ONCE": 32, "_ROOM": 0, "MOST_PREFIXES": 24},
    "search.candidates": {"_JOIN_ENTRIES": 40},
    "search.descendants": {"_BATCH_PATTERNS": 5},
    "search.growth": {"_LEAST_BATCH": 2, "_WORTH_A_BATCH": 0.5, "_WORTH_JUDGING": 9},
    "search.prefixes": {"_FIRST_WAVE": 1, "_WORTH_JUDGING": 0, "_STALE": 1.2, "_WAVE_EXTENSIONS": 12},
    "search.space": {"_FEW_COLUMNS": 0},
}


@pytest.fixture(scope="module", params=["as shipped", "in small steps"])
def steps(request):
    """Small steps make a tiny graph take the turns that only a large one otherwise does."""
    with pytest.MonkeyPatch.context() as patch:
        for module, sizes in SMALL_STEPS.items() if request.param == "in small steps" else ():
            for name, size in sizes.items():
                patch.setattr(f"tspmg_neo4j.{module}.{name}", size)
        yield
