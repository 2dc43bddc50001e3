"""How much stronger a tie is than the same two itemsets the other way round."""

import numpy as np

from tspmg_neo4j.chance.model import Chance
from tspmg_neo4j.runtime.arrays import Floats, Ids
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded

INTERVAL = 1.96  # standard errors to either side, for 95%


def asymmetries(chance: Chance, pairs: Ids) -> Floats:
    """Return the lower end of a 95% interval for lift over reverse lift, or 0 where the reverse could not occur.

    The reverse is credited with one more observation, of the tie's usual weight, so that it has an error even if it
    never occurs. The two errors are added as if they were independent.
    """
    both = np.r_[pairs, pairs[:, ::-1]]
    supports = chance.counter.supports(chance.catalogue.itemsets, both).astype(float)
    errors = chance.hop(0).relative_errors(both)
    support, reverse = np.split(supports, 2)
    error, reverse_error = np.split(errors, 2)
    expected, reverse_expected = np.split(chance.expected(both), 2)
    observation = support * error**2
    credited = np.maximum(reverse + observation, 1e-300)
    variance = error**2 + ((reverse * reverse_error) ** 2 + observation**2) / np.maximum(credited**2, 1e-300)
    ratio = support / expected * reverse_expected / np.where(credited > 1e-300, credited, support)
    return rounded(ratio * np.exp(-INTERVAL * np.sqrt(variance)), DIGITS - 5)
