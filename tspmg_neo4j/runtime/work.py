"""What each unit of work costs, in the seconds that it usually takes on two cores.

Budgets are kept in these, so they need only be right to a factor of two or so. `python -m benchmarks.plan` checks that.
"""

CALL = 2e-3  # of the counter, however little it is asked
ENTRY = 1e-9  # of a matrix, a flow or a list of edges, in one pass
PRODUCT = 1e-10  # of a flow's entry and a count
CELL = 4e-9  # of a table of scores or companions
PATTERN = 4e-7  # that is proposed, counted or ranked
ITEM = 1e-6  # of an itemset that Python handles
WALK_STEP = 3e-7  # that is drawn and indexed
