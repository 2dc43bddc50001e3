"""The number types in which counts stay right, however much of them cancels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from tspmg_neo4j.runtime.arrays import Array, Floats, each_once
from tspmg_neo4j.runtime.precise import PRECISE
from tspmg_neo4j.runtime.tolerances import DIGITS, EPSILON, EQUAL, SLACK, rounded

EXACT_IN_FLOATS = 2**53  # whole numbers below this
MENDABLE = 2**96  # below this, a sum in floats is off by too little to hide how often the integers wrapped


def all_whole(weights: Sequence[Floats]) -> bool:
    """Tell whether all weights are whole numbers that both floats and integers hold exactly."""

    def whole(some: Floats) -> bool:
        return bool((some == np.rint(some)).all() and some.max(initial=0) < EXACT_IN_FLOATS)

    return all(each_once(whole, weights))


class Numbers(Enum):
    SMALL = "whole numbers whose sums, before any subtraction, stay below 2^53: floats are exact"
    WIDE = "whole numbers with a total below 2^63: integers that wrap on the way are exact in the end"
    HUGE = "whole numbers with a larger total: floats, set right by the wrapped integers"
    FRACTIONS = "floats, and floats of twice the length where too much cancels"


@dataclass(frozen=True)
class Arithmetic:
    """How the supports of one counter are summed, compared and reported."""

    numbers: Numbers
    addends: int = 0  # about the most terms in one sum, if anything is subtracted from it, and else 0
    least: float = 0  # no support above 0 is smaller

    @property
    def whole(self) -> bool:
        """Whether supports are exact integers."""
        return self.numbers in (Numbers.SMALL, Numbers.WIDE)

    @property
    def slack(self) -> float:
        """A bound in floats, times this, still holds for supports that are compared to the last digit."""
        return 1 + SLACK if self.numbers is Numbers.WIDE else 1.0

    def lenient(self, floor: float) -> float:
        """Return the least float that may turn out to reach `floor`."""
        return floor if self.numbers is Numbers.SMALL else floor * (1 - SLACK)

    def least_equal(self, supports: Array) -> Array:
        """Return the least supports that count as equal to these."""
        return supports if self.whole else supports * (1 - EQUAL)

    def cleared(self, sums: Array) -> Array:
        """Return sums of either sign's terms, without what rounding leaves where all of them cancel."""
        if self.whole or not self.addends:
            return sums
        return np.where(sums < self.least / 2, 0, sums)

    def tidy(self, supports: Array) -> Array:
        """Return whole supports as integers."""
        return supports.astype(np.int64) if self.whole else supports

    def comparable(self, supports: Array) -> Array:
        """Return supports, or bounds on them, as they are compared and reported."""
        return supports if self.whole else rounded(supports)

    def exactly(self, count: Callable[[type], Array], *gross: Callable[[Floats], Floats], floor: float = 0) -> Array:
        """Run a count that may subtract, in the number types that make it right wherever it reaches `floor`.

        Each of `gross` takes the count in floats, and bounds its sums before the subtraction, ever more tightly.
        """
        if self.numbers is Numbers.WIDE:
            return count(np.int64)
        rough = count(np.float64)
        if self.numbers is Numbers.SMALL or not self.addends:
            return rough
        if self.numbers is Numbers.HUGE:
            wrapped = count(np.int64)
            return wrapped + 2.0**64 * np.rint((rough - wrapped) / 2.0**64)
        for bound in gross:
            error = self.addends * EPSILON * bound(rough)
            matters = rough + error >= self.lenient(max(floor, self.least))
            if not (matters & (error > 10.0**-DIGITS * rough)).any():
                return np.where(matters, rough, 0)
        precise = np.asarray(count(PRECISE)).real
        return np.where(precise > np.maximum(self.least / 2, 8 * EPSILON * error), precise, 0)
