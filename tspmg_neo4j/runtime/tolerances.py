"""Every tolerance for floats. Each is relative, and each is well above the next, down to the last bit of a float."""

import numpy as np

from tspmg_neo4j.runtime.arrays import Floats

SLACK = 1e-9  # the stated accuracy of a result. Bounds and floors are loosened by this much
EQUAL = 1e-10  # figures that differ by less are equal
DIGITS = 11  # a figure is reported and ranked by so many. A sum whose error may reach them is taken again, precisely
EPSILON = 2.0**-53  # what one operation may lose


def rounded(values: Floats, digits: int = DIGITS) -> Floats:
    """Keep the leading digits, so that sums which differ only by rounding tie.

    The nudge moves a value that lies on a boundary, as 2^-16 does, to one side of it.
    """
    with np.errstate(divide="ignore"):
        exponent = np.where(np.isfinite(values) & (values != 0), digits - 1 - np.floor(np.log10(np.abs(values))), 0)
    up = 10.0 ** np.maximum(exponent, 0)  # only whole powers of ten are exact as floats
    down = 10.0 ** np.maximum(-exponent, 0)
    nudge = 1 + 2 * 10.0 ** -(digits + 3)
    return np.rint(values * nudge * up / down) * down / up


def all_equal(values: Floats) -> bool:
    """Tell whether positive values differ by rounding at most."""
    return not len(values) or values.max() <= values.min() * (1 + EQUAL)
